using System;
using System.Buffers;
using System.IO;
using System.Linq;
using System.Threading;
using DLPack;
using static Check;

static unsafe class OwnershipTests
{
    public static void AnUnusedExportIsReleasedOnceByANativeThread()
    {
        int released = 0;
        var tensor = Tensor.FromBuffer(new int[3], release: () => released++);
        var versioned = tensor.ToRaw();
        var legacy = tensor.ToLegacyRaw();
        tensor.Dispose();
        Probe.DeleteOnThread(versioned, &versioned->Deleter);
        Equal(0, released);
        Probe.DeleteOnThread(legacy, &legacy->Deleter);
        Collect();
        Equal(1, released);
    }

    public static void TheDeleterIgnoresWhatAConsumerChanged()
    {
        int released = 0;
        var tensor = Tensor.FromBuffer(new int[3], release: () => released++);
        var managed = tensor.ToRaw();
        tensor.Dispose();
        var deleter = managed->Deleter;
        new Span<byte>(managed, sizeof(DLManagedTensorVersioned)).Fill(0xAB);
        deleter(null);
        deleter(managed);
        Equal(1, released);
    }

    public static void ExportedArraysStayAliveAndInPlace()
    {
        // The last is on the large object heap.
        foreach (int rows in new[] { 0, 2, 50_000 })
        {
            (nint address, WeakReference source) = Apart(() =>
            {
                GC.KeepAlive(Enumerable.Range(0, 20).Select(_ => new int[rows + 10, 3]).ToList());
                Array array = rows == 0 ? new int[6] : new int[rows, 3];
                using var tensor = rows == 0 ? Tensor.FromBuffer((int[])array) : Tensor.FromBuffer((int[,])array);
                return ((nint)tensor.ToRaw(), new WeakReference(array));
            });
            Collect();
            var managed = (DLManagedTensorVersioned*)address;
            ((int*)managed->DlTensor.Data)[5] = 77;
            Equal(77, Apart(() => source.Target is int[] flat ? flat[5] : ((int[,])source.Target!)[1, 2]));
            Probe.DeleteOnThread(managed, &managed->Deleter);
            Collect();
            True(!source.IsAlive);
        }
    }

    public static void AMemoryManagerIsUnpinnedOnceBeforeTheRelease()
    {
        var manager = new CountedMemory();
        int pinsAtRelease = -1;
        var tensor = Tensor.FromBuffer(manager.Memory[1..], release: () => pinsAtRelease = manager.Pins);
        Equal((1, manager.Address + sizeof(int)), (manager.Pins, (nint)tensor.Data));
        tensor.Dispose();
        Equal((0, 0), (pinsAtRelease, manager.Pins));
    }

    public static void ADisposedTensorRefusesUse()
    {
        var producer = Producer.Counting(2);
        var tensor = producer.Import();
        tensor.Dispose();
        tensor.Dispose();
        Action[] uses =
        [
            () => _ = tensor.Shape,
            () => _ = tensor.Data,
            () => tensor.View<int>(),
            () => tensor.ToArray<int>(),
            () => tensor.CopyTo(new byte[8]),
            () => tensor.ToRaw(),
            () => tensor.ToLegacyRaw(),
        ];
        Array.ForEach(uses, use => Throws<ObjectDisposedException>(use));
        Equal("int32[2] on cpu (disposed)", tensor.ToString());
        Equal(1, producer.Deletions);
    }

    public static void TheFinalizerDeletesOnce()
    {
        (Producer forgotten, Producer disposed) = (Producer.Counting(2), Producer.Counting(2));
        Apart(() => forgotten.Import().ToString());
        disposed.Import().Dispose();
        Collect();
        Equal((1, 1), (forgotten.Deletions, disposed.Deletions));
    }

    public static void AViewOutlivesItsTensor()
    {
        var producer = Producer.Counting(4);
        var view = Apart(() => producer.Import().View<int>());
        Collect();
        Equal((0, 3), (producer.Deletions, view[3]));
        view.Dispose();
        view.Dispose();
        Equal(1, producer.Deletions);
        Throws<ObjectDisposedException>(() => _ = view[3]);
        Throws<ObjectDisposedException>(() => view[3] = 0);
        Throws<ObjectDisposedException>(() => view.AsSpan());
    }

    public static void AForgottenViewIsReleased()
    {
        Func<Tensor, int>[] uses = [it => it.View<int>()[3], it => it.View<int>().AsMemory(1).Length];
        foreach (var use in uses)
        {
            var producer = Producer.Counting(4);
            using (Tensor tensor = producer.Import())
            {
                Equal(3, Apart(() => use(tensor)));
            }

            Collect();
            Equal(1, producer.Deletions);
        }
    }

