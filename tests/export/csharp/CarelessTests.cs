using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using DLPack;
using static Check;
using static Fixture;

/// <summary>Closing, forgetting and collecting at random points, on several threads.</summary>
static class CarelessTests
{
    // Each tensor has the numbers from 0 to 11.
    const int Length = 12;
    const float SumOfSquares = 506;

    public static void EverythingIsReleasedOnce()
    {
        var releases = new ConcurrentBag<StrongBox<int>>();
        Tensor Spoiling()
        {
            float[] values = [.. Enumerable.Range(0, Length).Select(it => (float)it)];
            var count = new StrongBox<int>();
            releases.Add(count);
            return Tensor.FromBuffer(values, release: () =>
            {
                Array.Fill(values, float.NaN);
                Interlocked.Increment(ref count.Value);
            });
        }

        Shelf<Tensor> tensors = new(Spoiling);
        Shelf<TensorView<float>> views = new(() => Spoiling().View<float>());
        Shelf<Counter> counters = new(() => new Counter(7));
        Careless.Run(
            5000,
            tensors.Replace,
            tensors.Close,
            views.Close,
            counters.Replace,
            counters.Close,
            random => tensors.Put(random, Choose(tensors.Any(random), new[] { 0 })!),
            random => views.Put(random, tensors.Any(random).View<float>()),
            random => views.Put(random, Choose(tensors.Any(random), new[] { 0 })!.View<float>()),
            random => counters.Any(random).Keep(random.Next(4) == 0 ? Ramp(1) : tensors.Any(random)),
            random => Equal(Length - 1, tensors.Any(random).ToArray<float>()[^1]),
            random => Equal(Length - 1, views.Any(random)[Length - 1]),
            random => Equal(SumOfSquares, Dot(tensors.Any(random), views.Any(random).AsReadOnlyMemory())),
            random => Equal(14, SumCounters(counters.Any(random), counters.Any(random))),
            random => Equal(7, counters.Any(random).Add(0)),
            random => Equal(14, TotalOf([counters.Any(random), counters.Any(random)])),
            random => Items([66, 66], SumBatches([tensors.Any(random), tensors.Any(random)]).ToArray<float>()),
            random => LastGiven([(Ramp(1), new int[1]), (tensors.Any(random), new int[1])]),
            random => Trade((_, _) => tensors.Any(random)),
            random => Equal(2UL, Repeat(2, _ => counters.Any(random).Value() == 7)),
            _ => Equal(4, Bundle_(4, true).Counter.Value()),
            _ => Equal(5, Ramp(2).View<float>()[1, 2]),
            _ => Equal(0, TokenAndCounter().Item2.Value()));
        tensors.ForgetAll();
        views.ForgetAll();
        counters.ForgetAll();
        Collect();
        Equal(0u, Live());
        Items([1], releases.Select(it => it.Value).Distinct());
    }
}
