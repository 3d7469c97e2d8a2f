#nullable enable

using System;
using System.Diagnostics;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.ConstrainedExecution;
using System.Threading;

namespace DLPack;

/// <summary>
/// Collects forgotten tensors and objects before their native memory piles up. The collector sees only their small
/// wrappers, and nobody knows an object's size, so this watches the size of the process as they are made.
/// </summary>
/// <remarks>
/// The size is the working set plus the bytes of open tensors, which covers devices and pages not yet touched.
/// </remarks>
internal static class MemoryWatch
{
    private const long SmallestGrowth = 64 << 20;
    private const long SmallestWatchedTensor = 4 << 10;

    // Keeps the sum from overflowing, whatever sizes producers claim.
    private const long LargestWatchedTensor = 1L << 40;

    // Reading the working set takes tens of microseconds.
    private const int MillisecondsBetweenReadings = 4;

    // A finalizer may need a lock that the waiting thread holds, so the wait has an end.
    private const int MillisecondsForFinalizers = 1000;

    // Collections by count leave the program this many times their own duration.
    private const int PauseFactor = 10;

    private static readonly object Gate = new();

    private static long s_nextReading;
    private static long s_workingSet;
    private static long s_tensorBytes;
    private static long s_sizeAfterCollection;
    private static long s_sizeLimit;

    // Both count from the last collection. They need not be exact, so threads may lose each other's updates.
    private static long s_made;
    private static long s_forgotten;

    // An allocator may keep what was freed. The process then grows only after garbage has filled all that again, and
    // each size limit would be higher than the last. While the size stays above s_keptSize, we also collect by count.
    private static long s_keptSize;
    private static long s_countLimit = long.MaxValue;
    private static long s_earliestByCount;
    private static long s_shortestPause;

    private static long Size => s_workingSet + Volatile.Read(ref s_tensorBytes);

    /// <summary>Counts a new tensor or object, and collects if that is due.</summary>
    /// <param name="owner">The caller is a user of it.</param>
    /// <param name="bytes">Its size, or 0 if that is unknown.</param>
    public static void Made(TensorOwner owner, long bytes)
    {
        s_made++;
        bool isTooLarge = false;
        if (bytes >= SmallestWatchedTensor)
        {
            owner.WatchedBytes = Math.Min(bytes, LargestWatchedTensor);
            isTooLarge = Interlocked.Add(ref s_tensorBytes, owner.WatchedBytes) + s_workingSet > s_sizeLimit;
        }

        if (isTooLarge || Portable.Milliseconds >= Volatile.Read(ref s_nextReading))
        {
            CollectIfDue();
        }
    }

    /// <summary>Stops counting an owner's bytes.</summary>
    public static void Released(long bytes)
    {
        if (bytes != 0)
        {
            Interlocked.Add(ref s_tensorBytes, -bytes);
        }
    }

    /// <summary>Counts something that a finalizer had to release.</summary>
    public static void Forgotten() => s_forgotten++;

    private static void CollectIfDue()
    {
        // Other threads wait here during a collection, so that they cannot outrun it.
        lock (Gate)
        {
            if (Portable.Milliseconds >= s_nextReading)
            {
                s_workingSet = Environment.WorkingSet;
            }

            bool hasGrown = Size > s_sizeLimit;
            bool hasMadeEnough = s_made >= s_countLimit && Stopwatch.GetTimestamp() >= s_earliestByCount;
            if (s_sizeLimit == 0)
            {
                SetSizeLimit();
            }
            else if ((hasGrown || hasMadeEnough) && GCSettings.LatencyMode != GCLatencyMode.NoGCRegion)
            {
                Collect(hasGrown);
            }

            if (Portable.Milliseconds >= s_nextReading)
            {
                Volatile.Write(ref s_nextReading, Portable.Milliseconds + MillisecondsBetweenReadings);
            }
        }
    }

    private static void Collect(bool hasGrown)
    {
        if (hasGrown)
        {
            s_keptSize = (s_sizeAfterCollection + Size) / 2;
            s_countLimit = Math.Min(s_countLimit, s_made);
        }

        var finalized = new ManualResetEventSlim();
        LastFinalizer.Abandon(finalized);
        long start = Stopwatch.GetTimestamp();
        GC.Collect();
        long pause = Stopwatch.GetTimestamp() - start;
        // The shortest, because a pause that a busy machine has stretched would let garbage pile up.
        s_shortestPause = hasGrown ? pause : Math.Min(s_shortestPause, pause);
        s_earliestByCount = start + (PauseFactor * s_shortestPause);
        finalized.Wait(MillisecondsForFinalizers);

        s_workingSet = Environment.WorkingSet;
        if (s_forgotten == 0 || Size < s_keptSize)
        {
            s_countLimit = long.MaxValue;
        }

        (s_made, s_forgotten) = (0, 0);
        SetSizeLimit();
    }

    /// <summary>Lets the process grow by half, or by half of what the machine or container has left.</summary>
    private static void SetSizeLimit()
    {
        s_sizeAfterCollection = Size;
        long left = Portable.AvailableBytes - s_workingSet;
        long growth = (left > 0 ? Math.Min(s_sizeAfterCollection, left) : s_sizeAfterCollection) / 2;
        s_sizeLimit = s_sizeAfterCollection + Math.Max(growth, SmallestGrowth);
    }

    /// <summary>A critical finalizer runs after the ordinary ones of the same collection.</summary>
    private sealed class LastFinalizer(ManualResetEventSlim finalized) : CriticalFinalizerObject
    {
        ~LastFinalizer() => finalized.Set();

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Abandon(ManualResetEventSlim finalized) => _ = new LastFinalizer(finalized);
    }
}
