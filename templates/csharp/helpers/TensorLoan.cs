#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;

namespace DLPack;

/// <summary>
/// A <c>DLTensor*</c> for a native function that does not keep it. It copies nothing, and holds the memory in place
/// until it is disposed of. The collector cannot see who has the pointer, so it leaves a forgotten loan open.
/// </summary>
public sealed unsafe class TensorLoan : IDisposable
{
    private readonly DLTensor* _tensor;
    private TensorOwner? _owner;

    // Keeps what owns the memory, such as a SafeHandle, from being finalized under a forgotten loan's pointer.
    private GCHandle _root;

    /// <summary>Takes over a block from <see cref="NativeMemory"/>, and one use of the owner.</summary>
    internal TensorLoan(DLTensor* tensor, TensorOwner owner)
    {
        _tensor = tensor;
        _owner = owner;
        _root = GCHandle.Alloc(owner);
    }

    /// <summary>What the function takes. It always has strides.</summary>
    /// <exception cref="ObjectDisposedException">The loan has ended.</exception>
    public DLTensor* Pointer => _owner is null ? throw new ObjectDisposedException(nameof(TensorLoan)) : _tensor;

    /// <summary>Ends the loan. Later calls do nothing.</summary>
    public void Dispose()
    {
        if (Interlocked.Exchange(ref _owner, null) is TensorOwner owner)
        {
            NativeMemory.Free(_tensor);
            _root.Free();
            owner.Release();
        }
    }
}

/// <summary>Lends arrays and memory as <see cref="Tensor.Lend()"/> lends a tensor.</summary>
public static class TensorLending
{
    /// <summary>Lends an array of numbers, bools or plain structs, of any rank, with its shape.</summary>
    /// <exception cref="TensorException">No dtype stands for its elements.</exception>
    public static TensorLoan Lend(this Array array)
    {
        using Tensor tensor = Tensor.Pin(array);
        return tensor.Lend();
    }

    /// <summary>Lends flat elements in C order.</summary>
    /// <param name="elements">The elements.</param>
    /// <param name="shape">It must use all of them. Null means one axis.</param>
    /// <exception cref="TensorException">The shape is malformed, or does not fit the elements.</exception>
    public static TensorLoan Lend<T>(this Memory<T> elements, IReadOnlyList<long>? shape = null) where T : unmanaged
    {
        using Tensor tensor = Tensor.FromBuffer(elements, shape);
        return tensor.Lend();
    }

    /// <inheritdoc cref="Lend{T}(Memory{T}, IReadOnlyList{long})"/>
    public static TensorLoan Lend<T>(this T[] elements, IReadOnlyList<long> shape) where T : unmanaged
    {
        Guard.NotNull(elements, nameof(elements));
        return elements.AsMemory().Lend(shape);
    }

    /// <summary>Lends flat elements in C order, to a function that only reads them.</summary>
    /// <inheritdoc cref="Lend{T}(Memory{T}, IReadOnlyList{long})"/>
    public static TensorLoan LendReadOnly<T>(this ReadOnlyMemory<T> elements, IReadOnlyList<long>? shape = null)
        where T : unmanaged
    {
        using Tensor tensor = Tensor.FromBuffer(elements, shape);
        return tensor.LendReadOnly();
    }
}
