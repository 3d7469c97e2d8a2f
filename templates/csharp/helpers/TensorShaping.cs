#nullable enable

using System;
using System.Diagnostics.CodeAnalysis;

namespace DLPack;

/// <summary>Gives flat elements a shape, for an argument of a native function.</summary>
public static class TensorShaping
{
    /// <summary>Lends the elements in C order. The call throws unless the shape uses all of them.</summary>
    public static TensorArgument<T> WithShape<T>(this Span<T> elements, ReadOnlySpan<long> shape)
        where T : unmanaged => new(TensorSource.OfSpan<T>(elements, shape));

    /// <inheritdoc cref="WithShape{T}(Span{T}, ReadOnlySpan{long})"/>
    public static TensorArgument<T> WithShape<T>(this Memory<T> elements, ReadOnlySpan<long> shape)
        where T : unmanaged => new(TensorSource.OfMemory<T>(elements, shape));

    /// <inheritdoc cref="WithShape{T}(Span{T}, ReadOnlySpan{long})"/>
    public static TensorArgument<T> WithShape<T>(this T[] elements, ReadOnlySpan<long> shape)
        where T : unmanaged => new Span<T>(elements).WithShape(shape);

    /// <inheritdoc cref="WithShape{T}(Span{T}, ReadOnlySpan{long})"/>
    public static ReadOnlyTensorArgument<T> WithShape<T>(this ReadOnlySpan<T> elements, ReadOnlySpan<long> shape)
        where T : unmanaged => new(TensorSource.OfSpan(elements, shape));

    /// <inheritdoc cref="WithShape{T}(Span{T}, ReadOnlySpan{long})"/>
    public static ReadOnlyTensorArgument<T> WithShape<T>(this ReadOnlyMemory<T> elements, ReadOnlySpan<long> shape)
        where T : unmanaged => new(TensorSource.OfMemory<T>(elements, shape));

    /// <summary>Lends plain structs as the rows of a matrix, or numbers as one axis.</summary>
    /// <exception cref="TensorException">The struct has padding, or fields of several types.</exception>
    public static StructsArgument AsTensor<[DynamicallyAccessedMembers(ElementLayout.AllFields)] T>(this Span<T> items)
        where T : unmanaged => new(TensorSource.OfAnySpan<T>(items, ElementLayout.Of<T>()));

    /// <inheritdoc cref="AsTensor{T}(Span{T})"/>
    public static ReadOnlyStructsArgument AsTensor<[DynamicallyAccessedMembers(ElementLayout.AllFields)] T>(
        this ReadOnlySpan<T> items)
        where T : unmanaged => new(TensorSource.OfAnySpan(items, ElementLayout.Of<T>()));
}

/// <summary>A span of plain structs, which converts to any tensor argument that is borrowed.</summary>
public readonly ref struct StructsArgument
{
    internal readonly TensorSource Source;

    internal StructsArgument(TensorSource source) => Source = source;
}

/// <summary>Like <see cref="StructsArgument"/>, for a function that only reads.</summary>
public readonly ref struct ReadOnlyStructsArgument
{
    internal readonly TensorSource Source;

    internal ReadOnlyStructsArgument(TensorSource source) => Source = source;
}
