using System;
using System.Buffers;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using DLPack;
using static Check;
using static Fixture;

/// <summary>What only C# passes to a library, and what only its collector does.</summary>
static class FormTests
{
    public static void EveryWritableFormIsWrittenInPlace()
    {
        float[] values = new float[6];
        float[] ones = [1, 1, 1, 1, 1, 1];
        using var tensor = Tensor.FromBuffer(values);
        AddTo(values, ones);
        AddTo(values.AsSpan(), ones.AsSpan());
        AddTo(values.AsMemory(), ones.AsMemory());
        AddTo(tensor, new ReadOnlySpan<float>(ones));
        AddTo(values.AsSpan(3), new ReadOnlyMemory<float>(ones));
        Translate(values.WithShape([2, 3]), 10);
        Translate(values.AsSpan(3).WithShape([1, 3]), 100);
        Translate(values.AsMemory(0, 3).WithShape([1, 3]), 200);
        Items([214, 214, 214, 115, 115, 115], values);

        Span<byte> onStack = stackalloc byte[2];
        Fill(onStack, 7);
        Clear(onStack[1..].WithShape([1]));
        Items<byte>([7, 0], onStack.ToArray());
    }

    public static void ArraysAndShapesAreDescribed()
    {
        Equal(5, Total(new double[,,] { { { 1 }, { 4 } } }));
        Equal(3, Total(new double[,,,] { { { { 1, 2 } } } }));
        Equal("float16[1, 2, 3, 4, 5] on cpu", Describe(new Half[1, 2, 3, 4, 5]));
        Equal("uint16[0] on cpu", Describe(Array.Empty<ushort>()));
        Equal("int32[3, 2] on cpu", Describe(new ReadOnlySpan<int>(new int[6]).WithShape([3, 2])));
        Equal("int32[0, 5000000000] on cpu", Describe(ReadOnlyMemory<int>.Empty.WithShape([0, 5_000_000_000])));
        Refused(TensorErrorKind.Unsupported, "got System.String", () => Describe(new string[1]));
        Equal(null, CountSet((bool[]?)null));
    }

    public static void AShapeMustUseExactlyTheElements()
    {
        static void Lend(params long[] shape) => Total(new double[6].WithShape(shape));
        const string words = "argument `values`: expected 9 elements for float64[3, 3] on cpu, got 6";
        Refused(TensorErrorKind.OutOfBounds, words, () => Lend(3, 3));
        Refused(TensorErrorKind.OutOfBounds, "expected 3 elements", () => Lend(1, 3));
        Refused(TensorErrorKind.OutOfBounds, "expected 1 elements", () => Lend());
        Refused(TensorErrorKind.Malformed, "no negative extent", () => Lend(-2, -3));
        // This product wraps around to 6.
        Refused(TensorErrorKind.TooLarge, "overflows", () => Lend((1L << 62) + 1, 2, (1L << 62) + 3));
        Refused(TensorErrorKind.TooLarge, "at most 64 axes", () => Lend(new long[1000]));
    }

    public static void LendingAllocatesNothing()
    {
        (float[] flat, float[,] matrix, long[] shape) = (new float[6], new float[2, 3], [2, 3]);
        using var tensor = Tensor.FromBuffer(matrix);
        using var counter = new Counter(0);
        long Allocated()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            Translate(matrix, 1);
            Translate(tensor, 1);
            Translate(flat.AsMemory().WithShape(shape), 1);
            Dot(flat, flat.AsSpan());
            Clear(matrix);
            counter.Add(1);
            Counter.Parse("no number");
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        Allocated();
        Equal(0, Allocated());
    }

    public static void TextOfAnyLengthArrivesWhole()
    {
        // Around the size at which it moves from the stack to native memory.
        for (int length = 225; length < 265; length++)
        {
            string text = new string('a', length) + "é🦀";
            Equal(text, EchoText(text));
            Equal(text + "\0", EchoText(text + "\0"));
            Refused(TensorErrorKind.InvalidValue, $"at index {length + 1}", () => EchoText(text[..^1]));
        }
    }

    public static void ATensorMayBeDisposedOfInMidCall()
    {
        int releases = 0;
        var tensor = Tensor.FromBuffer(new[] { 1f, 2f }, release: () => releases++);
        Equal(3, WhilePaused(() => PausedSum(tensor), () =>
        {
            tensor.Dispose();
            Collect();
            Equal(0, releases);
        }));
        Equal(1, releases);
    }

