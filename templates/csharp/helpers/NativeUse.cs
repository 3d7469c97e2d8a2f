#nullable enable

using System;

namespace DLPack;

/// <summary>Decides whether a plain C function may borrow an object, or take it over.</summary>
internal static class NativeUse
{
    /// <summary>Adds a user, and claims the object if it is to be given. Returns null if that is refused.</summary>
    public static TensorOwner? TryBegin(NativeObject instance, bool toGive)
    {
        TensorOwner? owner = instance.OwnerWhileOpen;
        if (owner is null || (toGive && owner is BorrowedOwner) || !owner.TryAcquire())
        {
            return null;
        }

        if (toGive && !TryClaim(instance, owner))
        {
            owner.Release();
            return null;
        }

        GC.KeepAlive(instance);
        return owner;
    }

    /// <summary>Closes a claimed object without releasing it.</summary>
    public static void Give(NativeObject instance, TensorOwner owner)
    {
        owner.GiveAway();
        instance.Dispose();
    }

    /// <summary>Says why <see cref="TryBegin"/> has refused the object at this place.</summary>
    public static Exception Refusal(NativeObject instance, bool toGive, string place)
    {
        string type = instance.GetType().Name;
        TensorOwner? owner = instance.OwnerWhileOpen;
        if (owner is null || !toGive)
        {
            string closed = owner is null ? "a closed one" : "one that a call is taking";
            return new ObjectDisposedException(objectName: null, $"{place}: expected an open {type}, got {closed}");
        }

        string used = owner is BorrowedOwner ? "a borrowed one" : "one that a call or another object uses";
        return new TensorException(
            TensorErrorKind.InvalidValue, $"{place}: expected a {type} to give away, got {used}");
    }

    private static bool TryClaim(NativeObject instance, TensorOwner owner)
    {
        if (!owner.TryClaim())
        {
            return false;
        }

        // Only while the object is open is it the one other user. After that, it may be a call or a holder.
        bool isOpen = instance.OwnerWhileOpen is not null;
        if (!isOpen)
        {
            owner.Unclaim();
        }

        return isOpen;
    }
}
