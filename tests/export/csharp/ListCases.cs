using System;
using System.Collections.Generic;
using System.Linq;
using DLPack;
using static Fixture;
using static Report;
using static TensorCases;

/// <summary>Lists, and functions for several dtypes.</summary>
static class ListCases
{
    public static void Run()
    {
        Values();
        Tensors();
        WithCounters("list_of_objects", 3, all =>
        {
            IncrementAll(all);
            return [TotalOf([all[0], all[2], all[2]]), Live()];
        });
        WithCounters("object_twice_in_list", 2, all => [LiveAfter(() => IncrementAll([.. all, all[0]]))]);
        WithCounters("closed_in_list", 2, all => [LiveAfter(all[1].Dispose), TotalOf(all)]);
        Case("nothing_of_lists_is_left", () => [Live()]);

        (float[] floats, int[] integers) = (V, [1, 2]);
        Case("each_dtype", () => [Scale(floats, new[] { 2f }), floats, Scale(integers, new[] { 3 }), integers]);
        Case("two_dtypes", () =>
        {
            var (first, second) = (Widths([new double[1]], new int[1]), Widths([new byte[1]], new long[1]));
            return [first.Item1, first.Item2, second.Item1, second.Item2];
        });
        Does("no_such_dtype", () => Scale(new long[1], new long[1]));
        Does("mixed_dtypes", () => Widths([new double[1], new byte[1]], new int[1]));
    }

    static void Values()
    {
        Case("list_of_text", () => [JoinTexts(new List<string> { "a", "", "é" }), JoinTexts([]).Length]);
        Case("zero_in_list", () => [SplitLines(["a\0b"])[0][0].Length]);
        Case("nested_result", () =>
        {
            var lines = SplitLines(["a b", "", "c"]);
            return [lines.Select(it => it.Count), lines.SelectMany(it => it)];
        });
        Case("nested_argument", () => [ShowNested([[Rounding.Up, null], []], [([1, 2], -1)]), ShowNested(null, [])]);
        Case("optional_items", () =>
        {
            var (items, count) = ReverseOptions([new Options(LeafSize: 2), null])!.Value;
            return [items.Select(it => it?.LeafSize), count, ReverseOptions([])?.Item2, ReverseOptions()];
        });
        Does("null_item", () => JoinTexts(["a", null!]));
        Does("bad_text_in_list", () => JoinTexts(["a", "\ud800"]));
        Does("bad_item_deep", () => ShowNested([[], [Rounding.Up, (Rounding)3]], []));
        Does("too_many_items", () =>
            JoinTexts(new LazyList<string>(100_000_001, _ => throw new InvalidOperationException())));
    }

    static void Tensors()
    {
        Case("list_of_views", () => [SumBatches([Part(V, 0, 1), Part(V, 1, 4), V])]);
        Does("wrong_item", () => SumBatches([V, new int[1]]));
        After("list_of_written", V, v => NumberBatches([Part(v, 2, 4), Part(v, 0, 2)]));
        After("overlap_in_list", V, v => NumberBatches([Part(v, 0, 2), Part(v, 3, 4), Part(v, 1, 3)]));
        Case("list_of_tensors", () =>
        {
            var ramps = Ramps(2);
            return [ramps.Count, Show(ramps[0]), LiveAfter(ramps[1].Dispose)];
        });
        Does("broken_item", () => RampsWithABrokenOne());
        Case("given_in_list", () => [LastOf((Ramp(2), Zero), (Ramp(1), Zero)), Live()]);
        Does("given_in_refused_list", () => LastOf((Ramp(1), Zero), (Ramp(1), new float[1]), (Ramp(1), Zero)));
        Does("given_before_released", () =>
        {
            Tensor released = Ramp(1);
            released.Dispose();
            LastOf((Ramp(1), Zero), (released, Zero), (Ramp(1), Zero));
        });
    }

    static Tensor Zero => new int[1];

    static Tensor? LastOf(params (Tensor, Tensor)[] items)
    {
        try
        {
            return LastGiven(items);
        }
        finally
        {
            Array.ForEach(items, it => it.Item1.Dispose());
        }
    }

    static void WithCounters(string name, long count, Func<IReadOnlyList<Counter>, object?[]> run)
    {
        var counters = Counters(count);
        Case(name, () => run(counters));
        counters.ToList().ForEach(it => it.Dispose());
    }
}
