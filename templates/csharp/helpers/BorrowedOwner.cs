#nullable enable

using System.Collections.Generic;

namespace DLPack;

/// <summary>Releases nothing itself, and stands for what it holds: the objects that a borrowed one is in.</summary>
internal sealed class BorrowedOwner() : TensorOwner(null)
{
    // Stands for the library, whose own objects last as long as the process.
    private static readonly TensorOwner Library = new(null);

    /// <summary>Keeps one argument for as long as another may point to it. The caller is a user of both.</summary>
    /// <remarks>
    /// A borrowed object outlives its wrapper, so the hold is between the owners behind the two. That also keeps two
    /// parts of one object from holding it open.
    /// </remarks>
    public static void Keep(TensorOwner held, TensorOwner holder)
    {
        if (held is not BorrowedOwner && holder is not BorrowedOwner)
        {
            holder.Hold(held);
            return;
        }

        List<TensorOwner> kept = Behind(held);
        List<TensorOwner> keepers = Behind(holder);
        foreach (TensorOwner keeper in keepers.Count == 0 ? [Library] : keepers)
        {
            kept.ForEach(keeper.Hold);
        }
    }

    /// <summary>It does not recurse, since each node of a linked list may be borrowed from the one before.</summary>
    private static List<TensorOwner> Behind(TensorOwner first)
    {
        List<TensorOwner> found = [];
        HashSet<TensorOwner> seen = [];
        var pending = new Queue<TensorOwner>();
        pending.Enqueue(first);
        while (pending.TryDequeue(out TensorOwner? owner))
        {
            if (!seen.Add(owner))
            {
                continue;
            }

            if (owner is BorrowedOwner)
            {
                owner.Held().ForEach(pending.Enqueue);
            }
            else
            {
                found.Add(owner);
            }
        }

        return found;
    }
}
