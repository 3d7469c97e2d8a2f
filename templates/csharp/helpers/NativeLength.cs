#nullable enable

using System;
using System.ComponentModel;
using System.Text;

namespace DLPack;

/// <summary>
/// The C parameter with the length of one or more arguments. Those that are present must agree, and with none it is 0.
/// Generated wrappers use it.
/// </summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public readonly unsafe struct NativeLength
{
    private readonly string _parameter;
    private readonly long _most;
    private readonly string? _firstArgument;

    /// <summary>For the parameter with this name, which is an integer of that many bytes.</summary>
    public NativeLength(string parameter, int size, bool isSigned)
    {
        _parameter = parameter;
        _most = long.MaxValue >> Math.Max(63 - (8 * size) + (isSigned ? 1 : 0), 0);
    }

    private NativeLength(NativeLength empty, string firstArgument, long value)
    {
        this = empty;
        _firstArgument = firstArgument;
        Value = value;
    }

    /// <summary>The length, which the parameter's type can hold.</summary>
    public long Value { get; }

    /// <summary>Adds one axis of a lent <see cref="DLTensor"/>.</summary>
    public NativeLength Axis(string name, void* tensor, int axis) =>
        tensor is null ? this : With(name, ((DLTensor*)tensor)->Shape[axis]);

    /// <summary>Adds the bytes of a lent <see cref="DLTensor"/> that is contiguous.</summary>
    public NativeLength Bytes(string name, void* tensor) =>
        tensor is null ? this : With(name, BytesOf((DLTensor*)tensor));

    /// <summary>Adds the bytes of text.</summary>
    public NativeLength Text(string name, string? text) =>
        text is null ? this : With(name, Encoding.UTF8.GetByteCount(text));

    /// <summary>Adds the items of the list at this address.</summary>
    public NativeLength Items(string name, nint list) =>
        list == 0 ? this : With(name, unchecked((NativeSlice*)list)->Length);

    /// <summary>Unlike <see cref="TensorMetadata"/>, it allocates nothing. The size is known not to overflow.</summary>
    private static long BytesOf(DLTensor* tensor)
    {
        long count = 1;
        for (int axis = 0; axis < tensor->Ndim; axis++)
        {
            count *= tensor->Shape[axis];
        }

        int bits = tensor->Dtype.Width;
        return (count / 8 * bits) + (((count % 8 * bits) + 7) / 8);
    }

    private NativeLength With(string name, long length)
    {
        if (_firstArgument is not null && length != Value)
        {
            string message = $"expected {Value} as `{_parameter}`, which `{_firstArgument}` has, got {length}";
            throw new TensorException(TensorErrorKind.Mismatch, message).InArgument(name);
        }

        if (length > _most)
        {
            string message = $"expected a length of at most {_most}, which `{_parameter}` can hold, got {length}";
            throw new TensorException(TensorErrorKind.TooLarge, message).InArgument(name);
        }

        return new NativeLength(this, _firstArgument ?? name, length);
    }
}
