#nullable enable

using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DLPack;

public sealed unsafe partial class Tensor
{
    // .NET Standard lacks Array.MaxLength.
    internal const int MaxArrayLength = 0x7FFFFFC7;

    /// <summary>Opens the elements in place. They stay valid until the view is disposed of.</summary>
    /// <param name="dtype">The dtype to expect, if not that of <typeparamref name="T"/>. It must be as wide.</param>
    /// <exception cref="TensorException">The dtype differs, the CPU cannot read it, or it is misaligned.</exception>
    public TensorView<T> View<T>(DLDataType? dtype = null) where T : unmanaged
    {
        CheckElements<T>(dtype);
        byte* first = FirstOnCpu();
        CheckAligned(first, Math.Min(Unsafe.SizeOf<(byte, T)>() - sizeof(T), sizeof(nint)));
        return new TensorView<T>(_metadata, (T*)first, IsReadOnly, Acquire());
    }

    /// <summary>Reads one element, at any strides and alignment. To read many, take a <see cref="View"/>.</summary>
    /// <param name="indices">One for each axis.</param>
    /// <param name="dtype">The dtype to expect, if not that of <typeparamref name="T"/>. It must be as wide.</param>
    /// <exception cref="TensorException">The dtype differs, or the CPU cannot read it.</exception>
    /// <exception cref="ArgumentOutOfRangeException">The indices name no element.</exception>
    public T Get<T>(ReadOnlySpan<long> indices, DLDataType? dtype = null) where T : unmanaged
    {
        CheckElements<T>(dtype);
        byte* element = unchecked(FirstOnCpu() + (_metadata.OffsetOf(indices) * sizeof(T)));
        TensorOwner owner = Acquire();
        T value = Unsafe.ReadUnaligned<T>(element);
        owner.Release();
        return TensorView<T>.Load(&value);
    }

    /// <summary>Copies the elements, last axis fastest, whatever their strides and alignment.</summary>
    /// <inheritdoc cref="View" path="/param"/>
    /// <exception cref="TensorException">The dtype differs, the CPU cannot read it, or no array is so long.</exception>
    public T[] ToArray<T>(DLDataType? dtype = null) where T : unmanaged
    {
        CheckFitsArray<T>(dtype);
        T[] array = Portable.AllocateUninitialized<T>((int)_metadata.ElementCount);
        CopyElements<T>(FirstOnCpu(), array);
        return array;
    }

    /// <summary>Like <see cref="ToArray"/>, for a tensor with two axes.</summary>
    public T[,] ToArray2D<T>(DLDataType? dtype = null) where T : unmanaged => (T[,])ToRectangular<T>(2, dtype);

    /// <summary>Like <see cref="ToArray"/>, for a tensor with three axes.</summary>
    public T[,,] ToArray3D<T>(DLDataType? dtype = null) where T : unmanaged => (T[,,])ToRectangular<T>(3, dtype);

    /// <summary>Like <see cref="ToArray"/>, for a tensor with four axes.</summary>
    public T[,,,] ToArray4D<T>(DLDataType? dtype = null) where T : unmanaged => (T[,,,])ToRectangular<T>(4, dtype);

    /// <summary>Like <see cref="ToArray"/>, into the start of a span.</summary>
    /// <exception cref="TensorException">The dtype differs, the CPU cannot read it, or the span is short.</exception>
    public void CopyTo<T>(Span<T> destination, DLDataType? dtype = null) where T : unmanaged
    {
        CheckElements<T>(dtype);
        byte* first = FirstOnCpu();
        if (destination.Length < _metadata.ElementCount)
        {
            throw OutOfBounds(
                $"{_metadata} has {_metadata.ElementCount} elements, but the destination has {destination.Length}");
        }

        CopyElements(first, destination);
    }

    /// <summary>Copies the bytes of the elements, last axis fastest, whatever their dtype.</summary>
    /// <param name="destination">Its first <see cref="TensorMetadata.ByteCount"/> bytes are written.</param>
    /// <exception cref="TensorException">
    /// The destination is too short, the CPU cannot read the elements, or they are packed and not C-contiguous.
    /// </exception>
    public void CopyTo(Span<byte> destination)
    {
        byte* first = FirstOnCpu();
        if (destination.Length < _metadata.ByteCount)
        {
            throw OutOfBounds(
                $"{_metadata} takes {_metadata.ByteCount} bytes, but the destination has {destination.Length}");
        }

        fixed (byte* target = destination)
        {
            Copy(first, target);
        }
    }

