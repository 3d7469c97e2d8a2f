#nullable enable

using System.ComponentModel;

namespace DLPack;

/// <summary>The C form of text, bytes or a list. Generated wrappers use it.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public readonly unsafe struct NativeSlice
{
    internal readonly byte* First;
    private readonly nuint _length;

    internal NativeSlice(void* first, int length)
    {
        First = (byte*)first;
        _length = (nuint)length;
    }

    /// <inheritdoc cref="Fitting"/>
    internal int Length => Fitting(_length);

    /// <summary>A length that the library gave.</summary>
    /// <exception cref="TensorException">No array is so long.</exception>
    internal static int Fitting(nuint length) => length <= Tensor.MaxArrayLength ? (int)length : throw TooLong(length);

    private static TensorException TooLong(nuint length) =>
        new TensorException(TensorErrorKind.TooLarge, $"expected at most {Tensor.MaxArrayLength} bytes, got {length}")
            .InResult();
}
