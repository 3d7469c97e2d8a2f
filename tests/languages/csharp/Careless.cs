using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

/// <summary>Takes random steps on several threads. DLPACK_SEED repeats each thread's choices.</summary>
static class Careless
{
    const int Threads = 4;

    public static void Run(int stepsPerThread, params Action<Random>[] steps)
    {
        long seed = Environment.GetEnvironmentVariable("DLPACK_SEED") is { Length: > 0 } given
            ? unchecked((long)UInt128.Parse(given))
            : Random.Shared.Next();
        Console.WriteLine($"DLPACK_SEED={seed}");
        Task Start(int thread) => Task.Factory.StartNew(
            () => Walk(new Random((seed + thread).GetHashCode()), stepsPerThread, steps),
            TaskCreationOptions.LongRunning);
        Task.WaitAll([.. Enumerable.Range(0, Threads).Select(Start)]);
    }

    static void Walk(Random random, int count, Action<Random>[] steps)
    {
        for (int done = 0; done < count; done++)
        {
            if (random.Next(500) == 0)
            {
                GC.Collect(random.Next(GC.MaxGeneration + 1));
            }

            try
            {
                steps[random.Next(steps.Length)](random);
            }
            catch (ObjectDisposedException)
            {
                // Another thread was faster.
            }
        }
    }
}

/// <summary>A few things that all threads use. What gets replaced is forgotten.</summary>
sealed class Shelf<T>(Func<T> make) where T : class, IDisposable
{
    readonly T?[] _places = new T?[6];

    public T Any(Random random) => _places[random.Next(_places.Length)] ??= make();

    public void Put(Random random, T item) => _places[random.Next(_places.Length)] = item;

    public void Replace(Random random) => Put(random, make());

    /// <summary>It may stay on the shelf, for other threads to trip over.</summary>
    public void Close(Random random)
    {
        int place = random.Next(_places.Length);
        (random.Next(2) == 0 ? _places[place] : Interlocked.Exchange(ref _places[place], null))?.Dispose();
    }

    public void ForgetAll() => Array.Clear(_places);
}
