#nullable enable

using System;
using System.Collections;
using System.ComponentModel;
using System.Runtime.CompilerServices;

namespace DLPack;

/// <summary>Closes a record or an error as a whole. Generated wrappers use it.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public static class NativeResources
{
    /// <summary>Disposes of each tensor, object and record in a field, through its lists and tuples.</summary>
    public static void Dispose(object? value)
    {
        switch (value)
        {
            case IDisposable resource:
                resource.Dispose();
                break;
            case ITuple tuple:
                for (int index = 0; index < tuple.Length; index++)
                {
                    Dispose(tuple[index]);
                }

                break;
            case IEnumerable items and not (string or byte[]):
                foreach (object? item in items)
                {
                    Dispose(item);
                }

                break;
        }
    }
}
