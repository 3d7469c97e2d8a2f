#nullable enable

using System;
using System.ComponentModel;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>Zeroed memory that a plain C function fills in. Generated wrappers use it.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public sealed unsafe class NativeRoom : IDisposable
{
    private readonly TensorOwner _owner;

    /// <summary>Makes room for an array.</summary>
    /// <param name="itemSize">In bytes.</param>
    /// <param name="shape">The extent of each axis.</param>
    /// <param name="place">Where messages say that the extents came from.</param>
    /// <exception cref="TensorException">An extent is negative, or there is not so much memory.</exception>
    public NativeRoom(int itemSize, USize[] shape, string place = "the result")
    {
        try
        {
            Count = NativeElements.CountOf(shape, itemSize);
            Address = NativeMemory.AllocZeroed((nuint)Math.Max(Count, 1), (nuint)itemSize);
        }
        catch (TensorException error)
        {
            throw error.MovedTo(place);
        }
        catch (Exception error) when (error is OutOfMemoryException or OverflowException)
        {
            string message = $"{place}: cannot allocate an array of {Count} elements";
            throw new TensorException(TensorErrorKind.OutOfMemory, message);
        }

        _owner = new TensorOwner(() => NativeMemory.Free(Address));
    }

    /// <summary>Where it is. It is never null.</summary>
    public void* Address { get; }

    /// <summary>How many items fit.</summary>
    internal long Count { get; }

    /// <summary>Frees the memory, unless a tensor keeps it. Call it exactly once.</summary>
    public void Dispose() => _owner.Release();

    /// <summary>Keeps the memory until a tensor has been released.</summary>
    internal void KeepFor(Tensor holder) => new NativeHold(Address, _owner).KeepFor(holder);
}
