#nullable enable

using System;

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
}
