#nullable enable

using System;
using System.Collections.Generic;
using System.Threading;

namespace DLPack;

/// <summary>Something that keeps memory valid until it is released.</summary>
internal abstract class TensorHold
{
    /// <summary>It never throws, because its caller may be native code or a finalizer.</summary>
    public abstract void Release();
}

/// <summary>Counts the users of a tensor's memory or of an object, and releases it after the last.</summary>
internal class TensorOwner(Action? release) : TensorHold
{
    private const int MaxDepth = 32;

    // The bit of _users that keeps new users out, while a call takes an object over and ever after.
    private const long Claimed = long.MinValue;

    // One object, because each use of a thread's static is a call into the runtime.
    [ThreadStatic]
    private static Releases? t_releases;

    private Action? _release = release;
    private long _users = 1;
    private bool _isGivenAway;
    private HashSet<TensorOwner>? _held;
    private SpanGuard.Region? _spanned;

    /// <summary>Whether the memory is a plain array, which a span keeps valid by itself.</summary>
    public bool IsManaged { get; set; }

    /// <summary>The bytes that <see cref="MemoryWatch"/> counts until the release.</summary>
    public long WatchedBytes { get; set; }

    /// <summary>Adds a user, unless the last one has gone or it is claimed.</summary>
    public bool TryAcquire()
    {
        for (long seen = Volatile.Read(ref _users); seen > 0; seen = Volatile.Read(ref _users))
        {
            if (Interlocked.CompareExchange(ref _users, seen + 1, seen) == seen)
            {
                return true;
            }
        }

        return false;
    }

    /// <summary>Removes a user.</summary>
    public sealed override void Release()
    {
        if ((Interlocked.Decrement(ref _users) & ~Claimed) == 0)
        {
            Finish();
        }
    }

    /// <summary>Keeps new users out, if there is just one besides the caller.</summary>
    public bool TryClaim() => Interlocked.CompareExchange(ref _users, 2 | Claimed, 2) == 2;

    /// <summary>Leaves the release to the library. The caller has claimed it, and what it holds stays held.</summary>
    public void GiveAway() => (_release, _isGivenAway) = (null, true);

    /// <summary>Ends the caller's claim, unless it has been given away.</summary>
    public void Unclaim()
    {
        if (!_isGivenAway)
        {
            // The sum wraps around, which clears the bit.
            Interlocked.Add(ref _users, Claimed);
        }
    }

    /// <summary>Keeps another until after this one's release. The caller is a user of both.</summary>
    public void Hold(TensorOwner other)
    {
        lock (this)
        {
            if (other != this && (_held ??= []).Add(other))
            {
                Interlocked.Increment(ref other._users);
            }
        }
    }

    /// <summary>What it holds now. The caller is a user of it.</summary>
    public List<TensorOwner> Held()
    {
        lock (this)
        {
            return _held is null ? [] : new(_held);
        }
    }

    /// <summary>Records that spans point into these bytes, so that the release waits for calls that have one.</summary>
    public void GuardSpans(nuint start, nuint length)
    {
        lock (this)
        {
            _spanned ??= SpanGuard.Watch(start, length);
        }
    }

    /// <summary>Runs the release once no user is left, or leaves that to a call that still has a span.</summary>
    public void Finish()
    {
        if (_spanned is not null && SpanGuard.TryPostpone(_spanned, this))
        {
            return;
        }

        // A release may release another tensor, so a long chain would overflow the stack. Past a fixed depth, it
        // waits until the release around it has returned.
        Releases releases = t_releases ??= new();
        if (releases.Depth == MaxDepth)
        {
            releases.Pending.Enqueue(this);
            return;
        }

        releases.Depth++;
        RunRelease();
        while (releases.Pending.Count > 0)
        {
            releases.Pending.Dequeue().RunRelease();
        }

        releases.Depth--;
    }

    /// <summary>Releases the memory itself. It is called once.</summary>
    protected virtual void Free()
    {
        Action? action = _release;
        _release = null;
        action?.Invoke();
    }

    private void RunRelease()
    {
        HashSet<TensorOwner>? held = _held;
        _held = null;
        try
        {
            Free();
        }
        catch (Exception error)
        {
            Console.Error.WriteLine($"The release of a tensor failed: {error}");
        }

        MemoryWatch.Released(WatchedBytes);
        if (held is not null)
        {
            foreach (TensorOwner other in held)
            {
                other.Release();
            }
        }
    }

    /// <summary>The releases in progress on one thread.</summary>
    private sealed class Releases
    {
        public int Depth { get; set; }

        public Queue<TensorOwner> Pending { get; } = new();
    }
}
