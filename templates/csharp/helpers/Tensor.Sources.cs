#nullable enable

using System;
using System.Buffers;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Linq;
using System.Runtime.InteropServices;

namespace DLPack;

public sealed unsafe partial class Tensor
{
    /// <summary>Shares an array of numbers, bools or plain structs, such as for a list or a record.</summary>
    /// <remarks>The array stays pinned until the tensor is disposed of or collected.</remarks>
    /// <exception cref="TensorException">No dtype stands for its elements.</exception>
    [return: NotNullIfNotNull(nameof(array))]
    public static implicit operator Tensor?(Array? array) => array is null ? null : Pin(array);

    /// <summary>Shares managed memory without a copy. It stays pinned until the tensor is released.</summary>
    /// <remarks>A pool cannot see a pin, so give a rented buffer back in the release.</remarks>
    /// <param name="buffer">The elements: bools, integers, floats or complex numbers.</param>
    /// <param name="shape">The extent of each axis. Null means one axis.</param>
    /// <param name="strides">In elements. Null means C order, which must end where the buffer does.</param>
    /// <param name="offset">Where in the buffer the element whose indices are all 0 is.</param>
    /// <param name="dtype">What the bits are, if not <typeparamref name="T"/>: bfloat16 in a ushort, say.</param>
    /// <param name="release">Runs once, on any thread, when the buffer is free again or this call fails.</param>
    /// <exception cref="TensorException">The layout is malformed, or does not fit the buffer.</exception>
    public static Tensor FromBuffer<T>(
        Memory<T> buffer,
        IReadOnlyList<long>? shape = null,
        IReadOnlyList<long>? strides = null,
        long offset = 0,
        DLDataType? dtype = null,
        Action? release = null)
        where T : unmanaged => Pin<T>(buffer, shape, strides, offset, dtype, release, Access.Writable);

    /// <summary>The same as for <see cref="Memory{T}"/>, but the tensor is read-only.</summary>
    public static Tensor FromBuffer<T>(
        ReadOnlyMemory<T> buffer,
        IReadOnlyList<long>? shape = null,
        IReadOnlyList<long>? strides = null,
        long offset = 0,
        DLDataType? dtype = null,
        Action? release = null)
        where T : unmanaged => Pin(buffer, shape, strides, offset, dtype, release, Access.ReadOnly);

    /// <summary>The same as for <see cref="Memory{T}"/>, with a whole array.</summary>
    public static Tensor FromBuffer<T>(
        T[] buffer,
        IReadOnlyList<long>? shape = null,
        IReadOnlyList<long>? strides = null,
        long offset = 0,
        DLDataType? dtype = null,
        Action? release = null)
        where T : unmanaged
    {
        return buffer is null
            ? Owning(release, _ => throw new ArgumentNullException(nameof(buffer)))
            : FromBuffer(buffer.AsMemory(), shape, strides, offset, dtype, release);
    }

    /// <summary>Shares a rectangular array without a copy. It stays pinned until the tensor is released.</summary>
    public static Tensor FromBuffer<T>(T[,] array) where T : unmanaged => Pin(array);

    /// <inheritdoc cref="FromBuffer{T}(T[,])"/>
    public static Tensor FromBuffer<T>(T[,,] array) where T : unmanaged => Pin(array);

    /// <inheritdoc cref="FromBuffer{T}(T[,])"/>
    public static Tensor FromBuffer<T>(T[,,,] array) where T : unmanaged => Pin(array);

    /// <summary>Copies elements in C order into a new tensor. A span cannot be shared for longer than a call.</summary>
    /// <param name="elements">The elements.</param>
    /// <param name="shape">The extent of each axis, which must use them all. Null means one axis.</param>
    /// <param name="dtype">What the bits are, if not <typeparamref name="T"/>.</param>
    /// <exception cref="TensorException">The shape is malformed, or does not fit the elements.</exception>
    public static Tensor CopyFrom<T>(
        ReadOnlySpan<T> elements, IReadOnlyList<long>? shape = null, DLDataType? dtype = null)
        where T : unmanaged => FromBuffer(elements.ToArray(), shape, dtype: dtype);

    /// <inheritdoc cref="CopyFrom{T}(ReadOnlySpan{T}, IReadOnlyList{long}, DLDataType?)"/>
    public static Tensor CopyFrom<T>(Span<T> elements, IReadOnlyList<long>? shape = null, DLDataType? dtype = null)
        where T : unmanaged => CopyFrom((ReadOnlySpan<T>)elements, shape, dtype);

