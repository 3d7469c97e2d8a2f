#nullable enable

using System;
using System.Collections.Generic;
#if !NETSTANDARD
using System.Collections.Immutable;
#endif
using System.Linq;
#if NETSTANDARD
using Int128 = System.Numerics.BigInteger;
#endif

namespace DLPack;

/// <summary>A tensor's dtype, device, shape and strides: checked, immutable, and readable on any device.</summary>
public sealed class TensorMetadata : TensorAxes, IEquatable<TensorMetadata>
{
    internal const int NdimLimit = 64;

    // A function's results mostly repeat a few layouts, and comparing one costs far less than checking it.
    private static readonly TensorMetadata?[] Recent = new TensorMetadata?[64];

    /// <summary>Checks a description, and works out its sizes.</summary>
    /// <param name="dtype">The type of each element.</param>
    /// <param name="shape">The extent of each axis.</param>
    /// <param name="strides">The step along each axis, in elements. Null means compact C order.</param>
    /// <param name="device">Where the elements live. Null means the CPU.</param>
    /// <param name="padded">Whether each element narrower than a byte takes a whole one.</param>
    /// <exception cref="TensorException">It describes no tensor, or a size overflows.</exception>
    public TensorMetadata(
        DLDataType dtype,
        IReadOnlyList<long> shape,
        IReadOnlyList<long>? strides = null,
        DLDevice? device = null,
        bool padded = false)
        : this(dtype, CopyShape(shape), strides?.ToImmutableArray() ?? default, device ?? DLDevice.Cpu, padded)
    {
    }

    /// <summary>Default strides mean compact C order.</summary>
    private TensorMetadata(
        DLDataType dtype, ImmutableArray<long> shape, ImmutableArray<long> strides, DLDevice device, bool padded)
    {
        Dtype = dtype;
        Device = device;
        Shape = shape;
        IsPadded = padded && dtype.Width % 8 != 0;
        Pitch = IsPadded ? (dtype.Width + 7) / 8 * 8 : dtype.Width;
        if (Pitch == 0)
        {
            throw Malformed($"expected a dtype with bits and lanes, got {dtype}");
        }

        if (HasNegative(shape.AsSpan()))
        {
            throw Malformed($"expected no negative extent, got shape {TensorText.List(Shape)}");
        }

        if (!strides.IsDefault && strides.Length != Ndim)
        {
            throw Malformed($"expected {Ndim} strides for {this}, got {strides.Length}");
        }

        try
        {
            long product = 1;
            Span<long> compact = stackalloc long[Ndim];
            for (int axis = Ndim - 1; axis >= 0; axis--)
            {
                compact[axis] = product;
                product = checked(product * Math.Max(Shape[axis], 1));
            }

            Strides = strides.IsDefault ? compact.ToImmutableArray() : strides;
            long bytes = BytesOf(product);
            if (shape.AsSpan().IndexOf(0) < 0)
            {
                (ElementCount, ByteCount) = (product, bytes);
                (BytesBelow, BytesReached) = MeasureReach();
            }
        }
        catch (OverflowException)
        {
            string steps = strides.IsDefault ? "" : $" with strides {TensorText.List(strides)}";
            throw new TensorException(TensorErrorKind.TooLarge, $"the size of {this}{steps} overflows 64 bits");
        }

        IsCContiguous = IsCompact(fastestAxis: Ndim - 1, direction: -1);
        IsFContiguous = IsCompact(fastestAxis: 0, direction: 1);
    }

    /// <summary>The most axes that a tensor may have.</summary>
    public static int MaxNdim => NdimLimit;

    /// <summary>The type of each element.</summary>
    public DLDataType Dtype { get; }

    /// <summary>Where the elements live.</summary>
    public DLDevice Device { get; }

    /// <summary>The number of axes.</summary>
    public int Ndim => Shape.Length;

#if NETSTANDARD
    internal new ImmutableArray<long> Shape { get; }

    internal new ImmutableArray<long> Strides { get; }
#else
    /// <inheritdoc cref="TensorAxes.Shape"/>
    public new ImmutableArray<long> Shape { get; }

