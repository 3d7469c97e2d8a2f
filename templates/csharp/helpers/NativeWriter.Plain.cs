#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace DLPack;

// The cells of an interface file, whose library checks nothing.
public sealed unsafe partial class NativeWriter
{
    private List<(NativeObject Instance, TensorOwner Owner)>? _claimed;

    /// <summary>Refuses a value that is no member of its enum.</summary>
    public T Member<T>(T value) where T : struct, Enum =>
        Portable.IsDefined(value) ? value : throw Here(NativeEnum.Unknown(value));

    /// <summary>Encodes text that ends at its first zero byte.</summary>
    public nint CString(string? text) => unchecked((nint)WithoutZero(text).First);

    /// <summary>Encodes text into a zeroed C array, which must have room for a zero byte after it.</summary>
    public void Chars(string? text, byte* chars, int length)
    {
        ReadOnlySpan<byte> bytes = WithoutZero(text).Bytes;
        if (bytes.Length >= length)
        {
            string message = $"expected at most {length - 1} bytes of text, got {bytes.Length}";
            throw Here(new TensorException(TensorErrorKind.InvalidValue, message));
        }

        bytes.CopyTo(new Span<byte>(chars, length));
    }

    /// <summary>Checks a tensor, and lends it in the struct that the library takes.</summary>
    public nint Lend(Tensor? tensor, NativeTensor contract)
    {
        try
        {
            NativeHold hold = contract.Hold(tensor);
            (_lent ??= []).Add(hold.Owner!);
            return unchecked((nint)hold.Handle);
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

    /// <summary>Keeps an object from being released, and returns its handle.</summary>
    /// <param name="instance">The object.</param>
    /// <param name="toGive">Whether it is the library's from <see cref="Complete"/> on.</param>
    public long Use(NativeObject? instance, bool toGive = false)
    {
        Require(instance, "an object");
        TensorOwner owner = NativeUse.TryBegin(instance, toGive) ?? throw NativeUse.Refusal(instance, toGive, Place());
        (_lent ??= []).Add(owner);
        if (toGive)
        {
            (_claimed ??= []).Add((instance, owner));
        }

        return instance.HandleBits;
    }

    /// <summary>A hold of all that has been written, for an object that will point to it after the call.</summary>
    public NativeHold Hold()
    {
        (NativeArena arena, List<GCHandle>? pins) = (_arena, _pins);
        (_arena, _pins) = (default, null);
        (_lent ??= []).Add(new TensorOwner(() =>
        {
            pins?.ForEach(static pin => pin.Free());
            arena.Free();
        }));

        var whole = new BorrowedOwner();
        _lent.ForEach(whole.Hold);
        return new NativeHold(null, whole);
    }

    private NativeSlice WithoutZero(string? text)
    {
        NativeSlice encoded = Text(text);
        int zero = encoded.Bytes.IndexOf((byte)0);
        return zero < 0 ? encoded : throw Here(NativeText.Zero(zero));
    }
}
