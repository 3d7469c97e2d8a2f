#nullable enable

using System;
using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>What any tensor argument holds: nothing, a tensor, or flat elements in C order.</summary>
internal readonly unsafe ref struct TensorSource
{
    /// <summary>Lets a <c>fixed</c> statement pin managed elements, or a tensor's shape.</summary>
    public readonly ref readonly byte First;

    // Small structs are written as one number each. Native code would stall on reading what was written in parts.
    private static readonly ulong Cpu = Unsafe.BitCast<DLDevice, ulong>(DLDevice.Cpu);
    private static readonly ulong Version = Unsafe.BitCast<DLPackVersion, ulong>(
        new DLPackVersion(DLPackConstants.MajorVersion, DLPackConstants.MinorVersion));

    // A tensor or a rectangular array, which knows its shape; or the manager of flat elements, if they have one.
    private readonly object? _object;
    private readonly ref readonly long _shape;

    // The span's length above the form. With at most four fields, the JIT compiler builds the struct in registers.
    private readonly long _lengthAndForm;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private TensorSource(Form form, object? source, ref byte first, int length, ref long shape)
    {
        First = ref first;
        _object = source;
        _shape = ref shape;
        _lengthAndForm = ((long)length << 32) | (long)form;
    }

    /// <summary><c>Shaped</c> has the number of axes added to it.</summary>
    private enum Form : uint
    {
        None,
        Tensor,
        Array,
        Vector,
        Shaped,
    }

    private Form Kind => unchecked((Form)_lengthAndForm);

    private int Length => (int)(_lengthAndForm >> 32);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static TensorSource OfTensor(Tensor? tensor) => tensor is null
        ? default
        : new(Form.Tensor, tensor, ref FirstOf(tensor.Extents), 0, ref Unsafe.NullRef<long>());

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static TensorSource OfArray(Array? array) => array is null
        ? default
        : new(Form.Array, array, ref MemoryMarshal.GetArrayDataReference(array), 0, ref Unsafe.NullRef<long>());

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static TensorSource OfSpan<T>(ReadOnlySpan<T> span) =>
        new(Form.Vector, null, ref FirstOf(span), span.Length, ref Unsafe.NullRef<long>());

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static TensorSource OfSpan<T>(ReadOnlySpan<T> span, ReadOnlySpan<long> shape) => new(
        Form.Shaped + (uint)shape.Length, null, ref FirstOf(span), span.Length, ref MemoryMarshal.GetReference(shape));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static TensorSource OfMemory<T>(ReadOnlyMemory<T> memory) where T : unmanaged
    {
        ref byte first = ref FirstOf(memory, out MemoryManager<T>? manager);
        return new(Form.Vector, manager, ref first, memory.Length, ref Unsafe.NullRef<long>());
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static TensorSource OfMemory<T>(ReadOnlyMemory<T> memory, ReadOnlySpan<long> shape) where T : unmanaged
    {
        ref byte first = ref FirstOf(memory, out MemoryManager<T>? manager);
        Form form = Form.Shaped + (uint)shape.Length;
        return new(form, manager, ref first, memory.Length, ref MemoryMarshal.GetReference(shape));
    }

    /// <summary>Describes the argument to native code. Generated wrappers call it.</summary>
    /// <param name="pinned">What a <c>fixed</c> statement on the argument gave. The loan must end inside it.</param>
    /// <param name="storage">A local variable, which need not be initialized.</param>
    /// <param name="name">What messages call the argument.</param>
    /// <param name="dtype">The bits of the dtype of managed elements. A tensor has its own.</param>
    /// <param name="readOnly">Whether to forbid writing, even if the source allows it.</param>
    /// <exception cref="TensorException">A span does not have the elements of its shape.</exception>
    /// <exception cref="ObjectDisposedException">The tensor or the view has been disposed of.</exception>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public NativeLoan Lend(byte* pinned, NativeStorage* storage, string name, uint dtype, bool readOnly)
    {
        DLManagedTensorVersioned* managed = &storage->Managed;
        *(ulong*)&managed->Version = Version;
        managed->ManagerCtx = null;
        managed->Deleter = null;
        managed->Flags = readOnly ? DLPackConstants.FlagBitmaskReadOnly : 0;
        managed->DlTensor.Data = pinned;
        *(ulong*)&managed->DlTensor.Device = Cpu;
        *(uint*)&managed->DlTensor.Dtype = dtype;
        managed->DlTensor.Shape = (long*)&storage->Shape;
        managed->DlTensor.Strides = null;
        managed->DlTensor.ByteOffset = 0;

        TensorHold? hold = null;
        Form form = Kind;
        if (form >= Form.Shaped)
        {
            WriteShape(storage, (int)(form - Form.Shaped), name);
            hold = HoldFlatElements(pinned);
        }
        else if (form == Form.Array)
        {
            WriteArrayShape(storage);
        }
        else if (form == Form.Vector)
        {
            managed->DlTensor.Ndim = 1;
            *(long*)&storage->Shape = Length;
            hold = HoldFlatElements(pinned);
        }
        else if (form == Form.Tensor)
        {
            hold = Unsafe.As<Tensor>(_object!).Lend(storage, (long*)pinned);
        }
        else
        {
            managed = null;
        }

        return new NativeLoan(managed, hold);
    }

    private static ref byte FirstOf<T>(ReadOnlySpan<T> span) =>
        ref Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(span));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ref byte FirstOf<T>(ReadOnlyMemory<T> memory, out MemoryManager<T>? manager) where T : unmanaged
    {
        // Taking a view's span would keep a forgotten view from being collected.
        if (MemoryMarshal.TryGetMemoryManager(memory, out manager, out int start, out _)
            && manager is TensorMemory<T> viewed)
        {
            return ref Unsafe.As<T, byte>(ref viewed.At(start));
        }

        return ref FirstOf(memory.Span);
    }

    private static TensorOwner Pin(object manager)
    {
        if (manager is ITensorMemory viewed)
        {
            return viewed.Acquire();
        }

        MemoryHandle pin = default;
        try
        {
            pin = ((IPinnable)manager).Pin(0);
        }
        catch (NotSupportedException)
        {
            // Such a manager offers only its span, which the caller's `fixed` statement has pinned.
        }

        return new TensorOwner(() =>
        {
            pin.Dispose();
            GC.KeepAlive(manager);
        });
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private TensorHold? HoldFlatElements(byte* pinned) => _object is not null && Length != 0 ? Pin(_object)
        : SpanGuard.IsNeeded ? SpanGuard.Begin((nuint)pinned)
        : null;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void WriteArrayShape(NativeStorage* storage)
    {
        var array = Unsafe.As<Array>(_object!);
        int rank = storage->Managed.DlTensor.Ndim = array.Rank;
        for (int axis = 0; axis < rank; axis++)
        {
            ((long*)&storage->Shape)[axis] = array.GetLength(axis);
        }
    }

    /// <summary>Checks what it has copied, because the caller's shape may change.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void WriteShape(NativeStorage* storage, int rank, string name)
    {
        storage->Managed.DlTensor.Ndim = rank;
        long count = 1;
        long bits = -1;
        if (rank <= TensorMetadata.NdimLimit)
        {
            bits = 0;
            for (int axis = 0; axis < rank; axis++)
            {
                long extent = ((long*)&storage->Shape)[axis] = Unsafe.Add(ref Unsafe.AsRef(in _shape), axis);
                count = unchecked(count * extent);
                bits |= extent | count;
            }
        }

        // No product of two 31-bit numbers overflows.
        if (count != Length || bits >>> 31 != 0)
        {
            CheckShape(&storage->Managed.DlTensor, name);
        }
    }

    /// <summary>The check of any shape, which also words the error.</summary>
    private void CheckShape(DLTensor* tensor, string name)
    {
        try
        {
            var metadata = TensorMetadata.FromRaw(tensor);
            if (metadata.ElementCount != Length)
            {
                throw new TensorException(
                    TensorErrorKind.OutOfBounds,
                    $"expected {metadata.ElementCount} elements for {metadata}, got {Length}");
            }
        }
        catch (TensorException error)
        {
            throw error.InArgument(name);
        }
    }
}
