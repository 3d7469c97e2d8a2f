#nullable enable

using System;
using System.Collections.Generic;
using System.Threading;

namespace DLPack;

/// <summary>
/// Keeps a view's memory valid while a native call has a span of it. A span does not know its view, so the call
/// publishes the address, and a release that finds one inside its memory is postponed until the call ends.
/// </summary>
/// <remarks>Guards are reused, so there are as many as there have been span arguments at one time.</remarks>
internal sealed class SpanGuard : TensorHold
{
    [ThreadStatic]
    private static SpanGuard? t_lastUsed;

    private static SpanGuard? s_first;
    private static int s_watchedRegions;

    private SpanGuard? _next;

    // 0 while the guard is free.
    private nint _address;
    private List<TensorOwner>? _postponed;

    /// <summary>Whether any span can point into a view. If not, a call needs no guard.</summary>
    public static bool IsNeeded => Volatile.Read(ref s_watchedRegions) != 0;

    /// <summary>Guards an address until the result is released.</summary>
    public static SpanGuard? Begin(nuint address)
    {
        if (address == 0)
        {
            return null;
        }

        return t_lastUsed is SpanGuard guard && guard.TryTake(address) ? guard : t_lastUsed = TakeAny(address);
    }

    /// <summary>Turns the guards on, until <see cref="TryPostpone"/> has returned false for the result.</summary>
    public static Region Watch(nuint start, nuint length)
    {
        Interlocked.Increment(ref s_watchedRegions);
        return new Region(start, length);
    }

    /// <summary>If a call has a span in the region, makes that call finish the owner when it ends.</summary>
    public static bool TryPostpone(Region region, TensorOwner owner)
    {
        for (SpanGuard? guard = Volatile.Read(ref s_first); guard is not null; guard = guard._next)
        {
            lock (guard)
            {
                if (region.Contains(unchecked((nuint)(nint)Volatile.Read(ref guard._address))))
                {
                    (guard._postponed ??= []).Add(owner);
                    return true;
                }
            }
        }

        Interlocked.Decrement(ref s_watchedRegions);
        return false;
    }

    public override void Release()
    {
        List<TensorOwner>? postponed;
        lock (this)
        {
            (postponed, _postponed) = (_postponed, null);
            Volatile.Write(ref _address, IntPtr.Zero);
        }

        postponed?.ForEach(owner => owner.Finish());
    }

    private static SpanGuard TakeAny(nuint address)
    {
        for (SpanGuard? guard = Volatile.Read(ref s_first); guard is not null; guard = guard._next)
        {
            if (guard.TryTake(address))
            {
                return guard;
            }
        }

        var added = new SpanGuard { _address = unchecked((nint)address) };
        do
        {
            added._next = Volatile.Read(ref s_first);
        }
        while (Interlocked.CompareExchange(ref s_first, added, added._next) != added._next);
        return added;
    }

    private bool TryTake(nuint address) =>
        Interlocked.CompareExchange(ref _address, unchecked((nint)address), IntPtr.Zero) == IntPtr.Zero;

    /// <summary>The bytes of a tensor that has given out spans.</summary>
    internal sealed class Region(nuint start, nuint length)
    {
        public bool Contains(nuint address) => unchecked(address - start) < length;
    }
}
