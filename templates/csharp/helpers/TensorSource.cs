#nullable enable

using System;
using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>What any tensor argument holds: nothing, a tensor, or flat elements in C order.</summary>
internal readonly unsafe ref struct TensorSource
{
    // Small structs are written as one number each. Native code would stall on reading what was written in parts.
    private static readonly ulong Cpu = Unsafe.BitCast<DLDevice, ulong>(DLDevice.Cpu);
    private static readonly ulong Version = Unsafe.BitCast<DLPackVersion, ulong>(
        new DLPackVersion(DLPackConstants.MajorVersion, DLPackConstants.MinorVersion));

    // A tensor or an array, which knows its shape; the layout of a span's structs; or the manager of flat elements.
    private readonly object? _object;
#if NETSTANDARD
    // A span of one item stands in for a ref field.
    private readonly Span<byte> _first;
    private readonly Span<long> _shape;
#else
    private readonly ref byte _first;
    private readonly ref long _shape;
#endif

    // The span's length above the form. With at most four fields, the JIT compiler builds the struct in registers.
    private readonly long _lengthAndForm;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private TensorSource(Form form, object? source, ref byte first, int length, ref long shape)
    {
#if NETSTANDARD
        _first = MemoryMarshal.CreateSpan(ref first, 1);
        _shape = MemoryMarshal.CreateSpan(ref shape, 1);
#else
        _first = ref first;
        _shape = ref shape;
#endif
        _object = source;
        _lengthAndForm = ((long)length << 32) | (long)form;
    }

    /// <summary><c>Shaped</c> has the number of axes added to it.</summary>
    private enum Form : uint
    {
        None,
        Tensor,
        Array,
        Vector,
        AnyArray,
        AnySpan,
        Shaped,
    }

#if NETSTANDARD
    /// <summary>Lets a <c>fixed</c> statement pin managed elements, or a tensor's shape.</summary>
    public ref readonly byte First => ref MemoryMarshal.GetReference(_first);

    private ref long FirstExtent => ref MemoryMarshal.GetReference(_shape);
#else
    /// <summary>Lets a <c>fixed</c> statement pin managed elements, or a tensor's shape.</summary>
    public ref readonly byte First => ref _first;

    private ref long FirstExtent => ref _shape;
#endif

    private Form Kind => unchecked((Form)_lengthAndForm);

    private int Length => (int)(_lengthAndForm >> 32);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static TensorSource OfTensor(Tensor? tensor) => tensor is null
        ? default
        : new(Form.Tensor, tensor, ref FirstOf(tensor.Extents), 0, ref Unsafe.NullRef<long>());

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static TensorSource OfArray(Array? array) => array is null
        ? default
        : new(Form.Array, array, ref Portable.FirstByteOf(array), 0, ref Unsafe.NullRef<long>());

    /// <summary>An array of numbers or plain structs, whose dtype is its own and not the parameter's.</summary>
    public static TensorSource OfAnyArray(Array? array)
    {
        if (array is null)
        {
            return default;
        }

        // Mono refuses to pin some of the arrays that this refuses.
        _ = ElementLayout.Of(array);
        return new(Form.AnyArray, array, ref Portable.FirstByteOf(array), 0, ref Unsafe.NullRef<long>());
    }

    /// <summary>The same for a span.</summary>
    public static TensorSource OfAnySpan<T>(ReadOnlySpan<T> span, ElementLayout layout) where T : unmanaged =>
        new(Form.AnySpan, layout, ref FirstOf(span), span.Length, ref Unsafe.NullRef<long>());

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static TensorSource OfSpan<T>(ReadOnlySpan<T> span) where T : unmanaged =>
        new(Form.Vector, null, ref FirstOf(span), span.Length, ref Unsafe.NullRef<long>());

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static TensorSource OfSpan<T>(ReadOnlySpan<T> span, ReadOnlySpan<long> shape) where T : unmanaged => new(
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
            WriteArrayShape(storage, Unsafe.As<Array>(_object!));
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
        else if (form == Form.None)
        {
            managed = null;
        }
        else
        {
            hold = LendAny(_object!, Length, storage);
        }

        return new NativeLoan(managed, hold);
    }

    private static ref byte FirstOf<T>(ReadOnlySpan<T> span) where T : unmanaged =>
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

    /// <summary>Writes the dtype and the shape of an array, or of a span that has this layout and length.</summary>
    private static TensorHold? LendAny(object source, int length, NativeStorage* storage)
    {
        DLTensor* tensor = &storage->Managed.DlTensor;
        var array = source as Array;
        if (array is null)
        {
            tensor->Ndim = 1;
            tensor->Shape[0] = length;
        }
        else
        {
            WriteArrayShape(storage, array);
        }

        ElementLayout layout = array is null ? (ElementLayout)source : ElementLayout.Of(array);
        tensor->Dtype = layout.Dtype;
        if (layout.IsStruct)
        {
            tensor->Shape[tensor->Ndim++] = layout.Fields;
        }

        return array is null && SpanGuard.IsNeeded ? SpanGuard.Begin((nuint)tensor->Data) : null;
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
    private static void WriteArrayShape(NativeStorage* storage, Array array)
    {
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
                long extent = ((long*)&storage->Shape)[axis] = Unsafe.Add(ref FirstExtent, axis);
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
