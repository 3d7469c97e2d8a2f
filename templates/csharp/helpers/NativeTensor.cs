#nullable enable

using System;
using System.ComponentModel;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>How a plain C function takes or gives a tensor. Generated wrappers use it.</summary>
[Flags]
[EditorBrowsable(EditorBrowsableState.Never)]
public enum NativeTraits
{
    /// <summary>It is a <see cref="DLTensor"/>.</summary>
    Borrowed = 1,

    /// <summary>It is a <see cref="DLManagedTensor"/>.</summary>
    Legacy = 2,

    /// <summary>It is a <see cref="DLManagedTensorVersioned"/>.</summary>
    Versioned = 4,

    /// <summary>The side that receives it may write to it.</summary>
    Writable = 8,

    /// <summary>Its elements lie side by side in C order.</summary>
    Contiguous = 16,

    /// <summary>It may be absent.</summary>
    Optional = 32,
}

/// <summary>
/// A tensor parameter or result of a plain C function, with the checks that its interface file asks for. Generated
/// wrappers use it.
/// </summary>
/// <param name="name">What messages call the argument, or null for a result.</param>
/// <param name="expected">The dtype, shape and device in words, for messages.</param>
/// <param name="dtype">A name, or null for any.</param>
/// <param name="shape">With -1 for any extent, or null for any shape.</param>
/// <param name="device">The name of a type of device, or null for any.</param>
/// <param name="alignment">What the address of an argument's first element is a multiple of.</param>
/// <param name="traits">Which struct it is, and what else is required of it.</param>
[EditorBrowsable(EditorBrowsableState.Never)]
public sealed unsafe class NativeTensor(
    string? name, string expected, string? dtype, long[]? shape, string? device, uint alignment, NativeTraits traits)
{
    // Where an array without elements points, since C functions often refuse null.
    private static readonly nint NoElements = unchecked((nint)NativeMemory.AllocZeroed(1, sizeof(long)));

    private readonly DLDataType? _dtype = dtype is null ? null : DLDataType.Parse(dtype);
    private readonly DLDeviceType? _device = device is null ? null : DLDevice.Parse(device).DeviceType;

    private string? Name => name;

    /// <summary>Checks a loan, and gives the pointer that the function takes. It allocates nothing.</summary>
    public void* Lend(in NativeLoan loan)
    {
        DLManagedTensorVersioned* managed = loan.Managed;
        if (managed is null)
        {
            CheckOptional();
            return null;
        }

        Check(managed);
        var storage = (NativeStorage*)managed;
        DLTensor* tensor = &managed->DlTensor;
        if (tensor->Strides is null)
        {
            // Since DLPack 1.2, a consumer may count on strides.
            tensor->Strides = (long*)&storage->Strides;
            long stride = 1;
            for (int axis = tensor->Ndim - 1; axis >= 0; axis--)
            {
                tensor->Strides[axis] = stride;
                stride = unchecked(stride * Math.Max(tensor->Shape[axis], 1));
            }
        }

        if (Has(NativeTraits.Legacy))
        {
            storage->Legacy = new DLManagedTensor { DlTensor = *tensor };
            return &storage->Legacy;
        }

        return Has(NativeTraits.Versioned) ? managed : tensor;
    }

    /// <summary>The address of the first element of a lent <see cref="DLTensor"/>. It is null only for null.</summary>
    public static void* ElementsOf(void* tensor)
    {
        var lent = (DLTensor*)tensor;
        return lent is null ? null
            : lent->Data is null ? unchecked((void*)NoElements)
            : (byte*)lent->Data + lent->ByteOffset;
    }

    /// <summary>Checks a tensor, and exports it for the function to keep.</summary>
    public NativeTransfer Export(Tensor? tensor)
    {
        Check(tensor);
        return new NativeTransfer(tensor, name!, Has(NativeTraits.Legacy));
    }

    /// <summary>Checks a tensor, and lends it to an object that will point to it after the call.</summary>
    public NativeHold Hold(Tensor? tensor)
    {
        Check(tensor);
        try
        {
            return tensor is null ? default : tensor.LendToKeep(traits);
        }
        catch (TensorException error)
        {
            throw error.InArgument(name!);
        }
    }

    /// <summary>Throws if two arguments, as the function takes them, may share memory.</summary>
    public void CheckDisjoint(void* argument, NativeTensor earlier, void* earlierArgument)
    {
        if (argument is not null
            && earlierArgument is not null
            && RegionOf(argument).Overlaps(earlier.RegionOf(earlierArgument)))
        {
            throw Refusal(
                TensorErrorKind.Overlap,
                $"may share memory with `{earlier.Name}`, and the function can change one of them");
        }
    }

    /// <summary>Takes over a result that has no contract: any versioned tensor.</summary>
    public static Tensor TakeAny(void* result)
    {
        NativeRequired.Result(result);
        try
        {
            return Tensor.FromRaw((DLManagedTensorVersioned*)result);
        }
        catch (TensorException error)
        {
            throw error.InResult();
        }
    }

    /// <summary>Takes over a result and checks it. One that is refused is released.</summary>
    public Tensor Take(void* result)
    {
        NativeRequired.Result(result);
        Tensor? tensor = null;
        try
        {
            tensor = Has(NativeTraits.Legacy)
                ? Tensor.FromLegacyRaw((DLManagedTensor*)result, Has(NativeTraits.Writable))
                : Tensor.FromRaw((DLManagedTensorVersioned*)result, Has(NativeTraits.Writable));
            Check(tensor);
            return tensor;
        }
        catch (TensorException error)
        {
            tensor?.Dispose();
            throw error.InResult();
        }
    }

    /// <summary>Makes the struct that the function fills in.</summary>
    public NativeRoom Reserve() => new(
        Has(NativeTraits.Versioned) ? sizeof(DLManagedTensorVersioned)
            : Has(NativeTraits.Legacy) ? sizeof(DLManagedTensor)
            : sizeof(DLTensor),
        [1]);

    /// <summary>Takes over a struct that has been filled in, which then lasts until its deleter has run.</summary>
    public Tensor TakeFilled(NativeRoom filled)
    {
        Tensor tensor = Take(filled.Address);
        filled.KeepFor(tensor);
        return tensor;
    }

    /// <summary>Checks and copies a result that the library keeps.</summary>
    public Tensor Copy(void* result)
    {
        NativeRequired.Result(result);
        try
        {
            if (!Has(NativeTraits.Versioned))
            {
                return Tensor.CopyFromRaw(WithoutFlags(result), 0, Check);
            }

            var managed = (DLManagedTensorVersioned*)result;
            Tensor.CheckVersion(managed->Version);
            return Tensor.CopyFromRaw(&managed->DlTensor, managed->Flags, Check);
        }
        catch (TensorException error)
        {
            throw error.InResult();
        }
    }

    private void Check(Tensor? tensor)
    {
        if (tensor is null)
        {
            CheckOptional();
            return;
        }

        TensorArgument argument = tensor;
        fixed (byte* pinned = argument)
        {
            NativeStorage storage;
            using NativeLoan loan = argument.Lend(pinned, &storage, "");
            Check(loan.Managed);
        }
    }

    private bool Has(NativeTraits trait) => (traits & trait) != 0;

    private TensorRegion RegionOf(void* argument)
    {
        if (Has(NativeTraits.Versioned))
        {
            var managed = (DLManagedTensorVersioned*)argument;
            return new TensorRegion(&managed->DlTensor, managed->Flags);
        }

        return new TensorRegion(WithoutFlags(argument), 0);
    }

    private DLTensor* WithoutFlags(void* pointer) =>
        Has(NativeTraits.Legacy) ? &((DLManagedTensor*)pointer)->DlTensor : (DLTensor*)pointer;

    private void CheckOptional()
    {
        if (!Has(NativeTraits.Optional))
        {
            throw Refusal(TensorErrorKind.Malformed, $"expected {expected}, got null");
        }
    }

    /// <summary>A loan has null strides exactly if it is C-contiguous.</summary>
    private void Check(DLManagedTensorVersioned* loan)
    {
        DLTensor* tensor = &loan->DlTensor;
        var extents = new ReadOnlySpan<long>(tensor->Shape, tensor->Ndim);
        if ((_dtype ?? tensor->Dtype) != tensor->Dtype || !Fits(extents))
        {
            throw Refusal(TensorErrorKind.Mismatch, $"expected {expected}, got {Describe(loan)}");
        }

        if ((_device ?? tensor->Device.DeviceType) != tensor->Device.DeviceType)
        {
            throw Refusal(TensorErrorKind.WrongDevice, $"expected {expected}, got {Describe(loan)}");
        }

        if (Has(NativeTraits.Contiguous) && tensor->Strides is not null)
        {
            TensorMetadata found = Describe(loan);
            throw Refusal(
                TensorErrorKind.NotContiguous,
                $"expected {expected}, got {found} with strides {TensorText.List(found.Strides)}");
        }

        if (name is null)
        {
            return;
        }

        if (Has(NativeTraits.Writable) && (loan->Flags & DLPackConstants.FlagBitmaskReadOnly) != 0)
        {
            throw Refusal(TensorErrorKind.ReadOnly, $"expected a writable tensor, got read-only {Describe(loan)}");
        }

        if (Has(NativeTraits.Writable) && tensor->Strides is not null)
        {
            CheckDistinctElements(loan);
        }

        if (!Has(NativeTraits.Versioned) && (loan->Flags & DLPackConstants.FlagBitmaskIsSubbyteTypePadded) != 0)
        {
            throw Refusal(
                TensorErrorKind.Unsupported, $"{Describe(loan)} is padded, which a struct without flags cannot say");
        }

        ulong first = unchecked((ulong)tensor->Data + tensor->ByteOffset);
        if ((first & (alignment - 1)) != 0 && tensor->Device.DeviceType.IsCpuReadable() && extents.IndexOf(0) < 0)
        {
            throw Refusal(
                TensorErrorKind.Misaligned, $"expected {Describe(loan)} at a multiple of {alignment}, got 0x{first:x}");
        }
    }

    private void CheckDistinctElements(DLManagedTensorVersioned* loan)
    {
        if (new TensorRegion(&loan->DlTensor, loan->Flags).OverlapsItself())
        {
            TensorMetadata found = Describe(loan);
            throw Refusal(
                TensorErrorKind.Overlap,
                $"expected a writable tensor, got {found} with strides {TensorText.List(found.Strides)}, "
                + "which may reach an element twice");
        }
    }

    private bool Fits(ReadOnlySpan<long> extents)
    {
        bool fits = shape is null || shape.Length == extents.Length;
        for (int axis = 0; fits && axis < shape?.Length; axis++)
        {
            fits = shape[axis] == -1 || shape[axis] == extents[axis];
        }

        return fits;
    }

    private static TensorMetadata Describe(DLManagedTensorVersioned* loan) => TensorMetadata.FromRaw(&loan->DlTensor);

    private TensorException Refusal(TensorErrorKind kind, string message) =>
        name is null ? new(kind, message) : new TensorException(kind, message).InArgument(name);
}
