#nullable enable

using System;
using System.Diagnostics.CodeAnalysis;

namespace DLPack;

/// <summary>The usual checks of arguments, which .NET Standard lacks. Each throws from a method of its own.</summary>
internal static unsafe class Guard
{
    public static void NotNull([NotNull] object? value, string name) => _ = value ?? throw Missing(name);

    public static void NotNull(void* value, string name)
    {
        if (value is null)
        {
            throw Missing(name);
        }
    }

    public static void NotDisposed([DoesNotReturnIf(true)] bool isDisposed, object instance)
    {
        if (isDisposed)
        {
            throw Disposed(instance);
        }
    }

    /// <summary>Throws unless the value is from 0 to <paramref name="most"/>.</summary>
    public static void UpTo(long value, long most, string name)
    {
        if (value < 0 || value > most)
        {
            throw OutOfRange(value, most, name);
        }
    }

    private static ArgumentNullException Missing(string name) => new(name);

    private static ObjectDisposedException Disposed(object instance) => new(instance.GetType().FullName);

    private static ArgumentOutOfRangeException OutOfRange(long value, long most, string name) =>
        new(name, $"expected 0 to {most}, got {TensorText.Number(value)}");
}
