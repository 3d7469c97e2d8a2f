#nullable enable

using System;
using System.ComponentModel;
using System.Threading;

namespace DLPack;

/// <summary>
/// An object of a native library. Any thread may dispose of it, even during a call. Afterwards its methods throw
/// <see cref="ObjectDisposedException"/>. Several threads may use an object from <c>#[export]</c> at once, and one
/// from an interface file if its library allows that.
/// </summary>
public abstract unsafe class NativeObject : IDisposable
{
    private readonly long _handle;
    private TensorOwner? _owner;

    /// <summary>Takes over a handle, which goes to <paramref name="release"/> once unless it is null.</summary>
    protected NativeObject(void* handle, NativeFunction release)
    {
        _handle = unchecked((long)handle);
        _owner = new TensorOwner(handle is null ? null : () => release.Release(handle));
        MemoryWatch.Made(_owner, bytes: 0);
    }

    /// <summary>Takes over or borrows a handle of an interface file.</summary>
    protected NativeObject(NativeHandle handle)
    {
        _handle = handle.Bits;
        _owner = handle.Owner;
        MemoryWatch.Made(_owner, bytes: 0);
    }

    /// <summary>Takes the place of an object that a constructor has just made, with all that it holds.</summary>
    protected NativeObject(NativeObject made)
    {
        Guard.NotNull(made, nameof(made));
        _handle = made._handle;
        _owner = Interlocked.Exchange(ref made._owner, null);
        made.Dispose();
    }

    /// <summary>Releases the object if nobody disposed of it.</summary>
    ~NativeObject()
    {
        MemoryWatch.Forgotten();
        Dispose();
    }

    internal long HandleBits => _handle;

    internal TensorOwner? OwnerWhileOpen => Volatile.Read(ref _owner);

    /// <summary>
    /// An object's handle, or null for null, for a library that tracks which handles are open. Keep the object alive
    /// until the call has returned.
    /// </summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static void* HandleOf(NativeObject? instance) =>
        instance is null ? null : unchecked((void*)instance._handle);

    /// <summary>Releases the object, as soon as no call is using it and no other object points to it.</summary>
    public void Dispose()
    {
        Interlocked.Exchange(ref _owner, null)?.Release();
        GC.SuppressFinalize(this);
    }

    internal TensorOwner Acquire()
    {
        TensorOwner? owner = Volatile.Read(ref _owner);
        Guard.NotDisposed(owner is null || !owner.TryAcquire(), this);
        GC.KeepAlive(this);
        return owner;
    }
}
