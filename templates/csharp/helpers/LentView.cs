#nullable enable

using System;

namespace DLPack;

/// <summary>
/// Elements that a library lends to a callback, with no copy. Like a span, it cannot outlive the callback. To keep the
/// elements, copy them.
/// </summary>
/// <typeparam name="T">The type of each element.</typeparam>
public readonly unsafe ref struct LentView<T> where T : unmanaged
{
    private readonly LentView _view;

    internal LentView(LentView view) => _view = view;

    /// <inheritdoc cref="LentView.Metadata"/>
    public TensorMetadata Metadata => _view.Metadata;

    /// <inheritdoc cref="TensorAxes.Shape"/>
    public ReadOnlySpan<long> Shape => Metadata.Shape.AsSpan();

    /// <inheritdoc cref="TensorMetadata.ElementCount"/>
    public long Length => Metadata.ElementCount;

    /// <inheritdoc cref="LentView.IsReadOnly"/>
    public bool IsReadOnly => _view.IsReadOnly;

    private T* Readable => (T*)_view.First;

    private T* Writable => IsReadOnly
        ? throw new TensorException(TensorErrorKind.ReadOnly, $"expected a writable tensor, got read-only {Metadata}")
        : Readable;

    /// <summary>The element at these indices, one for each axis.</summary>
    /// <exception cref="ArgumentOutOfRangeException">The indices name no element.</exception>
    /// <exception cref="TensorException">It is set, and the view is read-only.</exception>
    public T this[scoped ReadOnlySpan<long> indices]
    {
        get => *unchecked(Readable + Metadata.OffsetOf(indices));
        set => *unchecked(Writable + Metadata.OffsetOf(indices)) = Checked(value);
    }

    /// <summary>An element of a view with one axis.</summary>
    public T this[long i]
    {
        get => this[stackalloc[] { i }];
        set => this[stackalloc[] { i }] = value;
    }

    /// <summary>An element of a view with two axes.</summary>
    public T this[long i, long j]
    {
        get => this[stackalloc[] { i, j }];
        set => this[stackalloc[] { i, j }] = value;
    }

    /// <summary>An element of a view with three axes.</summary>
    public T this[long i, long j, long k]
    {
        get => this[stackalloc[] { i, j, k }];
        set => this[stackalloc[] { i, j, k }] = value;
    }

    /// <summary>The elements of a C-contiguous view.</summary>
    /// <exception cref="TensorException">It is not C-contiguous, or too long for a span.</exception>
    public ReadOnlySpan<T> AsReadOnlySpan() => SpanAt(Readable);

    /// <summary>Like <see cref="AsReadOnlySpan"/>, for a view that is not read-only.</summary>
    public Span<T> AsSpan() => SpanAt(Writable);

    /// <summary>Copies the elements, last axis fastest, whatever their strides.</summary>
    public T[] ToArray()
    {
        using Tensor borrowed = _view.Borrow();
        return borrowed.ToArray<T>(Metadata.Dtype);
    }

    /// <inheritdoc cref="LentView.ToTensor"/>
    public Tensor ToTensor() => _view.ToTensor();

    /// <summary>The library counts on a bool being 0 or 1.</summary>
    private static T Checked(T value) => TensorView<T>.Load(&value);

    private Span<T> SpanAt(T* first) => Metadata.IsCContiguous
        ? new Span<T>(first, Length <= int.MaxValue ? (int)Length : throw TooLong())
        : throw Metadata.NotContiguous();

    private TensorException TooLong() =>
        new(TensorErrorKind.TooLarge, $"expected at most {int.MaxValue} elements for a span, got {Metadata}");
}

/// <summary>Like <see cref="LentView{T}"/>, where the dtype varies or .NET has no type for it.</summary>
public readonly unsafe ref struct LentView
{
    private readonly DLManagedTensorVersioned* _managed;

    internal LentView(DLManagedTensorVersioned* managed)
    {
        _managed = managed;
        Metadata = TensorMetadata.FromRaw(&managed->DlTensor, managed->Flags);
    }

    /// <summary>Everything about the elements but their place.</summary>
    public TensorMetadata Metadata { get; }

    /// <summary>Whether writing is refused.</summary>
    public bool IsReadOnly => (_managed->Flags & DLPackConstants.FlagBitmaskReadOnly) != 0;

    internal byte* First => (byte*)_managed->DlTensor.Data + _managed->DlTensor.ByteOffset;

    /// <summary>Opens the elements.</summary>
    /// <param name="dtype">The dtype to expect, if not that of <typeparamref name="T"/>. It must be as wide.</param>
    /// <exception cref="TensorException">The dtype differs.</exception>
    public LentView<T> As<T>(DLDataType? dtype = null) where T : unmanaged
    {
        // Another type could write other bytes than 0 and 1 to bools.
        Metadata.Check(Metadata.Dtype == DLDataType.Bool ? DLDataType.Of<T>() : null);
        using Tensor borrowed = Borrow();
        borrowed.CheckElements<T>(dtype);
        return new LentView<T>(this);
    }

    /// <summary>Copies the elements into a tensor of your own.</summary>
    public Tensor ToTensor() => Tensor.CopyFromRaw(&_managed->DlTensor, _managed->Flags, static _ => { });

    /// <summary>It must not leave the helpers.</summary>
    internal Tensor Borrow() => Tensor.FromPointer(First, Metadata, release: null, readOnly: true);
}
