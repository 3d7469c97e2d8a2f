#nullable enable

using System;
#if !NETSTANDARD
using System.Collections.Immutable;
#endif
using System.Threading;

namespace DLPack;

/// <summary>
/// An owned tensor. Its memory is released once, when it and all its views and exports are done with. Any thread
/// may use it or dispose of it.
/// </summary>
/// <remarks>
/// The release runs on the thread that lets go last. An exception from it is written to standard error and goes no
/// further. Reading the elements needs memory that the CPU can read, and does not wait for work queued on a device.
/// </remarks>
public sealed unsafe partial class Tensor : TensorAxes, IDisposable
{
    private readonly TensorMetadata _metadata;
    private readonly byte* _data;
    private readonly ulong _byteOffset;
    private readonly Access _access;
    private TensorOwner? _owner;

    private Tensor(TensorMetadata metadata, void* data, ulong byteOffset, Access access, TensorOwner owner)
    {
        _metadata = metadata;
        _data = (byte*)data;
        _access = access;
        if (metadata.ElementCount != 0)
        {
            if (data is null)
            {
                throw NullData(metadata);
            }

            if (byteOffset > long.MaxValue || metadata.BytesReached > Portable.MaxOffset - (long)byteOffset)
            {
                throw OffsetOverflows(metadata, byteOffset);
            }

            _byteOffset = metadata.Device.DeviceType.IsAddressable() ? 0 : byteOffset;
            _data += byteOffset - _byteOffset;
        }

        // Last, so that the finalizer of a refused tensor has nothing to release.
        _owner = owner;
    }

    /// <summary>Lets go of the memory if nobody disposed of the tensor.</summary>
    ~Tensor()
    {
        MemoryWatch.Forgotten();
        Dispose();
    }

    private enum Access
    {
        Writable,
        ReadOnly,

        /// <summary>The legacy form does not say. Such a tensor is not written, but may leave that way.</summary>
        Unknown,
    }

    /// <summary>Everything about the elements but their place.</summary>
    public TensorMetadata Metadata => Live._metadata;

    /// <inheritdoc cref="TensorMetadata.Dtype"/>
    public DLDataType Dtype => Metadata.Dtype;

    /// <inheritdoc cref="TensorMetadata.Device"/>
    public DLDevice Device => Metadata.Device;

#if !NETSTANDARD
    /// <inheritdoc cref="TensorAxes.Shape"/>
    public new ImmutableArray<long> Shape => Metadata.Shape;

    /// <inheritdoc cref="TensorAxes.Strides"/>
    public new ImmutableArray<long> Strides => Metadata.Strides;
#endif

    /// <summary>Whether writing is refused.</summary>
    public bool IsReadOnly => Live._access != Access.Writable;

    /// <summary>
    /// The address of the element whose indices are all 0, or a handle on devices that have no addresses. The
    /// pointer does not keep the tensor alive: a <c>using</c> statement around its use does.
    /// </summary>
    public void* Data => Live._data;

    /// <summary>The distance from <see cref="Data"/> to that element: 0 unless it is a handle.</summary>
    public ulong ByteOffset => Live._byteOffset;

    /// <summary>Whether an export checks the address. Native memory goes on as it came.</summary>
    private bool NeedsAlignment { get; set; }

    private protected override TensorMetadata Described => Metadata;

    private Tensor Live => Volatile.Read(ref _owner) is null ? throw new ObjectDisposedException(nameof(Tensor)) : this;

    /// <summary>Ends the use of this object. Views and exports that were made from it stay valid.</summary>
    public void Dispose()
    {
        Interlocked.Exchange(ref _owner, null)?.Release();
        GC.SuppressFinalize(this);
    }

    /// <inheritdoc cref="TensorMetadata.ToString"/>
    public override string ToString() => Volatile.Read(ref _owner) is null ? $"{_metadata} (disposed)" : $"{_metadata}";

    /// <summary>Makes a tensor whose memory <paramref name="release"/> releases: at once, if that fails.</summary>
    private static Tensor Owning(Action? release, Func<TensorOwner, Tensor> make, bool isManaged = false)
    {
        var owner = new TensorOwner(release) { IsManaged = isManaged };
        Tensor tensor;
        try
        {
            tensor = make(owner);
        }
        catch
        {
            owner.Release();
            throw;
        }

        if (!isManaged)
        {
            MemoryWatch.Made(owner, tensor._metadata.BytesReached);
        }

        return tensor;
    }

    private static TensorException NullData(TensorMetadata metadata) =>
        new(TensorErrorKind.Malformed, $"expected data for {metadata}, got null data");

    private static TensorException OffsetOverflows(TensorMetadata metadata, ulong byteOffset) =>
        new(TensorErrorKind.TooLarge, $"{metadata} at byte offset {byteOffset} overflows an address");

    /// <summary>Keeps the memory valid until the result is released, whatever other threads do.</summary>
    internal TensorOwner Acquire()
    {
        TensorOwner? owner = Volatile.Read(ref _owner);
        Guard.NotDisposed(owner is null || !owner.TryAcquire(), this);
        GC.KeepAlive(this);
        return owner;
    }
}
