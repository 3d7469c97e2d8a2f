#nullable enable

using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace DLPack;

/// <summary>
/// Announces that a thread is using a view's memory, so that disposing of the view waits for it. Each thread writes
/// to a cache line of its own, because parallel loops would fight over one counter.
/// </summary>
internal readonly ref struct TensorAccess
{
    // Slots lie 128 bytes apart, and none is next to the array's length, which every thread reads.
    private const int Spacing = 16;
    private static readonly int Count = 4 << (int)Math.Ceiling(Math.Log(Environment.ProcessorCount, 2));
    private static readonly long[] Slots = new long[(Count + 1) * Spacing];

    private static long s_lastId;

    private readonly Span<long> _slot;

    /// <summary>Begins an access, with a full fence. Check afterwards that the view is not disposed of.</summary>
    /// <param name="view">The view's number from <see cref="NewId"/>.</param>
    public TensorAccess(long view)
    {
        ref long slot = ref Slot(Environment.CurrentManagedThreadId);
        if (Interlocked.CompareExchange(ref slot, view, 0) != 0)
        {
            slot = ref TakeAnySlot(view);
        }

        _slot = MemoryMarshal.CreateSpan(ref slot, 1);
    }

    /// <summary>A number that no other view has, and that is not 0.</summary>
    public static long NewId() => Interlocked.Increment(ref s_lastId);

    /// <summary>Returns when each access that had begun has ended.</summary>
    public static void WaitForAll(long view)
    {
        SpinWait wait = default;
        for (int index = 0; index < Count; index++)
        {
            while (Volatile.Read(ref Slot(index)) == view)
            {
                wait.SpinOnce();
            }
        }
    }

    public void Dispose() => Volatile.Write(ref MemoryMarshal.GetReference(_slot), 0);

    private static ref long Slot(int index) => ref Slots[((index & (Count - 1)) + 1) * Spacing];

    private static ref long TakeAnySlot(long view)
    {
        for (int index = Environment.CurrentManagedThreadId; ; Thread.Yield())
        {
            for (int step = 1; step <= Count; step++)
            {
                if (Interlocked.CompareExchange(ref Slot(index + step), view, 0) == 0)
                {
                    return ref Slot(index + step);
                }
            }
        }
    }
}
