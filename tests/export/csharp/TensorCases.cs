using System;
using DLPack;
using static Fixture;
using static Report;

/// <summary>Tensors that are lent, given and returned.</summary>
static unsafe class TensorCases
{
    static float[,] P => new float[,] { { 0, 3, 4 }, { 1, 2, 2 } };

    static float[] FlatP => [0, 3, 4, 1, 2, 2];

    public static float[] V => [1, 2, 3, 4];

    public static void Run()
    {
        Lent();
        Refused();
        Owned();
        Streams();
    }

    static void Streams()
    {
        Case("stream", () => [StreamOf(V, 4096), StreamOf(V)]);
        Case("stream_keeps_all_bits", () => [StreamOf(V, -1) == nuint.MaxValue]);
        Case("stream_between", () => [StreamBetween(1, 2, stream: 4096), StreamBetween(1, 2)]);
        Case("stream_with_given", () =>
        {
            using Tensor first = Ramp(1), second = Ramp(1);
            var (given, absent) = (OnStream(first, V, 4096), OnStream(second));
            return [given.Item1, given.Item2, absent.Item1, absent.Item2];
        });
    }

    static void Lent()
    {
        After("translate", P, p => Translate(p, 1));
        After("translate_strided", FlatP, p => Translate(Tensor.FromBuffer(p, [1, 3], [6, 2]), 1));
        After("mutable_slice", new byte[3], bytes => Fill(bytes, 9));
        After("any_dtype", V, v => Clear(v));
        After("adjacent", V, v => AddTo(v.AsSpan(0..2), v.AsSpan(2..4)));
        After("overlap", V, v => AddTo(v.AsSpan(0..3), v.AsSpan(1..4)));
        After("interleaved", V, v => AddTo(Tensor.FromBuffer(v, [2], [2]), Tensor.FromBuffer(v, [2], [2], offset: 1)));
        Case("lengths", () => [Lengths(P)]);
        Case("empty_tensor", () => [Lengths(new float[0, 3])]);
        Case("negative_stride", () => [Total(Tensor.FromBuffer<double>(new[] { 1.0, 2, 4 }, [3], [-1], offset: 2))]);
        Case("rank_zero", () => [Total(new[] { 2.5 }.WithShape([]))]);
        Case("slice", () => [Sum(new[] { 1, 2, 3 })]);
        Case("optional_tensor", () => [CountSet(new[] { true, false, true }), CountSet()]);
        Case("read_only_is_read", () => [Lengths(ReadOnly(FlatP, 2, 3))]);
        Case("any_device", () => [Describe(OnCuda(DLDataType.Int64, 4, 2))]);
        float[] twice = V;
        Case("shared_twice", () => [Dot(twice, twice)]);
    }

    static void Refused()
    {
        Does("wrong_dtype", () => Translate(Tensor.FromBuffer(new double[2, 3]), 1));
        Does("wrong_shape", () => Translate(new float[3, 2], 1));
        Does("wrong_rank", () => Translate(V, 1));
        Does("wrong_device", () => Translate(OnCuda(DLDataType.Float32, 2, 3), 1));
        Does("read_only", () => Translate(ReadOnly(FlatP, 2, 3), 1));
        Does("read_only_any", () => Clear(ReadOnly(V, 4)));
        Does("misaligned", () =>
            Translate(Tensor.FromBuffer(new byte[25], [2, 3], offset: 1, dtype: DLDataType.Float32), 1));
        Does("not_contiguous", () => Sum(Tensor.FromBuffer(new int[3], [2], [2])));
        Does("invalid_bool", () => CountSet(Tensor.FromBuffer(new byte[] { 1, 2 }, dtype: DLDataType.Bool)));
        Does("repeated_element", () => Translate(Tensor.FromBuffer(FlatP, [2, 3], [0, 1]), 1));
        Does("null_tensor", () => Translate((Tensor?)null, 1));
        Does("released_tensor", () =>
        {
            Tensor ramp = Ramp(1);
            ramp.Dispose();
            Lengths(ramp);
        });
    }

    static void Owned()
    {
        Case("result_is_released", () =>
        {
            Tensor ramp = Ramp(2);
            nuint live = Live();
            return [Show(ramp), live, Live()];
        });
        Case("result_is_lent", () =>
        {
            using Tensor ramp = Ramp(1), lengths = Lengths(ramp);
            return [MathF.Round(MathF.Pow(lengths.ToArray<float>()[0], 2))];
        });
        Case("optional_result", () => [CountTo(3), CountTo(0)]);
        Does("broken_result", () => BrokenRamps());
        Case("given", () => [ChooseRamp(Tensor.FromBuffer(new[] { 1 })), Live()]);
        Does("given_then_refused", () => ChooseRamp(Tensor.FromBuffer(new float[1])));
        Does("given_beside_released", () =>
        {
            using Tensor first = Ramp(1), released = Ramp(1);
            released.Dispose();
            Choose(first, new[] { 0 }, released);
        });
        Does("given_then_panic", () => ChooseRamp(Tensor.FromBuffer(new[] { 2 })));
    }

    static Tensor? ChooseRamp(Tensor index)
    {
        using Tensor first = Ramp(1), second = Ramp(2);
        return Choose(first, index, second);
    }

    public static Tensor Part(float[] values, int start, int end) => Tensor.FromBuffer(values.AsMemory(start..end));

    static Tensor ReadOnly(float[] values, params long[] shape) =>
        Tensor.FromBuffer(new ReadOnlyMemory<float>(values), shape);

    static Tensor OnCuda(DLDataType dtype, params long[] shape) =>
        Tensor.FromPointer((void*)256, new TensorMetadata(dtype, shape, device: DLDevice.Parse("cuda:1")), null);
}
