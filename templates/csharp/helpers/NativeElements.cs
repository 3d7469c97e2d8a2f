#nullable enable

using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Globalization;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace DLPack;

/// <summary>An array from a plain C function, to be copied once. Generated wrappers use it.</summary>
/// <param name="first">The address of its first element.</param>
/// <param name="shape">The extent of each axis, as the function has left it.</param>
/// <param name="room">The memory that it is in, unless that is the library's.</param>
/// <param name="release">What gets the address after the copy, even if that fails.</param>
[EditorBrowsable(EditorBrowsableState.Never)]
public readonly unsafe struct NativeElements(
    void* first, USize[] shape, NativeRoom? room = null, NativeFunction? release = null)
{
    /// <summary>Copies numbers.</summary>
    public Tensor ToTensor<T>() where T : unmanaged
    {
        try
        {
            long count = Count(sizeof(T));
            var metadata = new TensorMetadata(DLDataType.Of<T>(), shape.Select(it => (long)it).ToArray());
            var copy = new NativeRoom(sizeof(T), shape);
            NativeMemory.Copy(first, copy.Address, (nuint)(count * sizeof(T)));
            return Tensor.FromPointer(copy.Address, metadata, copy.Dispose);
        }
        finally
        {
            Release();
        }
    }

    /// <summary>Copies bytes.</summary>
    public byte[] ToBytes()
    {
        try
        {
            return new ReadOnlySpan<byte>(first, Length(1)).ToArray();
        }
        finally
        {
            Release();
        }
    }

    /// <summary>Copies text, and replaces invalid UTF-8.</summary>
    public string ToText(bool stopsAtZero)
    {
        try
        {
            return stopsAtZero
                ? NativeReader.Chars(first, Length(1))
                : Encoding.UTF8.GetString(new ReadOnlySpan<byte>(first, Length(1)));
        }
        finally
        {
            Release();
        }
    }

    /// <summary>Reads cells of this size.</summary>
    public IReadOnlyList<T> ToList<T>(NativeReader reader, int size, NativeReader.Read<T> read)
    {
        try
        {
            return reader.CopyItems(first, Length(size), size, read);
        }
        finally
        {
            Release();
        }
    }

    /// <summary>The product of the extents.</summary>
    /// <exception cref="TensorException">One is negative, or no address space holds such an array.</exception>
    internal static long CountOf(USize[] shape, int itemSize)
    {
        long count = 1;
        long most = Portable.MaxOffset / itemSize;
        foreach (USize extent in shape)
        {
            if (extent < 0)
            {
                throw Refusal(TensorErrorKind.InvalidValue, $"expected a length of 0 or more, got {Words(extent)}");
            }

            if (extent > most)
            {
                string found = $"the shape {TensorText.List(shape.Select(Words))}";
                throw Refusal(TensorErrorKind.TooLarge, $"expected an array that fits in memory, got {found}");
            }

            most /= Math.Max((long)extent, 1);
            count *= (long)extent;
        }

        return count;
    }

    private static string Words(USize extent) => extent.ToString(null, CultureInfo.InvariantCulture);

    private static TensorException Refusal(TensorErrorKind kind, string message) =>
        new TensorException(kind, message).InResult();

    private long Count(int itemSize)
    {
        long count = CountOf(shape, itemSize);
        if (room is not null && count > room.Count)
        {
            throw Refusal(TensorErrorKind.InvalidValue, $"expected at most {room.Count} elements, got {count}");
        }

        return first is null && count != 0 ? throw NativeSlice.NullItems((ulong)count) : count;
    }

    private int Length(int itemSize) => NativeSlice.Fitting((nuint)Count(itemSize));

    private void Release()
    {
        if (first is not null)
        {
            release?.Release(first);
        }
    }
}
