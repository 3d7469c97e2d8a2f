#nullable enable

using System;
using System.Numerics;

namespace DLPack;

// A conversion cannot have a type parameter of its own, so the spans of other structs need `AsTensor`. The arrays are
// here because C# 14 would find their conversion to a span as good as that to `Array`.
public readonly ref partial struct TensorArgument<T>
{
    /// <summary>Lends vectors as float32[?, 2].</summary>
    public static implicit operator TensorArgument<T>(Vector2[]? vectors) => (Array?)vectors;

    /// <summary>Lends vectors as float32[?, 2].</summary>
    public static implicit operator TensorArgument<T>(Span<Vector2> vectors) => vectors.AsTensor();

    /// <summary>Lends vectors as float32[?, 3].</summary>
    public static implicit operator TensorArgument<T>(Vector3[]? vectors) => (Array?)vectors;

    /// <summary>Lends vectors as float32[?, 3].</summary>
    public static implicit operator TensorArgument<T>(Span<Vector3> vectors) => vectors.AsTensor();

    /// <summary>Lends vectors as float32[?, 4].</summary>
    public static implicit operator TensorArgument<T>(Vector4[]? vectors) => (Array?)vectors;

    /// <summary>Lends vectors as float32[?, 4].</summary>
    public static implicit operator TensorArgument<T>(Span<Vector4> vectors) => vectors.AsTensor();
}

public readonly ref partial struct ReadOnlyTensorArgument<T>
{
    /// <summary>Lends vectors as float32[?, 2].</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(Vector2[]? vectors) => (Array?)vectors;

    /// <summary>Lends vectors as float32[?, 2].</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(Span<Vector2> vectors) => vectors.AsTensor();

    /// <summary>Lends vectors as float32[?, 2].</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(ReadOnlySpan<Vector2> vectors) => vectors.AsTensor();

    /// <summary>Lends vectors as float32[?, 3].</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(Vector3[]? vectors) => (Array?)vectors;

    /// <summary>Lends vectors as float32[?, 3].</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(Span<Vector3> vectors) => vectors.AsTensor();

    /// <summary>Lends vectors as float32[?, 3].</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(ReadOnlySpan<Vector3> vectors) => vectors.AsTensor();

    /// <summary>Lends vectors as float32[?, 4].</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(Vector4[]? vectors) => (Array?)vectors;

    /// <summary>Lends vectors as float32[?, 4].</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(Span<Vector4> vectors) => vectors.AsTensor();

    /// <summary>Lends vectors as float32[?, 4].</summary>
    public static implicit operator ReadOnlyTensorArgument<T>(ReadOnlySpan<Vector4> vectors) => vectors.AsTensor();
}
