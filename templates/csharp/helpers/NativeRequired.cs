#nullable enable

using System.ComponentModel;

namespace DLPack;

/// <summary>Refuses null where a value is not optional. Generated wrappers use it.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public static unsafe class NativeRequired
{
    /// <summary>Throws if an argument is null.</summary>
    public static void Argument(object? value, string name)
    {
        if (value is null)
        {
            throw Missing().InArgument(name);
        }
    }

    /// <summary>Returns a result, or throws if it is null.</summary>
    public static void* Result(void* result) => result is null ? throw Missing().InResult() : result;

    private static TensorException Missing() => new(TensorErrorKind.Malformed, "expected a value, got null");
}