    /// <inheritdoc cref="TensorAxes.Strides"/>
    public new ImmutableArray<long> Strides { get; }
#endif

    /// <summary>Whether elements that do not fill whole bytes are padded to them, instead of packed.</summary>
    public bool IsPadded { get; }

    /// <summary>The product of the extents.</summary>
    public long ElementCount { get; }

    /// <summary>The size of a compact copy.</summary>
    public long ByteCount { get; }

    /// <summary>Whether the elements lie side by side, last axis fastest.</summary>
    public bool IsCContiguous { get; }

    /// <summary>Whether the elements lie side by side, first axis fastest.</summary>
    public bool IsFContiguous { get; }

    /// <summary>The bits from one element to the next in a compact tensor.</summary>
    internal int Pitch { get; }

    /// <summary>How far negative strides reach below the first element.</summary>
    internal long BytesBelow { get; }

    /// <summary>The distance from the lowest element to the end of the highest.</summary>
    internal long BytesReached { get; }

    private protected override TensorMetadata Described => this;

    /// <summary>Checks and copies the metadata of a tensor that someone else owns.</summary>
    /// <param name="tensor">The description. Its data is not touched.</param>
    /// <param name="flags">The flags of the versioned struct that holds it, if there is one.</param>
    /// <exception cref="TensorException">It describes no tensor, or a size overflows.</exception>
    public static unsafe TensorMetadata FromRaw(DLTensor* tensor, ulong flags = 0)
    {
        Guard.NotNull(tensor, nameof(tensor));
        int ndim = tensor->Ndim;
        CheckNdim(ndim);
        if (ndim > 0 && tensor->Shape is null)
        {
            throw Malformed($"expected a shape of {ndim} extents, got a null shape");
        }

        bool padded = (flags & DLPackConstants.FlagBitmaskIsSubbyteTypePadded) != 0;
        ref TensorMetadata? recent = ref Recent[HashOf(tensor) % (uint)Recent.Length];
        if (recent is TensorMetadata known && known.Describes(tensor, padded))
        {
            return known;
        }

        return recent = new TensorMetadata(
            tensor->Dtype,
            new ReadOnlySpan<long>(tensor->Shape, ndim).ToImmutableArray(),
            tensor->Strides is null ? default : new ReadOnlySpan<long>(tensor->Strides, ndim).ToImmutableArray(),
            tensor->Device,
            padded);
    }

    /// <summary>Throws unless each part that is given matches. An extent of -1 matches any.</summary>
    /// <exception cref="TensorException">Some part differs.</exception>
    public void Check(DLDataType? dtype = null, IReadOnlyList<long>? shape = null, DLDevice? device = null)
    {
        bool shapeFits = shape is null
            || (shape.Count == Ndim
                && shape.Zip(Shape, (wanted, found) => wanted == -1 || wanted == found).All(it => it));
        bool fits = shapeFits && (dtype ?? Dtype) == Dtype;
        if (!fits || (device ?? Device) != Device)
        {
            string extents = TensorText.List((shape ?? Shape).Select(it => it == -1 ? "?" : TensorText.Number(it)));
            throw new TensorException(
                fits ? TensorErrorKind.WrongDevice : TensorErrorKind.Mismatch,
                $"expected {dtype ?? Dtype}{extents} on {device ?? Device}, got {this}");
        }
    }

    /// <summary>How many elements lie from the first one to the one at these indices. It may be negative.</summary>
    /// <exception cref="ArgumentOutOfRangeException">The indices name no element.</exception>
    public long OffsetOf(ReadOnlySpan<long> indices)
    {
        long offset = 0;
        bool fits = indices.Length == Ndim && ElementCount != 0;
        for (int axis = 0; fits && axis < indices.Length; axis++)
        {
            fits = indices[axis] >= 0 && indices[axis] < Shape[axis];
            offset += fits ? indices[axis] * Strides[axis] : 0;
        }

        return fits ? offset : throw NoSuchElement(indices);
    }

