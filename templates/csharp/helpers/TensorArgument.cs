#nullable enable

using System;
using System.ComponentModel;
using System.Runtime.CompilerServices;

namespace DLPack;

/// <summary>
/// Elements that a native function may change during one call. A <see cref="Tensor"/>, an array, a span and
/// <see cref="Memory{T}"/> convert to it without a copy. <c>default</c> stands for no tensor.
/// </summary>
/// <typeparam name="T">The type of each element.</typeparam>
public readonly ref partial struct TensorArgument<T> where T : unmanaged
{
    private readonly TensorSource _source;

    internal TensorArgument(TensorSource source) => _source = source;

    /// <summary>Lends a tensor.</summary>
    public static implicit operator TensorArgument<T>(Tensor? tensor) => new(TensorSource.OfTensor(tensor));

    /// <summary>Lends an array as one axis.</summary>
    public static implicit operator TensorArgument<T>(T[]? array) => new(TensorSource.OfArray(array));

    /// <summary>Lends a rectangular array with its shape.</summary>
    public static implicit operator TensorArgument<T>(T[,]? array) => new(TensorSource.OfArray(array));

    /// <summary>Lends a rectangular array with its shape.</summary>
    public static implicit operator TensorArgument<T>(T[,,]? array) => new(TensorSource.OfArray(array));

    /// <summary>Lends a rectangular array with its shape.</summary>
    public static implicit operator TensorArgument<T>(T[,,,]? array) => new(TensorSource.OfArray(array));

    /// <summary>Lends an array of plain structs. Their fields are the last axis.</summary>
    public static implicit operator TensorArgument<T>(Array? array) => new(TensorSource.OfAnyArray(array));

    /// <summary>Lends a span as one axis.</summary>
    public static implicit operator TensorArgument<T>(Span<T> span) => new(TensorSource.OfSpan<T>(span));

    /// <summary>Lends memory as one axis.</summary>
    public static implicit operator TensorArgument<T>(Memory<T> memory) => new(TensorSource.OfMemory<T>(memory));

    /// <summary>Lends the elements to a function that only reads them.</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(TensorArgument<T> argument) => new(argument._source);

    /// <summary>Lends the elements to a function that takes any dtype.</summary>
    public static implicit operator TensorArgument(TensorArgument<T> argument) =>
        new(argument._source, TensorElement.BitsOf<T>());

    /// <summary>Lends the elements to a function that reads any dtype.</summary>
    public static implicit operator ReadOnlyTensorArgument(TensorArgument<T> argument) =>
        new(argument._source, TensorElement.BitsOf<T>());

    /// <summary>Lends what <c>AsTensor</c> gave.</summary>
    public static implicit operator TensorArgument<T>(StructsArgument structs) => new(structs.Source);

    /// <inheritdoc cref="TensorSource.First"/>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public ref readonly byte GetPinnableReference() => ref _source.First;

    /// <inheritdoc cref="TensorSource.Lend"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    [EditorBrowsable(EditorBrowsableState.Never)]
    public unsafe NativeLoan Lend(byte* pinned, NativeStorage* storage, string name) =>
        _source.Lend(pinned, storage, name, TensorElement.BitsOf<T>(), readOnly: false);
}

/// <summary>Like <see cref="TensorArgument{T}"/>, for a function that takes any dtype.</summary>
public readonly ref struct TensorArgument
{
    private readonly TensorSource _source;
    private readonly uint _dtype;

    internal TensorArgument(TensorSource source, uint dtype)
    {
        _source = source;
        _dtype = dtype;
    }

    /// <summary>Lends a tensor.</summary>
    public static implicit operator TensorArgument(Tensor? tensor) => new(TensorSource.OfTensor(tensor), 0);

    /// <summary>Lends an array of numbers, bools or plain structs with its shape.</summary>
    public static implicit operator TensorArgument(Array? array) => new(TensorSource.OfAnyArray(array), 0);

    /// <summary>Lends what <c>AsTensor</c> gave.</summary>
    public static implicit operator TensorArgument(StructsArgument structs) => new(structs.Source, 0);

    /// <inheritdoc cref="TensorSource.First"/>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public ref readonly byte GetPinnableReference() => ref _source.First;

    /// <inheritdoc cref="TensorSource.Lend"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    [EditorBrowsable(EditorBrowsableState.Never)]
    public unsafe NativeLoan Lend(byte* pinned, NativeStorage* storage, string name) =>
        _source.Lend(pinned, storage, name, _dtype, readOnly: false);
}
