using System;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;
using DLPack;
using static Check;
using static DLPack.TensorErrorKind;

return args is ["standard"]
    ? TestRunner.Run("C# plain libraries on .NET Standard", [typeof(KindsTests), typeof(CornersTests)])
    : TestRunner.Run("C# plain libraries");

/// <summary>Calls through the wrappers of interface files, and through loans.</summary>
static unsafe class PlainTests
{
    static readonly string Sound = Environment.GetEnvironmentVariable("SOUND")!;

    public static void AFileIsDecodedAndChangedInPlace()
    {
        (Tensor samples, uint rate) = Wav.Decode(Sound);
        using (samples)
        {
            Equal(("float32[2, 2] on cpu", 8000u), (samples.ToString(), rate));
            Equal(0.5f, Wav.Level(samples, 1, Wav.Measure.Mean));
            Equal(1, Wav.Amplify(samples, 2));
            Items([1, -0.5f, 0, -1], samples.ToArray<float>());
        }

        Span<float> flat = [0.25f, 0.5f];
        Wav.Amplify(flat.WithShape([1, 2]), 2);
        Items([0.5f, 1], flat.ToArray());
    }

    public static void EachKindOfFailureThrows()
    {
        Refused(Failed, "cannot open the file", () => Wav.Decode(Sound + ".absent"));
        Refused(Failed, "there is no such channel", () => Wav.Level(new float[1, 1], 1, Wav.Measure.Peak));
        Refused(Failed, "expected 1 to 8 channels", () => _ = new Wav.Meter(0));
        using var meter = new Wav.Meter(1);
        Refused(Failed, "another number of channels", () => meter.Add(new float[1, 2]));
        Refused(Failed, "`edge_count` returned -7", () => Edge.Count(-7));
        Equal(7, Edge.Count(7));
        Refused(Failed, "caf\u00e9 \ufffd", () => Odd.Lock(200));
        Refused(Failed, "`lock` returned 201", () => Odd.Lock(201));
    }

    public static void TensorArgumentsAreChecked()
    {
        const string expected = "argument `samples`: expected float32[?, ?] on cpu in C order, got";
        float[] values = [1, 1, 1, 1];
        Refused(Mismatch, $"{expected} float32[4] on cpu", () => Wav.Amplify(values, 0));
        Refused(Mismatch, $"{expected} int32[1, 1]", () => Wav.Amplify(Tensor.FromBuffer(new int[1, 1]), 0));
        Refused(WrongDevice, $"{expected} float32[1, 1] on cuda:1", () => Wav.Amplify(OnCuda(), 0));
        Refused(NotContiguous, "strides [1, 2]", () => Wav.Amplify(Tensor.FromBuffer(values, [2, 2], [1, 2]), 0));
        Refused(Malformed, $"{expected} null", () => Wav.Amplify(default, 0));
        using var shifted = Tensor.FromBuffer(new byte[5], [1, 1], offset: 1, dtype: DLDataType.Float32);
        Refused(Misaligned, "at a multiple of 4", () => Wav.Amplify(shifted, 0));
        using var frozen = Tensor.FromBuffer(new ReadOnlyMemory<float>(values), [2, 2]);
        Refused(ReadOnly, "argument `samples`", () => Wav.Amplify(frozen, 0));
        Refused(ReadOnly, "argument `from`", () => TvmFfi.FromLegacy(frozen, 0, 0));
        Equal(1, Wav.Level(frozen, 0, Wav.Measure.Peak));
        Items([1, 1, 1, 1], values);

        Edge.OnCuda(OnCuda());
        Refused(WrongDevice, "expected a tensor on cuda", () => Edge.OnCuda(values));
        using var box = new Edge.Box();
        Refused(Mismatch, "expected int32[2]", () => box.Wait(new int[3]));
        var padded = new TensorMetadata(DLDataType.Parse("float4_e2m1fn"), [0], padded: true);
        Refused(Unsupported, "padded", () => Odd.Stride(Tensor.FromPointer(null, padded, null), 0));
    }

