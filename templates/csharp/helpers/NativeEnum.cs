#nullable enable

using System;
using System.ComponentModel;

namespace DLPack;

/// <summary>Checks the enums of a library that does not check them itself. Generated wrappers use it.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public static class NativeEnum
{
    /// <summary>Throws if an argument is no member of its enum.</summary>
    public static void Check<T>(T value, string name) where T : struct, Enum
    {
        if (!Portable.IsDefined(value))
        {
            throw Unknown(value).InArgument(name);
        }
    }

    /// <summary>The same for an argument that may be absent.</summary>
    public static void Check<T>(T? value, string name) where T : struct, Enum
    {
        if (value is T present)
        {
            Check(present, name);
        }
    }

    /// <summary>Returns a result, or throws if it is no member of its enum.</summary>
    public static T Take<T>(T result) where T : struct, Enum =>
        Portable.IsDefined(result) ? result : throw Unknown(result).InResult();

    internal static TensorException Unknown<T>(T value) where T : struct, Enum =>
        new(TensorErrorKind.InvalidValue, $"expected a value of {typeof(T).Name}, got {value:D}");
}
