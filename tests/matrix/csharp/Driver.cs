using System;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using DLPack;
using static Check;

string[] lines = LayoutCase.Lines(Environment.GetEnvironmentVariable("MATRIX_CASES")!).ToArray();
foreach (string name in new[] { "c", "rust" })
{
    if (Environment.GetEnvironmentVariable($"MATRIX_PEER_{name.ToUpperInvariant()}") is not { Length: > 0 } path)
    {
        continue;
    }

    var peer = new Peer(path);
    foreach ((string formName, int form) in new[] { ("versioned", 0), ("legacy", 1), ("read_only", 2) })
    {
        for (int index = 0; index < lines.Length; index++)
        {
            var row = new LayoutCase(lines[index]);
            Report($"{name}\tcsharp\t{formName}", row, new Consume(peer, form, byFinalizer: index % 2 == 1));
            Report($"csharp\t{name}\t{formName}", row, new Produce(peer, form, onNewThread: index % 2));
        }
    }
}

static void Report(string cell, LayoutCase row, LayoutCase.IVisitor exchange)
{
    string verdict = "ok";
    try
    {
        row.Accept(exchange);
    }
    catch (Exception failure)
    {
        verdict = failure.Message.ReplaceLineEndings(" ");
    }

    Console.WriteLine($"cell\t{cell}\t{row.Name}\t{verdict}");
}

/// <summary>The functions of peer.h.</summary>
sealed class Peer(string path)
{
    readonly nint _library = NativeLibrary.Load(path);

    public delegate nint ProduceFunction(string row, int form, out nint first);
    public delegate long ReleasedFunction();
    public delegate nint ConsumeFunction(nint managed, int form, string row, nint first);
    public delegate nint FinishFunction(int onNewThread);

    public ProduceFunction Produce => Find<ProduceFunction>("peer_produce");
    public ReleasedFunction Released => Find<ReleasedFunction>("peer_released");
    public ConsumeFunction Consume => Find<ConsumeFunction>("peer_consume");
    public FinishFunction Finish => Find<FinishFunction>("peer_finish");

    T Find<T>(string name) => Marshal.GetDelegateForFunctionPointer<T>(NativeLibrary.GetExport(_library, name));
}

sealed unsafe class Consume(Peer peer, int form, bool byFinalizer) : LayoutCase.IVisitor
{
    public void Visit<T>(LayoutCase row) where T : unmanaged, INumber<T>
    {
        long before = peer.Released();
        Use<T>(row, before);
        Collect();
        Equal(before + 1, peer.Released());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    void Use<T>(LayoutCase row, long before) where T : unmanaged, INumber<T>
    {
        nint managed = peer.Produce(row.Line, form, out nint first);
        Tensor tensor = form == 1
            ? Tensor.FromLegacyRaw((DLManagedTensor*)managed)
            : Tensor.FromRaw((DLManagedTensorVersioned*)managed);
        Collect();
        row.CheckValues<T>(tensor);
        True(row.ElementCount == 0 || first == (nint)tensor.Data);
        Equal(before, peer.Released());
        Equal((form != 0, DLDevice.Cpu), (tensor.IsReadOnly, tensor.Device));
        if (!byFinalizer)
        {
            tensor.Dispose();
            Equal(before + 1, peer.Released());
            tensor.Dispose();
        }
    }
}

sealed unsafe class Produce(Peer peer, int form, int onNewThread) : LayoutCase.IVisitor
{
    int _released;

    public void Visit<T>(LayoutCase row) where T : unmanaged, INumber<T>
    {
        (nint managed, WeakReference array) = Apart(() => Export<T>(row));
        Collect();
        // Asked of the array itself, and after a collection, so that one that moved would show.
        nint first = Apart(() => Marshal.UnsafeAddrOfPinnedArrayElement((T[])array.Target!, (int)Offset<T>(row)));
        Equal(null, Marshal.PtrToStringUTF8(peer.Consume(managed, form, row.Line, first)));
        Collect();
        Equal(0, _released);
        Equal(null, Marshal.PtrToStringUTF8(peer.Finish(onNewThread)));
        Collect();
        Equal((1, false), (_released, array.IsAlive));
    }

    static long Offset<T>(LayoutCase row) where T : unmanaged => (row.Data ?? 0) + ((long)row.ByteOffset / sizeof(T));

    (nint Managed, WeakReference Array) Export<T>(LayoutCase row) where T : unmanaged, INumber<T>
    {
        T[] array = new T[row.Length];
        for (int i = 0; i < array.Length; i++)
        {
            array[i] = T.CreateChecked(i);
        }

        (long[] shape, long[] strides, long offset) = (row.Shape ?? [], row.ExpectedStrides, Offset<T>(row));
        void Release() => Interlocked.Increment(ref _released);
        Tensor tensor = form == 2
            ? Tensor.FromBuffer(new ReadOnlyMemory<T>(array), shape, strides, offset, release: Release)
            : Tensor.FromBuffer(array, shape, strides, offset, release: Release);
        return (form == 1 ? (nint)tensor.ToLegacyRaw() : (nint)tensor.ToRaw(), new WeakReference(array));
    }
}