    public static void OtherArgumentsAreChecked()
    {
        Refused(Malformed, "argument `path`", () => Wav.Decode(null!));
        Refused(InvalidValue, "argument `path`", () => Wav.Decode("a\0b"));
        Refused(InvalidValue, "argument `side`: expected a value of Side, got 0", () => Edge.Move(0, 1));
    }

    public static void EachStructIsLent()
    {
        using var frozen = Tensor.FromBuffer(new ReadOnlyMemory<int>([5, 6]));
        Equal((5, 5, -1), (Edge.First(frozen), Edge.FirstLegacy(frozen), Edge.First()));
        Equal(0, Odd.HasDeleter(frozen));
        Equal((12, 4), (Odd.Stride(new int[2, 3, 4], 0), Odd.Stride(new int[2, 3, 4], 1)));
        Equal(-1, Odd.Stride(Tensor.FromBuffer(new int[2], [2], [-1], offset: 1), 0));
    }

    public static void LendingAllocatesNothing()
    {
        var samples = new float[2, 2];
        using var meter = new Wav.Meter(2);
        long Allocated()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            Wav.Level(samples, 0, Wav.Measure.Peak);
            meter.Add(samples);
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        Allocated();
        Equal(0, Allocated());
    }

    public static void ValuesComeBack()
    {
        Equal(((sbyte)-3, ulong.MaxValue, (nuint)7, 0.5, true), Edge.Scalars(-3, ulong.MaxValue, 7, 0.5, true));
        Equal(("hello Zo\u00eb", null), (Edge.Greet("Zo\u00eb"), Edge.Greet()));
        Equal(Edge.Side.Right, Edge.Move(Edge.Side.Left, 2));
        using (Tensor frozen = Edge.Frozen())
        {
            True(frozen.IsReadOnly);
        }

        Equal(0, Edge.Live());
    }

    public static void ALentResultIsCopied()
    {
        var meter = new Wav.Meter(2);
        meter.Add(new[,] { { 0.5f, -0.25f } });
        using Tensor peaks = meter.Peaks();
        meter.Add(new[,] { { 1f, 1f } });
        meter.Dispose();
        Items([0.5f, 0.25f], peaks.ToArray<float>());

        using var strided = Tensor.FromBuffer(new ReadOnlyMemory<int>([1, 2, 3]), [2], [-2], offset: 2);
        using Tensor versioned = Odd.Echo(strided), legacy = Odd.EchoLegacy(strided)!;
        Items([3, 1, 3, 1], [.. versioned.ToArray<int>(), .. legacy.ToArray<int>()]);
        Equal((false, null), (versioned.IsReadOnly, Odd.EchoLegacy()));
        Refused(WrongDevice, "the result", () => Odd.Echo(OnCuda()));
        Refused(Mismatch, "the result: expected int32[...]", () => Odd.EchoLegacy(new float[1]));
    }

    public static void ARefusedResultLeavesNothingBehind()
    {
        (Tensor range, string label, Edge.Box box) = Edge.Range(3);
        Equal((2, "hello range", 2), (range.ToArray<int>()[2], label, Edge.Live()));
        range.Dispose();
        box.Dispose();
        Refused(Mismatch, "the result: expected int32[3], got int32[2] on cpu", () => Edge.Range(2));
        Refused(Malformed, "the result: expected a value, got null", () => Edge.Range(0));
        Equal(0, Edge.Live());
        Refused(InvalidValue, "the result: expected a value of Side, got 0", () => Edge.Move(Edge.Side.Left, 1));
        Refused(Malformed, "the result", () => _ = new Odd.NativeTensor());
    }

