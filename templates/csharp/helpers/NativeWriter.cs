#nullable enable

using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Diagnostics.CodeAnalysis;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace DLPack;

/// <summary>
/// Makes the C form of one list, record or other compound value, and holds all that it points to until it is disposed
/// of. Generated wrappers use it.
/// </summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public sealed unsafe partial class NativeWriter : IDisposable
{
    private readonly string _name;
    private readonly bool _isCallback;
    private NativeArena _arena;
    private List<TensorOwner>? _lent;
    private List<nint>? _given;
    private List<GCHandle>? _pins;
    private List<NativeObject>? _objects;

    // The field or the index at each level. Only a refusal puts it into words.
    private (string? Field, int Index)[]? _place;
    private int _depth;

    /// <summary>For the argument with this name.</summary>
    public NativeWriter(string name)
        : this(name, isCallback: false)
    {
    }

    /// <summary>For an argument, or for the results of the callback with this name.</summary>
    internal NativeWriter(string name, bool isCallback)
    {
        _name = name;
        _isCallback = isCallback;
    }

    /// <summary>The address of a copy of a cell.</summary>
    public nint Box<TCell>(TCell cell) where TCell : unmanaged
    {
        var copy = (TCell*)_arena.Allocate(sizeof(TCell));
        *copy = cell;
        return (nint)copy;
    }

    /// <summary>Refuses a negative count.</summary>
    public nuint Size(USize size) => size.IsValid ? size : throw Here(size.Refusal());

    /// <summary>Encodes text or a path.</summary>
    public NativeSlice Text(string? text)
    {
        Require(text, "text");
        int length;
        try
        {
            length = NativeText.Strict.GetByteCount(text);
        }
        catch (EncoderFallbackException cause)
        {
            throw Here(NativeText.LoneSurrogate(cause));
        }

        var bytes = (byte*)_arena.Allocate(length + 1L);
        NativeText.Encode(text, bytes, length);
        return new NativeSlice(bytes, length);
    }

    /// <summary>Pins bytes.</summary>
    public NativeSlice Blob(byte[]? bytes)
    {
        Require(bytes, "bytes");
        var pin = GCHandle.Alloc(bytes, GCHandleType.Pinned);
        (_pins ??= []).Add(pin);
        return new NativeSlice((void*)pin.AddrOfPinnedObject(), bytes.Length);
    }

    /// <summary>Lends a tensor, whose memory stays even if it is disposed of meanwhile.</summary>
    public nint Lend(Tensor? tensor, bool readOnly)
    {
        Require(tensor, "a tensor");
        var managed = (DLManagedTensorVersioned*)_arena.Allocate(sizeof(DLManagedTensorVersioned));
        var axes = (long*)_arena.Allocate(2 * sizeof(long) * tensor.Extents.Length);
        try
        {
            (_lent ??= []).Add(tensor.Lend(managed, axes, readOnly));
        }
        catch (ObjectDisposedException)
        {
            throw Disposed();
        }

        return (nint)managed;
    }

    /// <summary>Exports a tensor, which is the library's from <see cref="Complete"/> on.</summary>
    public nint Give(Tensor? tensor)
    {
        Require(tensor, "a tensor");
        try
        {
            var managed = (nint)tensor.ToRaw();
            (_given ??= []).Add(managed);
            return managed;
        }
        catch (ObjectDisposedException)
        {
            throw Disposed();
        }
        catch (TensorException error)
        {
            throw Here(error);
        }
    }

    /// <summary>Keeps an object from being finalized. The library checks the handle, even a null one.</summary>
    public nint Handle(NativeObject? instance)
    {
        if (instance is not null)
        {
            (_objects ??= []).Add(instance);
        }

        return (nint)NativeObject.HandleOf(instance);
    }

    /// <summary>Writes each item of a list.</summary>
    public NativeSlice List<T, TCell>(IReadOnlyList<T>? items, Func<NativeWriter, T, TCell> write)
        where TCell : unmanaged
    {
        Require(items, "a list");
        int count = items.Count;
        if (count is < 0 or > NativeConvention.MostItems)
        {
            string message = $"expected at most {NativeConvention.MostItems} items, got {count}";
            throw Here(new TensorException(TensorErrorKind.TooLarge, message));
        }

        var cells = (TCell*)_arena.Allocate((long)count * sizeof(TCell));
        WriteItems(items, count, write, cells);
        return new NativeSlice(cells, count);
    }

    /// <summary>Writes each item of a list that must have this length.</summary>
    public void Array<T, TCell>(IReadOnlyList<T>? items, int length, Func<NativeWriter, T, TCell> write, TCell* cells)
        where TCell : unmanaged
    {
        Require(items, "a list");
        if (items.Count != length)
        {
            throw Here(new TensorException(TensorErrorKind.Mismatch, $"expected {length} items, got {items.Count}"));
        }

        WriteItems(items, length, write, cells);
    }

    /// <summary>Goes into a record, and refuses null.</summary>
    public void EnterRecord([NotNull] object? record)
    {
        Require(record, "a record");
        Enter();
    }

    /// <summary>Goes into a tuple.</summary>
    public void Enter()
    {
        _place ??= new (string?, int)[NativeConvention.MostNesting + 1];
        _depth++;
    }

    /// <summary>Moves to a field of the record that was entered last.</summary>
    public NativeWriter At(string field)
    {
        _place![_depth - 1].Field = field;
        return this;
    }

    /// <summary>Moves to an item of the tuple that was entered last.</summary>
    public NativeWriter At(int index)
    {
        _place![_depth - 1] = (null, index);
        return this;
    }

    /// <summary>Comes out of a record or a tuple.</summary>
    public void Leave() => _depth--;

    /// <summary>Leaves the exported tensors and claimed objects to the library, which must release them.</summary>
    public void Complete()
    {
        _given = null;
        _claimed?.ForEach(static claim => NativeUse.Give(claim.Instance, claim.Owner));
    }

    /// <summary>Releases all that it holds. It can then write another value.</summary>
    public void Dispose()
    {
        _given?.ForEach(static managed => TensorExports.Delete((void*)managed));
        _claimed?.ForEach(static claim => claim.Owner.Unclaim());
        _lent?.ForEach(static owner => owner.Release());
        _pins?.ForEach(static pin => pin.Free());
        _arena.Free();
        (_given, _claimed, _lent, _pins, _objects, _depth) = (null, null, null, null, null, 0);
    }

    private void WriteItems<T, TCell>(
        IReadOnlyList<T> items, int count, Func<NativeWriter, T, TCell> write, TCell* cells)
        where TCell : unmanaged
    {
        Enter();
        for (int index = 0; index < count; index++)
        {
            cells[index] = write(At(index), items[index]);
        }

        Leave();
    }

    private void Require([NotNull] object? value, string expected) => _ = value ?? throw Missing(expected);

    private TensorException Missing(string expected) =>
        Here(new TensorException(TensorErrorKind.Malformed, $"expected {expected}, got null"));

    private ObjectDisposedException Disposed() =>
        new(objectName: null, $"{Place()}: expected a tensor, got one that is disposed of");

    private TensorException Here(TensorException error) => error.MovedTo(Place());

    /// <summary>As the library words it.</summary>
    private string Place()
    {
        string path = string.Concat(
            (_place ?? []).Take(_depth).Select(it => it.Field is null ? $"[{it.Index}]" : $".{it.Field}"));
        return !_isCallback ? $"argument `{_name}{path}`"
            : _depth == 0 ? $"the callback `{_name}`: the result"
            : $"the callback `{_name}`: `result{path}`";
    }
}
