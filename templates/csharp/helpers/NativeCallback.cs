#nullable enable

using System;
using System.ComponentModel;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

namespace DLPack;

/// <summary>A delegate that a library may call until this is disposed of. Generated wrappers use it.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public sealed unsafe class NativeCallback : IDisposable
{
#if NETSTANDARD
    private static readonly Entry RootedEntry = CallFromNative;
    private static readonly void* Function = (void*)Marshal.GetFunctionPointerForDelegate(RootedEntry);
#else
    private static readonly void* Function =
        (delegate* unmanaged[Cdecl]<nint, void*, void*, byte*, int>)&CallFromNative;
#endif

    private static long s_failures;

    private readonly Invoke _invoke;
    private GCHandle _self;
    private ExceptionDispatchInfo? _thrown;

    // Tells which of a call's callbacks threw last.
    private long _thrownAt;

    /// <summary>Lends a delegate.</summary>
    /// <param name="target">The argument. If it is null, the library is not to get <see cref="Cell"/>.</param>
    /// <param name="invoke">What calls a delegate of that type.</param>
    /// <param name="name">What messages call the argument.</param>
    public NativeCallback(Delegate? target, Invoke invoke, string name)
    {
        Target = target;
        _invoke = invoke;
        Writer = new NativeWriter(name, isCallback: true);
        _self = GCHandle.Alloc(this);
    }

    /// <summary>Reads the arguments, calls <see cref="Target"/>, and writes its result.</summary>
    public delegate void Invoke(NativeCallback callback, void* arguments, void* result);

#if NETSTANDARD
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate int Entry(nint context, void* arguments, void* result, byte* error);
#endif

    /// <summary>The caller's delegate.</summary>
    public Delegate? Target { get; }

    /// <summary>For the arguments.</summary>
    public NativeReader Reader { get; } = new();

    /// <summary>For the result, which it holds until the next call.</summary>
    public NativeWriter Writer { get; }

    /// <summary>What the library takes the address of.</summary>
    public Lent Cell => new(Function, GCHandle.ToIntPtr(_self));

    /// <summary>Throws the last exception of a failed call's callbacks, or else returns the failure.</summary>
    public static Exception RethrowOr(Exception failure, params NativeCallback[] callbacks)
    {
        if (callbacks.OrderBy(it => it._thrownAt).Last()._thrown is ExceptionDispatchInfo thrown)
        {
            (failure as IDisposable)?.Dispose();
            thrown.Throw();
        }

        return failure;
    }

    /// <summary>Ends the loan. Call it exactly once.</summary>
    public void Dispose()
    {
        Writer.Dispose();
        _self.Free();
    }

#if NETSTANDARD
    [MonoPInvokeCallback(typeof(Entry))]
#else
    [UnmanagedCallersOnly(CallConvs = [typeof(CallConvCdecl)])]
#endif
    private static int CallFromNative(nint context, void* arguments, void* result, byte* error) =>
        ((NativeCallback)GCHandle.FromIntPtr(context).Target!).TryCall(arguments, result, error) ? 0 : 1;

    /// <summary>Writes as many whole characters as fit.</summary>
    private static void WriteMessage(Exception thrown, byte* error)
    {
        var room = new Span<byte>(error, NativeConvention.ErrorBytes - 1);
        int length = 0;
        try
        {
            Encoding.UTF8.GetEncoder().Convert(thrown.Message.AsSpan(), room, flush: true, out _, out length, out _);
        }
        catch (Exception)
        {
            // An exception's own class makes its message, and may throw. The library then gets none.
        }

        error[length] = 0;
    }

    /// <summary>No exception may unwind into the library.</summary>
    private bool TryCall(void* arguments, void* result, byte* error)
    {
        try
        {
            Writer.Dispose();
            _invoke(this, arguments, result);
            Writer.Complete();
            return true;
        }
        catch (Exception thrown)
        {
            _thrown = ExceptionDispatchInfo.Capture(thrown);
            _thrownAt = Interlocked.Increment(ref s_failures);
            Reader.Abandon();
            Writer.Dispose();
            WriteMessage(thrown, error);
            return false;
        }
    }

    /// <summary>The C form of a callback.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Lent
    {
        private readonly void* _function;
        private readonly nint _context;

        internal Lent(void* function, nint context)
        {
            _function = function;
            _context = context;
        }
    }
}
