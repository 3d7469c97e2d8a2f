#nullable enable

using System;
using System.Buffers;
using System.Runtime.CompilerServices;
using System.Threading;

namespace DLPack;

/// <summary>A view's <see cref="Memory{T}"/> of any element type, which a call can hold without allocating.</summary>
internal interface ITensorMemory
{
    /// <summary>Keeps the memory valid until the result is released, whatever other threads do.</summary>
    TensorOwner Acquire();
}

/// <summary>Some of a view's elements as <see cref="Memory{T}"/>, which throws once the view is disposed of.</summary>
internal sealed unsafe class TensorMemory<T>(TensorView<T> view, T* first, int length) : MemoryManager<T>, ITensorMemory
    where T : unmanaged
{
    // The inherited property would take a span to find the length.
    public override Memory<T> Memory => CreateMemory(length);

    /// <summary>An element's place, which is valid only under <see cref="Acquire"/>.</summary>
    public ref T At(int index) => ref Unsafe.AsRef<T>(first + index);

    public TensorOwner Acquire() => view.Acquire();

    public override Span<T> GetSpan() => view.Expose(new Span<T>(first, length));

    /// <summary>The handle keeps the memory, so that input and output in flight can outlive the view.</summary>
    public override MemoryHandle Pin(int elementIndex = 0)
    {
        Guard.UpTo(elementIndex, length, nameof(elementIndex));
        return new MemoryHandle(first + elementIndex, pinnable: new Pinned(view.Acquire()));
    }

    public override void Unpin()
    {
    }

    protected override void Dispose(bool disposing)
    {
    }

    /// <summary>One for each handle, because copies of a handle may each be disposed of.</summary>
    private sealed class Pinned(TensorOwner owner) : IPinnable
    {
        private TensorOwner? _owner = owner;

        public MemoryHandle Pin(int elementIndex) => throw new NotSupportedException();

        public void Unpin() => Interlocked.Exchange(ref _owner, null)?.Release();
    }
}
