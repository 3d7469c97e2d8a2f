#nullable enable

using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Text;

namespace DLPack;

/// <summary>
/// Makes a value of the C form of a list, a record or another compound value. If that fails halfway, it disposes of
/// the tensors and objects that it had taken. Generated wrappers use it.
/// </summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public sealed unsafe partial class NativeReader
{
    private List<IDisposable>? _taken;

    /// <summary>For one result, or for the arguments of a callback.</summary>
    public NativeReader()
    {
    }

    /// <summary>Reads one type's cell.</summary>
    public delegate T Read<T>(NativeReader reader, void* cell);

    /// <summary>Makes the exception of an error's variant, from the struct of its fields.</summary>
    public delegate TensorException ReadError(NativeReader reader, int variant, void* cell, TensorException failure);

    /// <summary>Reads a result, and releases what is left of it.</summary>
    public static T Take<T>(void* result, Read<T> read, NativeFunction release)
    {
        var reader = new NativeReader();
        try
        {
            T value = read(reader, result);
            reader.Complete();
            return value;
        }
        finally
        {
            reader.Abandon();
            release.Release(result);
        }
    }

    /// <summary>The library's own error, if the call left one, and otherwise <paramref name="failure"/>.</summary>
    public static Exception TakeError(NativeError* error, Exception failure, ReadError read, NativeFunction release)
    {
        // The variant's position is followed by a pointer to its fields.
        Exception ReadThrown(NativeReader reader, void* thrown) =>
            failure is TensorException plain ? read(reader, *(int*)thrown, ((void**)thrown)[1], plain) : failure;

        return error->Thrown == 0 ? failure : Take((void*)error->Thrown, ReadThrown, release);
    }

    /// <summary>Takes a pointer out of its cell, so that the library does not release it.</summary>
    public static void* TakePointer(void* cell)
    {
        void* pointer = *(void**)cell;
        *(void**)cell = null;
        return pointer;
    }

    /// <summary>Copies text.</summary>
    public static string Text(void* cell) => Encoding.UTF8.GetString(((NativeSlice*)cell)->Bytes);

    /// <summary>Copies a path.</summary>
    /// <exception cref="TensorException">It is no UTF-8, so a string would name another file.</exception>
    public static string Path(void* cell)
    {
        try
        {
            return NativeText.Strict.GetString(((NativeSlice*)cell)->First, ((NativeSlice*)cell)->Length);
        }
        catch (DecoderFallbackException)
        {
            string message = $"expected a path in UTF-8, got \"{Text(cell)}\"";
            throw new TensorException(TensorErrorKind.InvalidValue, message).InResult();
        }
    }

    /// <summary>Copies bytes.</summary>
    public static byte[] Blob(void* cell) => ((NativeSlice*)cell)->Bytes.ToArray();

    /// <summary>Opens a tensor that is lent to a callback.</summary>
    public static LentView View(void* cell) => new(*(DLManagedTensorVersioned**)cell);

    /// <summary>The same, for elements that are known to be of this type.</summary>
    public static LentView<T> View<T>(void* cell) where T : unmanaged => new(View(cell));

    /// <summary>Takes a tensor out of its cell.</summary>
    public Tensor TakeTensor(void* cell) => Track(NativeTensor.TakeAny(TakePointer(cell)));

    /// <summary>Notes a tensor or an object that has been taken, and returns it.</summary>
    public T Track<T>(T taken) where T : IDisposable
    {
        (_taken ??= []).Add(taken);
        return taken;
    }

    /// <summary>Reads a list whose cells have this size.</summary>
    public IReadOnlyList<T> List<T>(void* cell, int size, Read<T> read) =>
        Array(((NativeSlice*)cell)->First, ((NativeSlice*)cell)->Length, size, read);

    /// <summary>Reads cells that lie side by side.</summary>
    public IReadOnlyList<T> Array<T>(void* first, int length, int size, Read<T> read)
    {
        var items = new T[length];
        for (int index = 0; index < length; index++)
        {
            items[index] = read(this, (byte*)first + ((long)index * size));
        }

        return items;
    }

    /// <summary>Leaves what has been taken to its new owner.</summary>
    public void Complete() => _taken = null;

    /// <summary>Disposes of what has been taken since <see cref="Complete"/>.</summary>
    public void Abandon()
    {
        _taken?.ForEach(static taken => taken.Dispose());
        _taken = null;
    }
}