    /// <summary>Takes over native memory on any device. The caller vouches that it holds every element.</summary>
    /// <param name="data">An address or a handle.</param>
    /// <param name="metadata">What is there.</param>
    /// <param name="release">Runs once, on any thread, when the memory is free again or this call fails.</param>
    /// <param name="byteOffset">From <paramref name="data"/> to the element whose indices are all 0.</param>
    /// <param name="readOnly">Whether writing is refused.</param>
    /// <exception cref="TensorException">There are elements but no data, or the offset overflows.</exception>
    public static Tensor FromPointer(
        void* data, TensorMetadata metadata, Action? release, ulong byteOffset = 0, bool readOnly = false)
    {
        return Owning(release, owner =>
        {
            Guard.NotNull(metadata, nameof(metadata));
            return new Tensor(metadata, data, byteOffset, readOnly ? Access.ReadOnly : Access.Writable, owner);
        });
    }

    /// <summary>Copies a tensor that another owns into C order, once it has passed <paramref name="check"/>.</summary>
    internal static Tensor CopyFromRaw(DLTensor* tensor, ulong flags, Action<Tensor> check)
    {
        using Tensor source = Import(tensor, flags, Access.ReadOnly, new TensorOwner(null));
        check(source);
        byte* first = source.FirstOnCpu();
        var compact = new TensorMetadata(source.Dtype, source.Shape, padded: source._metadata.IsPadded);
        void* copy = NativeMemory.Alloc((nuint)compact.ByteCount);
        return Owning(() => NativeMemory.Free(copy), owner =>
        {
            source.Copy(first, (byte*)copy);
            return new Tensor(compact, copy, 0, Access.Writable, owner);
        });
    }

    internal static Tensor Pin(Array array)
    {
        Guard.NotNull(array, nameof(array));
        var layout = ElementLayout.Of(array);
        IEnumerable<long> shape = Enumerable.Range(0, array.Rank).Select(array.GetLongLength);
        var metadata = new TensorMetadata(layout.Dtype, [.. layout.IsStruct ? shape.Append(layout.Fields) : shape]);
        var pin = GCHandle.Alloc(array, GCHandleType.Pinned);
        return Owning(
            () => pin.Free(),
            owner => new Tensor(metadata, (void*)pin.AddrOfPinnedObject(), 0, Access.Writable, owner),
            isManaged: true);
    }

    private static Tensor Pin<T>(
        ReadOnlyMemory<T> buffer,
        IReadOnlyList<long>? shape,
        IReadOnlyList<long>? strides,
        long offset,
        DLDataType? dtype,
        Action? release,
        Access access)
        where T : unmanaged
    {
        MemoryHandle pin = default;
        void Unpin()
        {
            pin.Dispose();
            // The handle need not refer to the buffer: that of an array on the pinned heap does not.
            GC.KeepAlive(buffer);
            release?.Invoke();
        }

        Tensor Make(TensorOwner owner)
        {
            long bytes = (long)buffer.Length * sizeof(T);
            if (offset < 0 || offset > buffer.Length)
            {
                throw OutOfBounds($"expected an offset from 0 to {buffer.Length}, got {TensorText.Number(offset)}");
            }

            long first = offset * sizeof(T);
            DLDataType type = dtype ?? DLDataType.Of<T>();
            var metadata = new TensorMetadata(type, shape ?? [(bytes - first) * 8 / Math.Max(type.Width, 1)], strides);
            if (strides is null && metadata.ByteCount != bytes - first)
            {
                throw OutOfBounds($"{metadata} takes {metadata.ByteCount} bytes, but its buffer has {bytes - first}");
            }

            long lowest = first - metadata.BytesBelow;
            if (lowest < 0 || metadata.BytesReached > bytes - lowest)
            {
                throw OutOfBounds(
                    $"{metadata} with strides {TensorText.List(metadata.Strides)} reaches {metadata.BytesReached} "
                    + $"bytes from byte {TensorText.Number(lowest)}, but its buffer has {bytes}");
            }

            pin = buffer.Pin();
            return new Tensor(metadata, pin.Pointer, (ulong)first, access, owner) { NeedsAlignment = true };
        }

        // A release may give the array back to a pool, which a span would not prevent.
        bool isPlainArray = release is null && !MemoryMarshal.TryGetMemoryManager(buffer, out MemoryManager<T>? _);
        return Owning(Unpin, Make, isPlainArray);
    }

    private static TensorException OutOfBounds(string message) => new(TensorErrorKind.OutOfBounds, message);
}
