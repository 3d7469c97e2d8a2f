#nullable enable

using System;
using System.Runtime.InteropServices;

namespace DLPack;

public sealed unsafe partial class Tensor
{
    /// <summary>Lets a loan pin the shape instead of copying it.</summary>
    internal ReadOnlySpan<long> Extents => _metadata.Shape.AsSpan();

    private ulong Flags => (_access == Access.Writable ? 0 : DLPackConstants.FlagBitmaskReadOnly)
        | (_metadata.IsPadded ? DLPackConstants.FlagBitmaskIsSubbyteTypePadded : 0);

    /// <summary>Takes over a producer's tensor. Its deleter runs once, at once if the tensor is refused.</summary>
    /// <exception cref="TensorException">It has another major version, or is malformed.</exception>
    public static Tensor FromRaw(DLManagedTensorVersioned* managed) => FromRaw(managed, writable: true);

    /// <summary>Takes over a tensor in the legacy form. Its deleter runs once, at once if it is refused.</summary>
    /// <param name="managed">The tensor.</param>
    /// <param name="writable">Whether the producer allows writing, which this form cannot say.</param>
    /// <exception cref="TensorException">It is malformed.</exception>
    public static Tensor FromLegacyRaw(DLManagedTensor* managed, bool writable = false)
    {
        Guard.NotNull(managed, nameof(managed));
        TensorExports.Claim(managed);
        return Owning(
            () => CallDeleter(managed->Deleter, managed),
            owner => Import(&managed->DlTensor, 0, writable ? Access.Writable : Access.Unknown, owner));
    }

    /// <summary>
    /// Shares the tensor with a consumer, which must call the deleter once, from any thread. This object stays
    /// usable, and still needs disposing of.
    /// </summary>
    /// <remarks>
    /// Each struct is for one consumer: importing it while an earlier import is in use throws
    /// <see cref="InvalidOperationException"/>, and after that it is freed memory. At process exit its deleter becomes
    /// C's <c>free</c>, so that a native destructor can still call it, and the tensor's release does not run.
    /// </remarks>
    /// <exception cref="TensorException">It shares a buffer whose address does not suit the dtype.</exception>
    public DLManagedTensorVersioned* ToRaw()
    {
        ulong flags = Live.Flags;
        var managed = Allocate<DLManagedTensorVersioned>(out DLTensor description);
        managed->Version = new DLPackVersion(DLPackConstants.MajorVersion, DLPackConstants.MinorVersion);
        managed->Flags = flags;
        managed->DlTensor = description;
        HandOver(managed, isLegacy: false);
        return managed;
    }

    /// <summary>Like <see cref="ToRaw"/>, in the legacy form. A tensor that came in that form always passes.</summary>
    /// <exception cref="TensorException">The tensor is read-only or padded, which this form cannot say.</exception>
    public DLManagedTensor* ToLegacyRaw()
    {
        if (Live._access == Access.ReadOnly || _metadata.IsPadded)
        {
            (TensorErrorKind kind, string flag) =
                _metadata.IsPadded ? (TensorErrorKind.Unsupported, "padded") : (TensorErrorKind.ReadOnly, "read-only");
            throw new TensorException(
                kind, $"{_metadata} is {flag}, which the legacy form cannot say: use {nameof(ToRaw)}");
        }

        return ToRawWithoutFlags();
    }

    /// <summary>Lends the tensor as a <c>DLTensor*</c>, to a function that may write to it.</summary>
    /// <exception cref="TensorException">It is read-only, or <see cref="LendReadOnly"/> would refuse it.</exception>
    public TensorLoan Lend() => IsReadOnly
        ? throw new TensorException(
            TensorErrorKind.ReadOnly,
            $"expected a writable tensor, got read-only {_metadata}: use {nameof(LendReadOnly)}")
        : LendReadOnly();

    /// <summary>Lends the tensor as a <c>DLTensor*</c>. The caller vouches that the function only reads it.</summary>
    /// <exception cref="TensorException">It is padded, or its buffer's address does not suit the dtype.</exception>
    public TensorLoan LendReadOnly()
    {
        if (Metadata.IsPadded)
        {
            throw new TensorException(
                TensorErrorKind.Unsupported, $"{_metadata} is padded, which a struct without flags cannot say");
        }

        var tensor = AllocateHeld<DLTensor>(out DLTensor description, out TensorOwner owner);
        *tensor = description;
        return new TensorLoan(tensor, owner);
    }

    /// <summary>Lends a struct without a deleter, which stays valid along with the elements.</summary>
    internal NativeHold LendToKeep(NativeTraits traits)
    {
        DLTensor description;
        TensorOwner owner;
        if (traits.HasFlag(NativeTraits.Legacy))
        {
            var legacy = AllocateHeld<DLManagedTensor>(out description, out owner);
            legacy->DlTensor = description;
            return new NativeHold(legacy, OwnerOfBlock(legacy, owner));
        }

        var managed = AllocateHeld<DLManagedTensorVersioned>(out description, out owner);
        managed->Version = new DLPackVersion(DLPackConstants.MajorVersion, DLPackConstants.MinorVersion);
        managed->Flags = Flags | (traits.HasFlag(NativeTraits.Writable) ? 0 : DLPackConstants.FlagBitmaskReadOnly);
        managed->DlTensor = description;
        void* pointer = traits.HasFlag(NativeTraits.Versioned) ? managed : &managed->DlTensor;
        return new NativeHold(pointer, OwnerOfBlock(managed, owner));
    }

