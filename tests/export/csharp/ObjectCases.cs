using System;
using System.Linq;
using System.Threading;
using DLPack;
using static Fixture;
using static Report;

/// <summary>Objects, from one thread and from several.</summary>
static class ObjectCases
{
    public static void Run()
    {
        WithCounter("object", 1, it => [it.Add(2), it.Value(), Live(), LiveAfter(it.Dispose)]);
        Does("failed_constructor", () => _ = new Counter(-1));
        Case("static_function", () =>
        {
            using Counter? parsed = Counter.Parse("12");
            return [parsed?.Value(), Counter.Parse("x")];
        });
        Case("objects_in_tuple", () =>
        {
            (Token token, Counter counter) = TokenAndCounter();
            using (token)
            using (counter)
            {
                return [counter.Value()];
            }
        });
        WithCounter("optional_object", 2, it => [SumCounters(it)]);
        WithCounter("object_shared_twice", 2, it => [SumCounters(it, it)]);
        WithCounter("object_twice", 2, it => [LiveAfter(() => it.Absorb(it))]);
        WithCounter("closed_object", 2, it => [LiveAfter(it.Dispose), LiveAfter(it.Dispose), it.Value()]);
        Does("null_object", () => SumCounters(null!));
        WithCounter("object_after_panic", 5, it =>
        {
            Check.Refused(TensorErrorKind.Panic, "in a method", it.Explode);
            return [it.Value()];
        });
        WithCounter("object_keeps_tensor", 0, it =>
        {
            using (Tensor ramp = Ramp(1))
            {
                it.Keep(ramp);
            }

            return [Live(), LiveAfter(() => it.Keep(null))];
        });

        WithCounter("threads", 0, it =>
        {
            Together([.. Enumerable.Repeat<Action>(() => it.Add(1), 4)]);
            return [it.Value()];
        });
        Does("opposite_orders", () =>
        {
            using Counter a = new(0), b = new(0);
            Together(() => a.Absorb(b), () => b.Absorb(a));
        });
        WithCounter("closed_in_mid_call", 7, it =>
        {
            long returned = 0;
            var caller = new Thread(() => returned = it.Pause());
            caller.Start();
            SpinWait.SpinUntil(IsPaused);
            nuint live = LiveAfter(it.Dispose);
            Resume();
            caller.Join();
            return [live, returned, Live()];
        });
    }

    public static void WithCounter(string name, long start, Func<Counter, object?[]> run) => Case(name, () =>
    {
        using var counter = new Counter(start);
        return run(counter);
    });

    /// <summary>Runs each action 500 times, on a thread of its own.</summary>
    static void Together(params Action[] actions)
    {
        var threads = actions.Select(it => new Thread(() => Enumerable.Repeat(it, 500).ToList().ForEach(run => run())));
        var started = threads.ToList();
        started.ForEach(thread => thread.Start());
        started.ForEach(thread => thread.Join());
    }
}
