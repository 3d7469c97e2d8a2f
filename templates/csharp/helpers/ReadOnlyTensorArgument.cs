#nullable enable

using System;
using System.ComponentModel;
using System.Runtime.CompilerServices;

namespace DLPack;

/// <summary>
/// Elements that a native function reads during one call. All that converts to <see cref="TensorArgument{T}"/>
/// converts to it, and so do read-only spans and memory. <c>default</c> stands for no tensor.
/// </summary>
/// <typeparam name="T">The type of each element.</typeparam>
public readonly ref partial struct ReadOnlyTensorArgument<T> where T : unmanaged
{
    private readonly TensorSource _source;

    internal ReadOnlyTensorArgument(TensorSource source) => _source = source;

    /// <summary>Lends a tensor.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(Tensor? tensor) => new(TensorSource.OfTensor(tensor));

    /// <summary>Lends an array as one axis.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(T[]? array) => new(TensorSource.OfArray(array));

    /// <summary>Lends a rectangular array with its shape.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(T[,]? array) => new(TensorSource.OfArray(array));

    /// <summary>Lends a rectangular array with its shape.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(T[,,]? array) => new(TensorSource.OfArray(array));

    /// <summary>Lends a rectangular array with its shape.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(T[,,,]? array) => new(TensorSource.OfArray(array));

    /// <summary>Lends an array of plain structs. Their fields are the last axis.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(Array? array) => new(TensorSource.OfAnyArray(array));

    /// <summary>Lends a span as one axis.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(Span<T> span) => new(TensorSource.OfSpan<T>(span));

    /// <summary>Lends a span as one axis.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(ReadOnlySpan<T> span) => new(TensorSource.OfSpan(span));

    /// <summary>Lends memory as one axis.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(Memory<T> memory) =>
        new(TensorSource.OfMemory<T>(memory));

    /// <summary>Lends memory as one axis.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(ReadOnlyMemory<T> memory) =>
        new(TensorSource.OfMemory<T>(memory));

    /// <summary>Lends the elements to a function that reads any dtype.</summary>
    public static implicit operator ReadOnlyTensorArgument(ReadOnlyTensorArgument<T> argument) =>
        new(argument._source, TensorElement.BitsOf<T>());

    /// <summary>Lends what <c>AsTensor</c> gave.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(StructsArgument structs) => new(structs.Source);

    /// <summary>Lends what <c>AsTensor</c> gave.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(ReadOnlyStructsArgument structs) => new(structs.Source);

    /// <inheritdoc cref="TensorSource.First"/>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public ref readonly byte GetPinnableReference() => ref _source.First;

    /// <inheritdoc cref="TensorSource.Lend"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    [EditorBrowsable(EditorBrowsableState.Never)]
    public unsafe NativeLoan Lend(byte* pinned, NativeStorage* storage, string name) =>
        _source.Lend(pinned, storage, name, TensorElement.BitsOf<T>(), readOnly: true);
}

/// <summary>Like <see cref="ReadOnlyTensorArgument{T}"/>, for a function that takes any dtype.</summary>
public readonly ref struct ReadOnlyTensorArgument
{
    private readonly TensorSource _source;
    private readonly uint _dtype;

    internal ReadOnlyTensorArgument(TensorSource source, uint dtype)
    {
        _source = source;
        _dtype = dtype;
    }

    /// <summary>Lends a tensor.</summary>
    public static implicit operator ReadOnlyTensorArgument(Tensor? tensor) =>
        new(TensorSource.OfTensor(tensor), 0);

    /// <summary>Lends an array of numbers, bools or plain structs with its shape.</summary>
    public static implicit operator ReadOnlyTensorArgument(Array? array) => new(TensorSource.OfAnyArray(array), 0);

    /// <summary>Lends what <c>AsTensor</c> gave.</summary>
    public static implicit operator ReadOnlyTensorArgument(StructsArgument structs) => new(structs.Source, 0);

    /// <summary>Lends what <c>AsTensor</c> gave.</summary>
    public static implicit operator ReadOnlyTensorArgument(ReadOnlyStructsArgument structs) => new(structs.Source, 0);

    /// <inheritdoc cref="TensorSource.First"/>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public ref readonly byte GetPinnableReference() => ref _source.First;

    /// <inheritdoc cref="TensorSource.Lend"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    [EditorBrowsable(EditorBrowsableState.Never)]
    public unsafe NativeLoan Lend(byte* pinned, NativeStorage* storage, string name) =>
        _source.Lend(pinned, storage, name, _dtype, readOnly: true);
}