    /// <summary>Whether all is the same, except for strides that lead to no other element.</summary>
    public bool Equals(TensorMetadata? other) =>
        other is not null
        && (Dtype, Device, IsPadded) == (other.Dtype, other.Device, other.IsPadded)
        && Shape.SequenceEqual(other.Shape)
        && Enumerable.Range(0, Ndim).All(axis => !IsStepped(axis) || Strides[axis] == other.Strides[axis]);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => Equals(obj as TensorMetadata);

    /// <inheritdoc/>
    public override int GetHashCode() => Shape.Aggregate(HashCode.Combine(Dtype, Device), HashCode.Combine);

    /// <summary>As in <c>float32[4, 2] on cuda:0</c>.</summary>
    public override string ToString() => $"{Dtype}{TensorText.List(Shape)} on {Device}";

    internal TensorException NotContiguous() => new(
        TensorErrorKind.NotContiguous,
        $"expected C-contiguous elements, got {this} with strides {TensorText.List(Strides)}");

    private static void CheckNdim(int ndim)
    {
        if (ndim < 0)
        {
            throw Malformed($"expected no negative ndim, got {TensorText.Number(ndim)}");
        }

        if (ndim > MaxNdim)
        {
            throw new TensorException(TensorErrorKind.TooLarge, $"expected at most {MaxNdim} axes, got {ndim}");
        }
    }

    private static bool HasNegative(ReadOnlySpan<long> extents)
    {
        long bits = 0;
        foreach (long extent in extents)
        {
            bits |= extent;
        }

        return bits < 0;
    }

    private static ImmutableArray<long> CopyShape(IReadOnlyList<long> shape)
    {
        Guard.NotNull(shape, nameof(shape));
        CheckNdim(shape.Count);
        return shape.ToImmutableArray();
    }

    private static unsafe uint HashOf(DLTensor* tensor)
    {
        uint hash = (uint)tensor->Dtype.Code + tensor->Dtype.Bits;
        for (int axis = 0; axis < tensor->Ndim; axis++)
        {
            hash = unchecked((hash + (uint)tensor->Shape[axis]) * 0x9E3779B9);
        }

        // A product's low bits would be the same for all extents that are multiples of 64.
        return hash >> 24;
    }

    /// <summary>Whether checking the description would give exactly this, even in strides that lead nowhere.</summary>
    private unsafe bool Describes(DLTensor* tensor, bool padded)
    {
        bool isSame = tensor->Ndim == Ndim && tensor->Dtype == Dtype && tensor->Device == Device && padded == IsPadded;
        long compact = 1;
        for (int axis = Ndim - 1; isSame && axis >= 0; axis--)
        {
            long stride = tensor->Strides is null ? compact : tensor->Strides[axis];
            isSame = tensor->Shape[axis] == Shape[axis] && stride == Strides[axis];
            compact *= Math.Max(Shape[axis], 1);
        }

        return isSame;
    }

    private static TensorException Malformed(string message) => new(TensorErrorKind.Malformed, message);

    private ArgumentOutOfRangeException NoSuchElement(ReadOnlySpan<long> indices) =>
        new(nameof(indices), $"{this} has no element at {TensorText.List(indices.ToArray())}");

    private long BytesOf(long elements) =>
        checked(Pitch % 8 == 0 ? elements * (Pitch / 8) : (long)((((Int128)elements * Pitch) + 7) / 8));

    private bool IsStepped(int axis) => Shape[axis] > 1 && ElementCount != 0;

    private (long Below, long Reached) MeasureReach()
    {
        long below = 0;
        long above = 1;
        checked
        {
            for (int axis = 0; axis < Ndim; axis++)
            {
                long reach = (Shape[axis] - 1) * Strides[axis];
                below -= Math.Min(reach, 0);
                above += Math.Max(reach, 0);
            }

            return (BytesOf(below), BytesOf(below) + BytesOf(above));
        }
    }

    private bool IsCompact(int fastestAxis, int direction)
    {
        long expected = 1;
        for (int axis = fastestAxis; axis >= 0 && axis < Ndim; axis += direction)
        {
            if (IsStepped(axis) && Strides[axis] != expected)
            {
                return false;
            }

            expected *= Shape[axis];
        }

        return true;
    }
}
