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
    private readonly NativeObject? _claimed;

    /// <summary>Holds an object, or nothing for null.</summary>
    public NativeHold(NativeObject? instance)
        : this(NativeObject.HandleOf(instance), instance?.Acquire())
    {
    }

    /// <summary>Holds an object, or nothing for null.</summary>
    /// <param name="instance">The argument.</param>
    /// <param name="name">What messages call it.</param>
    /// <param name="toGive">Whether the function may take it over, so that nothing else may use it.</param>
    public NativeHold(NativeObject? instance, string name, bool toGive = false)
    {
        if (instance is not null)
        {
            Owner = NativeUse.TryBegin(instance, toGive)
                ?? throw NativeUse.Refusal(instance, toGive, $"argument `{name}`");
            Handle = NativeObject.HandleOf(instance);
            Number = instance.HandleBits;
            _claimed = toGive ? instance : null;
        }
    }

    /// <summary>Takes over one use of the owner.</summary>
    internal NativeHold(void* pointer, TensorOwner? owner)
    {
        Handle = pointer;
        Owner = owner;
    }

    /// <summary>What the function takes, or null for null.</summary>
    public void* Handle { get; }

    /// <summary>The same for a handle that is an integer.</summary>
    public long Number { get; }

    internal TensorOwner? Owner { get; }

    /// <summary>Keeps this argument until another has been released.</summary>
    public void KeepFor(in NativeHold holder)
    {
        if (Owner is not null && holder.Owner is not null)
        {
            BorrowedOwner.Keep(Owner, holder.Owner);
        }
    }

    /// <summary>Keeps this argument until an object in the result has been released.</summary>
    public void KeepFor(NativeObject? holder) => KeepForResult(holder?.Acquire());

    /// <summary>Keeps this argument until a tensor in the result has been released.</summary>
    public void KeepFor(Tensor? holder) => KeepForResult(holder?.Acquire());

    /// <summary>Keeps this argument until each object in a struct or a list of the result has been released.</summary>
    public void KeepFor(NativeReader holders)
    {
        foreach (NativeObject holder in holders.Objects)
        {
            KeepFor(holder);
        }
    }

    /// <summary>Closes an object that the function takes over, without releasing it.</summary>
    public void Complete()
    {
        if (_claimed is not null)
        {
            NativeUse.Give(_claimed, Owner!);
        }
    }

    /// <summary>Ends the call's hold. Call it exactly once.</summary>
    public void Dispose()
    {
        if (_claimed is not null)
        {
            Owner!.Unclaim();
        }

        Owner?.Release();
    }

    /// <summary>Takes over one use of the result.</summary>
    private void KeepForResult(TensorOwner? result)
    {
        if (Owner is not null)
        {
            result?.Hold(Owner);
        }

        result?.Release();
    }
}
