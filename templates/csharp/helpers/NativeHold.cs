#nullable enable

using System.ComponentModel;

namespace DLPack;

/// <summary>
/// Keeps an argument valid while a plain C function uses it, and for as long as an object points to it afterwards.
/// Generated wrappers use it.
/// </summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public readonly unsafe ref struct NativeHold
{
    private readonly TensorOwner? _owner;

    /// <summary>Holds an object, or nothing for null.</summary>
    public NativeHold(NativeObject? instance)
        : this(NativeObject.HandleOf(instance), instance?.Acquire())
    {
    }

    /// <summary>Takes over one use of the owner.</summary>
    internal NativeHold(void* pointer, TensorOwner? owner)
    {
        Handle = pointer;
        _owner = owner;
    }

    /// <summary>What the function takes, or null for null.</summary>
    public void* Handle { get; }

    /// <summary>Keeps this argument until another has been released.</summary>
    public void KeepFor(in NativeHold holder)
    {
        if (_owner is not null)
        {
            holder._owner?.Hold(_owner);
        }
    }

    /// <summary>Keeps this argument until an object in the result has been released.</summary>
    public void KeepFor(NativeObject? holder)
    {
        using var result = new NativeHold(holder);
        KeepFor(result);
    }

    /// <summary>Keeps this argument until a tensor in the result has been released.</summary>
    public void KeepFor(Tensor? holder)
    {
        using var result = new NativeHold(null, holder?.Acquire());
        KeepFor(result);
    }

    /// <summary>Ends the call's hold. Call it exactly once.</summary>
    public void Dispose() => _owner?.Release();
}
