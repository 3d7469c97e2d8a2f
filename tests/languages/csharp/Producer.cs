using System.Collections.Concurrent;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using DLPack;

/// <summary>A foreign tensor. After its deleter, touching the struct, shape or data ends the process.</summary>
sealed unsafe class Producer
{
    static readonly ConcurrentDictionary<nint, Producer> ByAddress = new();
    readonly ConcurrentBag<(nint Address, long Size)> _blocks = [];
    int _deletions;

    public DLTensor Description;

    public int Deletions => Volatile.Read(ref _deletions);

    /// <summary>Of int32 values 0, 1, 2, ...</summary>
    public static Producer Counting(params long[] shape)
    {
        var producer = new Producer();
        long count = shape.Aggregate(1L, (product, extent) => product * extent);
        int* data = (int*)producer.Allocate(count * sizeof(int));
        for (int i = 0; i < count; i++)
        {
            data[i] = i;
        }

        producer.Description = new DLTensor
        {
            Data = data,
            Device = DLDevice.Cpu,
            Ndim = shape.Length,
            Dtype = DLDataType.Int32,
            Shape = producer.List(shape),
        };
        return producer;
    }

    public byte* Allocate(long size)
    {
        nint block = Probe.Allocate(size);
        _blocks.Add((block, size));
        return (byte*)block;
    }

    public long* List(long[]? numbers)
    {
        long* list = numbers is null ? null : (long*)Allocate(numbers.Length * sizeof(long));
        for (int i = 0; i < numbers?.Length; i++)
        {
            list[i] = numbers[i];
        }

        return list;
    }

    /// <summary>Only the part that every major version has, in front of a forbidden page.</summary>
    public DLManagedTensorVersioned* Prefix(uint major) =>
        Prefix(major, Marshal.OffsetOf<DLManagedTensorVersioned>("Flags"));

    public DLManagedTensorVersioned* Versioned(ulong flags = 0)
    {
        var managed = Prefix(1, sizeof(DLManagedTensorVersioned));
        managed->Flags = flags;
        managed->DlTensor = Description;
        return managed;
    }

    public DLManagedTensor* Legacy()
    {
        var managed = (DLManagedTensor*)Allocate(sizeof(DLManagedTensor));
        managed->DlTensor = Description;
        *(void**)&managed->Deleter = (delegate* unmanaged[Cdecl]<nint, void>)&Delete;
        ByAddress[(nint)managed] = this;
        return managed;
    }

    public Tensor Import(ulong flags = 0) => Tensor.FromRaw(Versioned(flags));

    DLManagedTensorVersioned* Prefix(uint major, long size)
    {
        var managed = (DLManagedTensorVersioned*)Allocate(size);
        managed->Version = new(major, 99);
        *(void**)&managed->Deleter = (delegate* unmanaged[Cdecl]<nint, void>)&Delete;
        ByAddress[(nint)managed] = this;
        return managed;
    }

    [UnmanagedCallersOnly(CallConvs = [typeof(CallConvCdecl)])]
    static void Delete(nint managed)
    {
        Producer producer = ByAddress[managed];
        foreach ((nint address, long size) in producer._blocks)
        {
            Probe.Forbid(address, size);
        }

        Interlocked.Increment(ref producer._deletions);
    }
}

/// <summary>The functions of managed_probe.c.</summary>
static unsafe class Probe
{
    [DllImport("probe", EntryPoint = "probe_allocate")]
    public static extern nint Allocate(long size);

    [DllImport("probe", EntryPoint = "probe_forbid")]
    public static extern void Forbid(nint memory, long size);

    [DllImport("probe", EntryPoint = "probe_delete_on_thread")]
    public static extern void DeleteOnThread(void* managed, void* deleterField);

    [DllImport("probe", EntryPoint = "probe_delete_at_exit")]
    public static extern void DeleteAtExit(void* managed, void* deleterField);
}