    public static void AForgottenViewOfAnArrayLastsAsLongAsItsSpan()
    {
        WeakReference array = Apart(() =>
        {
            (TensorView<int> view, WeakReference weak) = Apart(() =>
            {
                int[] values = [1, 2];
                return (Tensor.FromBuffer(values).View<int>(), new WeakReference(values));
            });
            Span<int> span = view.AsSpan();
            Collect();
            Equal((true, 2), (weak.IsAlive, span[1]));
            return weak;
        });
        Collect();
        True(!array.IsAlive);
    }

    public static void ASpanOutlivesAForgottenView()
    {
        var producer = Producer.Counting(4);
        Span<int> span = Apart(() => producer.Import().View<int>()).AsSpan();
        Span<int> ofMemory = Apart(() => Producer.Counting(4).Import().View<int>().AsMemory()).Span;
        Collect();
        Equal((0, 3, 3), (producer.Deletions, span[3], ofMemory[3]));
    }

    public static void AnImportOutlivesItsSource()
    {
        int released = 0;
        var tensor = Apart(() =>
            Tensor.FromLegacyRaw(Tensor.FromBuffer(new[] { 1, 2, 3 }, release: () => released++).ToLegacyRaw()));
        Collect();
        Items([1, 2, 3], tensor.ToArray<int>());
        Equal(0, released);
        tensor.Dispose();
        Equal(1, released);
    }

    public static void ANullDeleterIsNotCalled()
    {
        var producer = Producer.Counting(2);
        var managed = producer.Versioned();
        managed->Deleter = null;
        Equal("", ErrorOutputOf(Tensor.FromRaw(managed).Dispose));
        Equal(0, producer.Deletions);
        Throws<ArgumentNullException>(() => Tensor.FromRaw(null));
        Throws<ArgumentNullException>(() => Tensor.FromLegacyRaw(null));
    }

    public static void OfAnotherMajorVersionOnlyTheDeleterIsTouched()
    {
        var producer = new Producer();
        Refused(TensorErrorKind.Version, "version 1, got 2.99", () => Tensor.FromRaw(producer.Prefix(2)));
        Collect();
        Equal(1, producer.Deletions);
    }

    public static void ARefusedExportReleasesOnce()
    {
        int released = 0;
        var metadata = new TensorMetadata(DLDataType.Int32, [2]);
        Refused(
            TensorErrorKind.OutOfBounds, "buffer", () => Tensor.FromBuffer(new int[3], [4], release: () => released++));
        Refused(TensorErrorKind.Malformed, "null data", () => Tensor.FromPointer(null, metadata, () => released++));
        Throws<ArgumentNullException>(() => Tensor.FromBuffer((int[])null!, release: () => released++));
        Collect();
        Equal(3, released);
    }

    public static void AnExceptionFromAReleaseStaysOutOfNativeCode()
    {
        var tensor = Tensor.FromBuffer(new int[1], release: () => throw new IOException("pool is gone"));
        var managed = tensor.ToRaw();
        tensor.Dispose();
        True(ErrorOutputOf(() => Probe.DeleteOnThread(managed, &managed->Deleter)).Contains("pool is gone"));
    }

    public static void ThreadsMayRaceToUseAndDispose()
    {
        Producer[] producers = Enumerable.Range(0, 500).Select(_ => Producer.Counting(64, 64)).ToArray();
        Tensor[] tensors = producers.Select(producer => producer.Import()).ToArray();
        Action<Tensor>[] roles =
        [
            tensor => tensor.Dispose(),
            tensor => tensor.Dispose(),
            tensor => Equal(4095, tensor.ToArray<int>()[^1]),
            tensor =>
            {
                using var again = Tensor.FromRaw(tensor.ToRaw());
                using var view = again.View<int>();
                Equal(4095, view[63, 63]);
            },
        ];
        using var barrier = new Barrier(roles.Length);
        var threads = roles.Select(role => new Thread(() => Array.ForEach(tensors, tensor =>
        {
            barrier.SignalAndWait();
            try
            {
                role(tensor);
            }
            catch (ObjectDisposedException)
            {
                // Losing the race is fine. Reading freed memory would have ended the process.
            }
        }))).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        True(producers.All(producer => producer.Deletions == 1));
    }

    static string ErrorOutputOf(Action action)
    {
        (TextWriter original, var output) = (Console.Error, new StringWriter());
        Console.SetError(output);
        action();
        Console.SetError(original);
        return output.ToString();
    }

    sealed class CountedMemory : MemoryManager<int>
    {
        public nint Address { get; } = Probe.Allocate(4 * sizeof(int));
        public int Pins { get; private set; }

        public override Span<int> GetSpan() => new((void*)Address, 4);

        public override MemoryHandle Pin(int elementIndex = 0)
        {
            Pins++;
            return new((int*)Address + elementIndex, pinnable: this);
        }

        public override void Unpin() => Pins--;

        protected override void Dispose(bool disposing) => Probe.Forbid(Address, 4 * sizeof(int));
    }
}
