#nullable enable

using System.Collections.Generic;

namespace DLPack;

/// <summary>The shape and the strides of a <see cref="Tensor"/> or of <see cref="TensorMetadata"/>.</summary>
/// <remarks>
/// On .NET 8, those two give them as <c>ImmutableArray</c>, which .NET Standard lacks. Code that is compiled for .NET
/// Standard calls these members, and so also runs on .NET 8.
/// </remarks>
public abstract class TensorAxes
{
    private protected TensorAxes()
    {
    }

    /// <summary>The extent of each axis.</summary>
    public IReadOnlyList<long> Shape => Described.Shape;

    /// <summary>The step along each axis, in elements. Those of C order if none were given.</summary>
    public IReadOnlyList<long> Strides => Described.Strides;

    private protected abstract TensorMetadata Described { get; }
}
