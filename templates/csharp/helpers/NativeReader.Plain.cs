#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace DLPack;

// The cells of an interface file, which may hold anything and are never written to.
public sealed unsafe partial class NativeReader
{
    internal IEnumerable<NativeObject> Objects => (_taken ?? []).OfType<NativeObject>();

    /// <summary>Copies the text in a C array, up to its first zero byte if it has one.</summary>
    public static string Chars(void* chars, int length)
    {
        var bytes = new ReadOnlySpan<byte>(chars, length);
        int zero = bytes.IndexOf((byte)0);
        return Encoding.UTF8.GetString(zero < 0 ? bytes : bytes[..zero]);
    }

    /// <summary>Reads a result, and passes it to <paramref name="release"/> if there is one.</summary>
    /// <exception cref="TensorException">It is null, or has a value that is refused.</exception>
    public T Copy<T>(void* cell, Read<T> read, NativeFunction? release = null)
    {
        NativeRequired.Result(cell);
        try
        {
            return read(this, cell);
        }
        catch
        {
            Abandon();
            throw;
        }
        finally
        {
            release?.Release(cell);
        }
    }

    /// <summary>Reads a result's items. Nothing else releases a handle, so it reads on after a null one.</summary>
    internal T[] CopyItems<T>(void* first, int length, int size, Read<T> read)
    {
        var items = new T[length];
        bool areObjects = typeof(NativeObject).IsAssignableFrom(typeof(T));
        TensorException? refusal = null;
        for (int index = 0; index < length && (refusal is null || areObjects); index++)
        {
            try
            {
                items[index] = read(this, (byte*)first + ((long)index * size));
            }
            catch (TensorException error)
            {
                refusal ??= error.MovedTo($"item {index} of the result");
            }
        }

        if (refusal is not null)
        {
            Abandon();
            throw refusal;
        }

        return items;
    }
}