    private Array ToRectangular<T>(int rank, DLDataType? dtype) where T : unmanaged
    {
        CheckFitsArray<T>(dtype);
        _metadata.Check(shape: [.. Enumerable.Repeat(-1L, rank)]);
        if (_metadata.Shape.Aggregate(1L, (product, extent) => product * Math.Max(extent, 1)) > MaxArrayLength)
        {
            throw TooLongForArray();
        }

        // Array.CreateInstance would need code that NativeAOT has not compiled.
        ReadOnlySpan<long> shape = Extents;
        Array array = rank switch
        {
            2 => new T[shape[0], shape[1]],
            3 => new T[shape[0], shape[1], shape[2]],
            _ => new T[shape[0], shape[1], shape[2], shape[3]],
        };
        fixed (byte* first = &Portable.FirstByteOf(array))
        {
            CopyTo(new Span<T>(first, array.Length), dtype);
        }

        return array;
    }

    private void CheckFitsArray<T>(DLDataType? dtype) where T : unmanaged
    {
        CheckElements<T>(dtype);
        _ = FirstOnCpu();
        if (_metadata.ElementCount > MaxArrayLength)
        {
            throw TooLongForArray();
        }
    }

    private TensorException TooLongForArray() =>
        new(TensorErrorKind.TooLarge, $"expected at most {MaxArrayLength} elements for an array, got {_metadata}");

    internal void CheckElements<T>(DLDataType? dtype) where T : unmanaged
    {
        if (Metadata.Dtype != (dtype ?? DLDataType.Of<T>()) || _metadata.Pitch != 8L * sizeof(T))
        {
            RefuseElements<T>(dtype ?? DLDataType.Of<T>());
        }
    }

    // Messages are made in methods of their own, because a method that formats one clears its locals at each call.
    private void RefuseElements<T>(DLDataType dtype) where T : unmanaged
    {
        _metadata.Check(dtype);
        throw new TensorException(
            TensorErrorKind.Mismatch,
            $"expected a type of {_metadata.Pitch} bits for {_metadata}, got {typeof(T)} of {8L * sizeof(T)}");
    }

    private void CheckAligned(byte* first, int alignment)
    {
        if (_metadata.ElementCount != 0 && (nuint)first % (nuint)alignment != 0)
        {
            throw new TensorException(
                TensorErrorKind.Misaligned,
                $"expected {_metadata} at a multiple of {alignment}, got 0x{(nuint)first:x}: use {nameof(ToArray)}");
        }
    }

    private byte* FirstOnCpu() => Device.DeviceType.IsCpuReadable() ? _data + _byteOffset : throw NotOnCpu();

    private TensorException NotOnCpu() =>
        new(TensorErrorKind.WrongDevice, $"expected memory that the CPU can read, got {this}");

    private void CopyElements<T>(byte* first, Span<T> destination) where T : unmanaged
    {
        fixed (T* target = destination)
        {
            Copy(first, (byte*)target);
            for (int i = 0; typeof(T) == typeof(bool) && i < _metadata.ElementCount; i++)
            {
                target[i] = TensorView<T>.Load(target + i);
            }
        }
    }

    private void Copy(byte* first, byte* target)
    {
        TensorOwner owner = Acquire();
        try
        {
            if (_metadata.IsCContiguous)
            {
                NativeMemory.Copy(first, target, (nuint)_metadata.ByteCount);
            }
            else if (_metadata.Pitch % 8 == 0)
            {
                Gather(0, first, target);
            }
            else
            {
                throw _metadata.NotContiguous();
            }
        }
        finally
        {
            owner.Release();
        }
    }

    /// <summary>Copies the axes from this one on, and returns the end of what it wrote.</summary>
    private byte* Gather(int axis, byte* source, byte* target)
    {
        long size = _metadata.Pitch / 8;
        (long extent, long stride) = (_metadata.Shape[axis], _metadata.Strides[axis]);
        bool isLast = axis == _metadata.Ndim - 1;
        if (isLast && stride == 1)
        {
            (size, extent) = (size * extent, 1);
        }

        for (long i = 0; i < extent; i++)
        {
            byte* from = unchecked(source + (i * stride * size));
            if (isLast)
            {
                NativeMemory.Copy(from, target, (nuint)size);
                target += size;
            }
            else
            {
                target = Gather(axis + 1, from, target);
            }
        }

        return target;
    }
}
