using System;
using System.Collections.Generic;
using System.Linq;
using DLPack;
using static Fixture;
using static ObjectCases;
using static Report;
using static TensorCases;

/// <summary>Delegates that the library calls.</summary>
static class CallbackCases
{
    public static void Run()
    {
        Case("callback", () =>
        {
            var seen = new List<ulong>();
            return [seen, Repeat(10, number =>
            {
                seen.Add(number);
                return number != 2;
            })];
        });
        var own = new FormatException("no");
        Case("callback_throws", () => [Check.Throws<FormatException>(() => Repeat(3, _ => throw own)) == own]);
        Case("exception_is_swallowed", () => [Swallow(() => { }), Swallow(() => throw own)]);
        Case("optional_callback", () =>
            [RenameAll(["a", "b"], (word, at) => at == 0 ? null : $"{word}{at}"), RenameAll(["a", "b"])]);
        Does("null_callback", () => Repeat(1, null!));
        Case("callback_with_records", () => [ChooseOptions(items => [.. items.Reverse()])]);
        After("callback_with_views", V, v => EulerStep(v, (state, change) =>
        {
            for (int i = 0; i < state.Length; i++)
            {
                change[i] = 2 * state[i];
            }
        }));
        Case("callback_with_resources", () =>
        {
            (Counter? counter, Tensor? ramp) = (null, null);
            Tensor traded = Trade((first, second) => ((counter, ramp) = (first, second)).ramp);
            return [counter!.Value(), Show(traded), LiveAfter(new Bundle(counter, ramp!).Dispose)];
        });
        Case("callback_gives_tensor", () => [SumFrom(() => new[] { 1.0, 2 })]);
        Does("callback_gives_wrong_dtype", () => SumFrom(() => V));
        Case("callback_reenters", () => [Repeat(2, _ => Repeat(3, _ => true) == 3)]);
        WithCounter("callback_meets_busy_object", 0, it => [it.AddFrom(it.Value)]);
        After("callback_meets_lent_tensor", V, v => EulerStep(v, (_, _) => Dot(v, v)));
        WithCounter("callback_closes_object", 1, it => [it.AddFrom(() => (long)LiveAfter(it.Dispose)), Live()]);
    }
}