    public static void AGivenTensorIsReleasedOnce()
    {
        int releases = 0;
        using (var tensor = Tensor.FromBuffer(new ReadOnlyMemory<int>([1]), release: () => releases++))
        {
            Edge.Consume(tensor, 0);
            Refused(Failed, "`edge_consume` returned 3", () => Edge.Consume(tensor, 3));
            Refused(Stale, "`stride_Argument0` is not in the library `odd`", () => Odd.Absent(tensor));
            Equal(0, releases);
        }

        Equal(1, releases);
    }

    public static void ATensorGoesThroughTvmAndIsReleasedOnce()
    {
        foreach (bool isLegacy in new[] { false, true })
        {
            int releases = 0;
            int[] values = [1, 2, 3, 4];
            var source = Tensor.FromBuffer(values, [2, 2], [1, 2], release: () => releases++);
            TvmFfi.TensorObject Import(int requireContiguous) =>
                isLegacy ? TvmFfi.FromLegacy(source, 0, requireContiguous) : new(source, 0, requireContiguous);
            Refused(Failed, "returned -1", () => Import(1));
            TvmFfi.TensorObject held = Import(0);
            source.Dispose();
            Tensor back = isLegacy ? held.ToLegacy() : held.ToVersioned();
            held.Dispose();
            values[0] = 9;
            Items([9, 3, 2, 4], back.ToArray<int>());
            Equal((false, 0), (back.IsReadOnly, releases));
            back.Dispose();
            Equal(1, releases);
        }
    }

    public static void AHandleIsReleasedOnceAfterItsCalls()
    {
        var box = new Edge.Box();
        int[] flags = new int[2];
        Task<int> call = Task.Run(() => box.Wait(flags));
        SpinWait.SpinUntil(() => Volatile.Read(ref flags[0]) == 1 || call.IsCompleted);
        box.Dispose();
        box.Dispose();
        Volatile.Write(ref flags[1], 1);
        Equal((1, 0), (call.Result, Edge.Live()));
        Throws<ObjectDisposedException>(() => box.Wait(flags));

        Apart(() => new WeakReference(new Edge.Box()));
        Collect();
        Equal(0, Edge.Live());
    }

    public static void ALoanIsADLTensor()
    {
        float[,] matrix = { { 0.125f, 0.25f } };
        using (TensorLoan loan = matrix.Lend())
        {
            Collect();
            Amplify(loan.Pointer, 2);
        }

        Equal(0.5f, matrix[0, 1]);
        float[] flat = [0.125f, 0.25f];
        using (TensorLoan whole = flat.Lend([2, 1]), part = flat.AsMemory(1).Lend([1, 1]))
        {
            Equal((1, 1), (whole.Pointer->Strides[0], whole.Pointer->Strides[1]));
            Amplify(whole.Pointer, 2);
            Amplify(part.Pointer, 2);
        }

        Items([0.25f, 1], flat);
        using TensorLoan read = new ReadOnlyMemory<float>(flat).LendReadOnly();
        Equal("float32[2] on cpu", TensorMetadata.FromRaw(read.Pointer).ToString());
    }

    public static void ALoanHoldsItsTensor()
    {
        int releases = 0;
        var tensor = Tensor.FromBuffer(new ReadOnlyMemory<float>([1]), release: () => releases++);
        Refused(ReadOnly, "use LendReadOnly", () => tensor.Lend());
        TensorLoan loan = tensor.LendReadOnly();
        tensor.Dispose();
        Equal(0, releases);
        loan.Dispose();
        loan.Dispose();
        Equal(1, releases);
        Throws<ObjectDisposedException>(() => _ = loan.Pointer);
        Throws<ObjectDisposedException>(() => tensor.LendReadOnly());
    }

    [DllImport("wav", EntryPoint = "wav_amplify")]
    static extern long Amplify(DLTensor* samples, float gain);

    static Tensor OnCuda() => Tensor.FromPointer(
        (void*)256, new TensorMetadata(DLDataType.Float32, [1, 1], device: DLDevice.Parse("cuda:1")), null);
}
