#nullable enable

using System;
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

    /// <summary>A length that the library gave.</summary>
    /// <exception cref="TensorException">No array is so long, or the items are at a null pointer.</exception>
    internal int Length => First is null && _length != 0 ? throw NullItems(_length) : Fitting(_length);

    /// <inheritdoc cref="Length"/>
    internal ReadOnlySpan<byte> Bytes => new(First, Length);

    /// <summary>Joins a pointer and a length that a callback gets as two arguments.</summary>
    /// <exception cref="TensorException">The length is negative or too large.</exception>
    public static NativeSlice Of(void* first, USize length) =>
        new(first, Fitting((nuint)NativeElements.CountOf([length], itemSize: 1)));

    /// <summary>The address of the first item of the list at this address, or null for null.</summary>
    public static void* ItemsOf(nint list) => list == 0 ? null : unchecked((NativeSlice*)list)->First;

    /// <summary>A length that the library gave.</summary>
    /// <exception cref="TensorException">No array is so long.</exception>
    internal static int Fitting(nuint length) => length <= Tensor.MaxArrayLength ? (int)length : throw TooLong(length);

    internal static TensorException NullItems(ulong count) =>
        new TensorException(TensorErrorKind.InvalidValue, $"expected {count} elements, got a null pointer").InResult();

    private static TensorException TooLong(nuint length) =>
        new TensorException(TensorErrorKind.TooLarge, $"expected at most {Tensor.MaxArrayLength} bytes, got {length}")
            .InResult();
}