    /// <summary>Unless it is <paramref name="writable"/>, the tensor is read-only whatever its flags say.</summary>
    internal static Tensor FromRaw(DLManagedTensorVersioned* managed, bool writable)
    {
        Guard.NotNull(managed, nameof(managed));
        TensorExports.Claim(managed);
        // Each tensor result comes this way, so it does without the delegates that Owning takes.
        var owner = new VersionedOwner(managed);
        Tensor tensor;
        try
        {
            CheckVersion(managed->Version);
            bool readOnly = !writable || (managed->Flags & DLPackConstants.FlagBitmaskReadOnly) != 0;
            tensor = Import(&managed->DlTensor, managed->Flags, readOnly ? Access.ReadOnly : Access.Writable, owner);
        }
        catch
        {
            owner.Release();
            throw;
        }

        MemoryWatch.Made(owner, tensor._metadata.BytesReached);
        return tensor;
    }

    internal static void CheckVersion(DLPackVersion version)
    {
        if (version.Major != DLPackConstants.MajorVersion)
        {
            throw new TensorException(
                TensorErrorKind.Version,
                $"expected major version {DLPackConstants.MajorVersion}, got {version.Major}.{version.Minor}");
        }
    }

    /// <summary>The legacy form, for a caller that has dealt with the flags.</summary>
    internal DLManagedTensor* ToRawWithoutFlags()
    {
        var managed = Allocate<DLManagedTensor>(out DLTensor description);
        managed->DlTensor = description;
        HandOver(managed, isLegacy: true);
        return managed;
    }

    private static void CallDeleter(void* deleter, void* managed)
    {
        if (deleter is not null)
        {
            ((delegate* unmanaged[Cdecl]<void*, void>)deleter)(managed);
        }
    }

    /// <summary>Fills in a loan, given the pinned <see cref="Extents"/>. C order leaves its strides null.</summary>
    internal TensorOwner Lend(NativeStorage* storage, long* extents)
    {
        TensorMetadata metadata = _metadata;
        DLTensor* tensor = &storage->Managed.DlTensor;
        storage->Managed.Flags |= Flags;
        tensor->Data = _data;
        tensor->Device = metadata.Device;
        tensor->Ndim = metadata.Ndim;
        tensor->Dtype = metadata.Dtype;
        tensor->Shape = extents;
        tensor->ByteOffset = _byteOffset;
        if (!metadata.IsCContiguous)
        {
            tensor->Strides = (long*)&storage->Strides;
            metadata.Strides.CopyTo(new Span<long>(tensor->Strides, metadata.Ndim));
        }

        return Acquire();
    }

    /// <summary>Fills in a struct with no deleter. <paramref name="axes"/> gets the shape and strides.</summary>
    internal TensorOwner Lend(DLManagedTensorVersioned* managed, long* axes, bool readOnly)
    {
        *managed = new DLManagedTensorVersioned
        {
            Version = new DLPackVersion(DLPackConstants.MajorVersion, DLPackConstants.MinorVersion),
            Flags = Flags | (readOnly ? DLPackConstants.FlagBitmaskReadOnly : 0),
            DlTensor = Describe(axes),
        };
        return Acquire();
    }

    /// <summary>Takes over a block from <see cref="AllocateHeld"/>, and its use of the elements.</summary>
    private static TensorOwner OwnerOfBlock(void* block, TensorOwner elements) => new(() =>
    {
        NativeMemory.Free(block);
        elements.Release();
    });

    private static Tensor Import(DLTensor* tensor, ulong flags, Access access, TensorOwner owner) =>
        new(TensorMetadata.FromRaw(tensor, flags), tensor->Data, tensor->ByteOffset, access, owner);

    /// <summary>One zeroed block for the struct, with the shape and strides behind it.</summary>
    private T* Allocate<T>(out DLTensor description) where T : unmanaged
    {
        if (NeedsAlignment)
        {
            // Most consumers load elements without checking their address.
            CheckAligned(_data, _metadata.Dtype.Alignment);
        }

        int ndim = _metadata.Ndim;
        int headerWords = (sizeof(T) + sizeof(long) - 1) / sizeof(long);
        long* block = (long*)NativeMemory.AllocZeroed((nuint)(headerWords + (2 * ndim)), sizeof(long));
        description = Describe(block + headerWords);
        return (T*)block;
    }

    /// <summary>Copies the shape and then the strides to <paramref name="axes"/>, and points to them there.</summary>
    private DLTensor Describe(long* axes)
    {
        int ndim = _metadata.Ndim;
        _metadata.Shape.CopyTo(new Span<long>(axes, ndim));
        _metadata.Strides.CopyTo(new Span<long>(axes + ndim, ndim));
        return new DLTensor
        {
            Data = _data,
            Device = _metadata.Device,
            Ndim = ndim,
            Dtype = _metadata.Dtype,
            Shape = axes,
            Strides = axes + ndim,
            ByteOffset = _byteOffset,
        };
    }

    /// <summary>Like <see cref="Allocate"/>, and adds a user of the elements.</summary>
    private T* AllocateHeld<T>(out DLTensor description, out TensorOwner owner) where T : unmanaged
    {
        owner = Acquire();
        try
        {
            return Allocate<T>(out description);
        }
        catch
        {
            owner.Release();
            throw;
        }
    }

    private void HandOver(void* block, bool isLegacy)
    {
        TensorOwner? owner = null;
        try
        {
            owner = Acquire();
            TensorExports.Register(block, isLegacy, owner);
        }
        catch
        {
            owner?.Release();
            NativeMemory.Free(block);
            throw;
        }
    }

    private sealed class VersionedOwner(DLManagedTensorVersioned* managed) : TensorOwner(null)
    {
        protected override void Free() => CallDeleter(managed->Deleter, managed);
    }
}
