#nullable enable

using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace DLPack;

/// <summary>
/// A tensor's elements in place. They stay valid until the view is disposed of, even if the tensor is disposed of
/// or collected first.
/// </summary>
/// <remarks>
/// Any thread may index the view or dispose of it, and a finalizer disposes of a forgotten one. The collector cannot
/// see a span of native memory, so a view that has given one out keeps the memory until it is disposed of.
/// </remarks>
public sealed unsafe class TensorView<T> : IDisposable where T : unmanaged
{
    private readonly long _id = TensorAccess.NewId();
    private readonly TensorMetadata _metadata;
    private readonly T* _first;
    private readonly bool _isReadOnly;
    private TensorOwner? _owner;

    // Once there is a span, this keeps the view and the memory's owner, such as a SafeHandle, from being finalized.
    private GCHandle _root;
    private volatile bool _isRooted;

    internal TensorView(TensorMetadata metadata, T* first, bool isReadOnly, TensorOwner owner)
    {
        _metadata = metadata;
        _first = first;
        _isReadOnly = isReadOnly;
        _owner = owner;
    }

    /// <summary>Lets go of the elements if nobody disposed of the view.</summary>
    ~TensorView()
    {
        MemoryWatch.Forgotten();
        Dispose();
    }

    private T* Writable => _isReadOnly
        ? throw new TensorException(TensorErrorKind.ReadOnly, $"expected a writable tensor, got read-only {_metadata}")
        : _first;

    /// <summary>The element at these indices, one for each axis.</summary>
    /// <remarks>
    /// Each access holds the memory with one atomic operation, so take a span in a hot loop. A bool byte other than 0
    /// reads as true.
    /// </remarks>
    /// <exception cref="ArgumentOutOfRangeException">The indices name no element.</exception>
    /// <exception cref="TensorException">It is set, and the tensor is read-only.</exception>
    public T this[ReadOnlySpan<long> indices]
    {
        get
        {
            using var access = new TensorAccess(_id);
            ThrowIfDisposed();
            return Load(Locate(_first, indices));
        }

        set
        {
            T* first = Writable;
            using var access = new TensorAccess(_id);
            ThrowIfDisposed();
            *Locate(first, indices) = value;
        }
    }

    /// <summary>An element of a tensor with one axis.</summary>
    public T this[long i]
    {
        get => this[[i]];
        set => this[[i]] = value;
    }

    /// <summary>An element of a tensor with two axes.</summary>
    public T this[long i, long j]
    {
        get => this[[i, j]];
        set => this[[i, j]] = value;
    }

    /// <summary>An element of a tensor with three axes.</summary>
    public T this[long i, long j, long k]
    {
        get => this[[i, j, k]];
        set => this[[i, j, k]] = value;
    }

    /// <summary>The elements of a C-contiguous tensor, until the view is disposed of.</summary>
    /// <remarks>
    /// Nothing can check a span's later use; <see cref="AsReadOnlyMemory"/> is checked. Take more than 2^31 - 1
    /// elements one piece at a time. Making a span of bools reads them all.
    /// </remarks>
    /// <param name="start">How many elements to skip.</param>
    /// <param name="length">How many to take. Null means the rest, which must fit in a span.</param>
    /// <exception cref="TensorException">The tensor is not C-contiguous, or a bool is neither 0 nor 1.</exception>
    public ReadOnlySpan<T> AsReadOnlySpan(long start = 0, int? length = null) => Expose(Slice(_first, start, length));

    /// <summary>Like <see cref="AsReadOnlySpan"/>, for a tensor that is not read-only.</summary>
    public Span<T> AsSpan(long start = 0, int? length = null) => Expose(Slice(Writable, start, length));

    /// <summary>Like <see cref="AsReadOnlySpan"/>, for fields and <c>async</c> methods.</summary>
    /// <remarks>
    /// It throws once the view is disposed of. A native call that gets it holds the memory, and so does a handle from
    /// its <c>Pin</c>.
    /// </remarks>
    public ReadOnlyMemory<T> AsReadOnlyMemory(long start = 0, int? length = null) => Manage(_first, start, length);

    /// <summary>Like <see cref="AsSpan"/>, for fields and <c>async</c> methods.</summary>
    public Memory<T> AsMemory(long start = 0, int? length = null) => Manage(Writable, start, length);

    /// <summary>Lets go of the elements. Its spans end here, except in native calls that have begun.</summary>
    public void Dispose()
    {
        if (Interlocked.Exchange(ref _owner, null) is TensorOwner owner)
        {
            TensorAccess.WaitForAll(_id);
            if (_isRooted)
            {
                _root.Free();
            }

            owner.Release();
        }

        GC.SuppressFinalize(this);
    }

    /// <summary>Reads an element. .NET compares bools by their bits, so any byte but 0 becomes 1.</summary>
    internal static T Load(T* element) =>
        typeof(T) == typeof(bool) ? Unsafe.BitCast<bool, T>(*(byte*)element != 0) : *element;

    /// <summary>Prepares for a span that leaves our hands, and returns it.</summary>
    internal Span<T> Expose(Span<T> span)
    {
        TensorOwner? owner = Volatile.Read(ref _owner);
        Guard.NotDisposed(owner is null, this);
        if (!owner.IsManaged && !_isRooted && !span.IsEmpty)
        {
            Root(owner);
        }

        return span;
    }

    /// <summary>Keeps the memory valid until the result is released, whatever other threads do.</summary>
    internal TensorOwner Acquire()
    {
        TensorOwner? owner = Volatile.Read(ref _owner);
        Guard.NotDisposed(owner is null || !owner.TryAcquire(), this);
        GC.KeepAlive(this);
        return owner;
    }

    private void ThrowIfDisposed() => Guard.NotDisposed(Volatile.Read(ref _owner) is null, this);

    private void Root(TensorOwner owner)
    {
        using var access = new TensorAccess(_id);
        ThrowIfDisposed();
        owner.GuardSpans((nuint)_first, (nuint)_metadata.ByteCount);
        lock (owner)
        {
            if (!_isRooted)
            {
                _root = GCHandle.Alloc(this);
                _isRooted = true;
            }
        }
    }

    // A project with overflow checks on would take a negative offset for an overflow.
    private T* Locate(T* first, ReadOnlySpan<long> indices) => unchecked(first + _metadata.OffsetOf(indices));

    private Memory<T> Manage(T* first, long start, int? length)
    {
        int count = Slice(first, start, length).Length;
        return new TensorMemory<T>(this, first + start, count).Memory;
    }

    private Span<T> Slice(T* first, long start, int? length)
    {
        using var access = new TensorAccess(_id);
        ThrowIfDisposed();
        if (!_metadata.IsCContiguous)
        {
            throw _metadata.NotContiguous();
        }

        Guard.UpTo(start, _metadata.ElementCount, nameof(start));
        long count = length ?? (_metadata.ElementCount - start);
        Guard.UpTo(count, _metadata.ElementCount - start, nameof(length));
        if (count > int.MaxValue)
        {
            throw new TensorException(
                TensorErrorKind.TooLarge,
                $"expected at most {int.MaxValue} elements for a span, got {count}: pass a start and a length");
        }

        var span = new Span<T>(first + start, (int)count);
        int odd = typeof(T) == typeof(bool) ? Portable.IndexOfNonBool(MemoryMarshal.AsBytes(span)) : -1;
        return odd < 0 ? span : throw new TensorException(
            TensorErrorKind.InvalidValue, $"expected 0 or 1 in element {start + odd} of {_metadata}, got another byte");
    }
}
