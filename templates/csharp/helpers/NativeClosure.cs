#nullable enable

using System;
using System.ComponentModel;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace DLPack;

/// <summary>
/// A delegate as a C function, which a plain library may call on any threads until this is disposed of. Generated
/// wrappers use it.
/// </summary>
/// <remarks>Each has an address of its own, since a C callback may have no user data, or share it.</remarks>
[EditorBrowsable(EditorBrowsableState.Never)]
public sealed unsafe class NativeClosure : IDisposable
{
    private readonly string _name;
    private Delegate? _entry;
    private ExceptionDispatchInfo? _thrown;

    private NativeClosure(string name)
    {
        _name = name;
        Writer = new NativeWriter(name, isCallback: true);
    }

    /// <summary>The C function, or null if there is no delegate.</summary>
    public nint Pointer { get; private set; }

    /// <summary>For the results. Those are single numbers, which leave it unchanged, so threads can share it.</summary>
    public NativeWriter Writer { get; }

    /// <summary>The first exception, after which the delegate is not called again.</summary>
    public Exception? Thrown => Volatile.Read(ref _thrown)?.SourceException;

    /// <summary>Lends a delegate.</summary>
    /// <param name="target">The argument.</param>
    /// <param name="bind">Makes the delegate with the C signature, which lets no exception out.</param>
    /// <param name="name">What messages call the argument.</param>
    public static NativeClosure Of<TTarget, TEntry>(
        TTarget? target, Func<NativeClosure, TTarget, TEntry> bind, string name)
        where TTarget : Delegate
        where TEntry : Delegate
    {
        var closure = new NativeClosure(name);
        if (target is not null)
        {
            TEntry entry = bind(closure, target);
            closure._entry = entry;
            closure.Pointer = Marshal.GetFunctionPointerForDelegate<TEntry>(entry);
        }

        return closure;
    }

    /// <summary>Keeps an exception for the caller.</summary>
    /// <param name="thrown">The exception.</param>
    /// <param name="unfinished">The reader of the arguments, unless the delegate has got them.</param>
    public void Fail(Exception thrown, NativeReader? unfinished)
    {
        unfinished?.Abandon();
        if (unfinished is not null && thrown is TensorException refusal)
        {
            thrown = refusal.MovedTo($"an argument of the callback `{_name}`");
        }

        Interlocked.CompareExchange(ref _thrown, ExceptionDispatchInfo.Capture(thrown), null);
    }

    /// <summary>Throws the first exception again, with its stack trace.</summary>
    public void ThrowIfFailed() => Volatile.Read(ref _thrown)?.Throw();

    /// <summary>Ends the loan. The C function lasts at least until here.</summary>
    public void Dispose() => GC.KeepAlive(_entry);
}