    public static void AViewMayBeDisposedOfInMidCall()
    {
        Func<TensorView<float>, float>[] calls =
        [
            view => PausedSum(view.AsMemory(1)),
            view => PausedSum(view.AsReadOnlyMemory()[1..]),
            view => PausedSum(view.AsMemory(1).WithShape([2])),
            view => PausedSum(view.AsReadOnlyMemory(1).WithShape([2])),
            view => PausedSum(view.AsSpan(1)),
            view => PausedSum(view.AsReadOnlySpan()[1..].WithShape([2])),
            view => PausedSum(view.AsMemory().Span[1..]),
        ];
        foreach (var call in calls)
        {
            (float[] values, int releases) = ([1, 2, 3], 0);
            var tensor = Tensor.FromBuffer(values, release: () => Array.Fill(values, ++releases));
            TensorView<float> view = tensor.View<float>();
            Equal(5, WhilePaused(() => call(view), () =>
            {
                view.Dispose();
                tensor.Dispose();
                Collect();
            }));
            Equal(1, releases);
            Throws<ObjectDisposedException>(() => call(view));
        }
    }

    public static void AForgottenViewLastsForTheCallAndNoLonger()
    {
        float[] values = [1, 2];
        Memory<float> Forgotten() =>
            Tensor.FromBuffer(values, release: () => Array.Clear(values)).View<float>().AsMemory();
        Equal(3, WhilePaused(() => PausedSum(Apart(Forgotten)), Collect));
        Collect();
        Items([0, 0], values);
    }

    public static void AMemoryManagerIsPinnedForTheCall()
    {
        var manager = new CountedMemory(canPin: true);
        Equal(2, WhilePaused(() => PausedSum(manager.Memory[1..]), () => Equal(1, manager.Pins)));
        Refused(TensorErrorKind.Mismatch, "float32[2]", () => Translate(manager.Memory, 1));
        Equal(0, manager.Pins);
        Equal(5, Dot(manager.Memory, new CountedMemory(canPin: false).Memory));
    }

    public static void NoElementIsReadAsAnotherType()
    {
        using var doubles = Tensor.FromBuffer(new double[2]);
        Refused(TensorErrorKind.Mismatch, "got float64[2]", () => Dot(doubles, doubles));
        using var largest = Tensor.FromBuffer(new[] { uint.MaxValue });
        Refused(TensorErrorKind.Mismatch, "got uint32[1]", () => largest.ToArray<int>());
        Items([uint.MaxValue], largest.ToArray<uint>());
    }

    public static void AMessageIsWhole()
    {
        string text = string.Concat(Enumerable.Repeat("é", 600));
        Equal($"{text}: cannot read: disk on fire", Throws<TensorException>(() => FailWithCauses("é", 600)).Message);
        Refused(TensorErrorKind.Panic, text, () => Explode(text));
        Equal("short", Throws<TensorException>(() => Fail("short", 1)).Message);
        Refused(TensorErrorKind.Mismatch, "int32[1]", () => CheckedLength(new int[1]));
    }

    public static void AnArrayDoesNotMoveInMidCall()
    {
        float[] values = [1, 2];
        Equal(12, WhilePaused(() => PausedSum(values), () =>
        {
            Collect();
            values[0] = 10;
        }));
    }

    public static void ALaterArgumentThatThrowsLeavesNothingHeld()
    {
        int releases = 0;
        Tensor disposed = Ramp(1);
        disposed.Dispose();
        using (var held = Tensor.FromBuffer(new int[1], release: () => releases++))
        {
            Throws<ObjectDisposedException>(() => Choose(held, held, disposed));
        }

        Equal(1, releases);
    }

    public static unsafe void ARefusedResultIsReportedAfterwards()
    {
        int releases = 0;
        DLManagedTensorVersioned* managed;
        using (var tensor = Tensor.FromBuffer(new int[1], release: () => releases++))
        {
            managed = tensor.ToRaw();
        }

        managed->DlTensor.Ndim = -1;
        const string Message = "the result: expected no negative ndim";
        Refused(TensorErrorKind.Malformed, Message, () => NativeTensor.TakeAny(managed));
        Equal(1, releases);
    }

    public static void ForgottenResultsAreCollected()
    {
        Equal(2u, Apart(() => Count(new Counter(1), Ramp(1))));
        Throws<TensorException>(() => _ = new Counter(-1));
        Collect();
        Equal(0u, Live());
    }

    static float WhilePaused(Func<float> call, Action meanwhile)
    {
        Task<float> caller = Task.Run(call);
        SpinWait.SpinUntil(() => IsPaused() || caller.IsCompleted);
        try
        {
            meanwhile();
        }
        finally
        {
            Resume();
        }

        return caller.Result;
    }

    static nuint Count(params object[] results)
    {
        nuint live = Live();
        GC.KeepAlive(results);
        return live;
    }

    sealed class CountedMemory(bool canPin) : MemoryManager<float>
    {
        readonly float[] _values = [1, 2];

        public int Pins { get; private set; }

        public override Span<float> GetSpan() => _values;

        public override unsafe MemoryHandle Pin(int elementIndex = 0)
        {
            Pins += canPin ? 1 : throw new NotSupportedException();
            return new MemoryHandle(null, pinnable: this);
        }

        public override void Unpin() => Pins--;

        protected override void Dispose(bool disposing)
        {
        }
    }
}
