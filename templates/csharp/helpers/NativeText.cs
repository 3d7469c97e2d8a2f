#nullable enable

using System;
using System.ComponentModel;
using System.Runtime.InteropServices;
using System.Text;

namespace DLPack;

/// <summary>Text to and from native functions, as UTF-8. Generated wrappers use it.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public readonly unsafe ref struct NativeText
{
    /// <summary>It throws where the usual one would put in a replacement character.</summary>
    internal static readonly UTF8Encoding Strict =
        new(encoderShouldEmitUTF8Identifier: false, throwOnInvalidBytes: true);

    private const int StorageBytes = 256;

    private readonly bool _isAllocated;

    /// <summary>Encodes an argument for one call.</summary>
    /// <param name="text">The argument.</param>
    /// <param name="storage">A local variable, which need not be initialized. It gets short text.</param>
    /// <param name="name">What messages call the argument.</param>
    /// <param name="hasLength">Whether the function takes a <see cref="NativeSlice"/>, and not a C string.</param>
    /// <exception cref="TensorException">It has half of a surrogate pair, or U+0000 in a C string.</exception>
    public NativeText(string? text, Storage* storage, string name, bool hasLength)
    {
        if (text is null)
        {
            return;
        }

        int length = hasLength ? LengthOf(text, name) : LengthOfCString(text, name);
        int header = hasLength ? sizeof(NativeSlice) : 0;
        _isAllocated = length >= StorageBytes - header;
        Pointer = _isAllocated ? (byte*)NativeMemory.Alloc((nuint)length + (nuint)header + 1) : (byte*)storage;
        Encode(text, Pointer + header, length);
        if (hasLength)
        {
            *(NativeSlice*)Pointer = new NativeSlice(Pointer + header, length);
        }
    }

    /// <summary>What the function takes, or null for null.</summary>
    public byte* Pointer { get; }

    /// <summary>Encodes a C string that an object will point to after the call. For null, it holds nothing.</summary>
    /// <exception cref="TensorException">It has U+0000 or half of a surrogate pair.</exception>
    public static NativeHold Hold(string? text, string name)
    {
        if (text is null)
        {
            return default;
        }

        int length = LengthOfCString(text, name);
        byte* copy = (byte*)NativeMemory.Alloc((nuint)length + 1);
        Encode(text, copy, length);
        return new NativeHold(copy, new TensorOwner(() => NativeMemory.Free(copy)));
    }

    /// <summary>Copies a result, and passes it to <paramref name="release"/> if there is one.</summary>
    /// <param name="result">The text.</param>
    /// <param name="hasLength">Whether its length lies before it. If not, it ends at its first zero byte.</param>
    /// <param name="release">What frees it.</param>
    /// <exception cref="TensorException">It is null.</exception>
    public static string Take(byte* result, bool hasLength, NativeFunction? release = null)
    {
        NativeRequired.Result(result);
        try
        {
            return hasLength
                ? Encoding.UTF8.GetString(result, NativeSlice.Fitting(((nuint*)result)[-1]))
                : Marshal.PtrToStringUTF8((nint)result)!;
        }
        finally
        {
            release?.Release(result);
        }
    }

    /// <summary>Frees the text after the call. Call it exactly once.</summary>
    public void Dispose()
    {
        if (_isAllocated)
        {
            NativeMemory.Free(Pointer);
        }
    }

    internal static TensorException LoneSurrogate(EncoderFallbackException cause) =>
        new(TensorErrorKind.InvalidValue, $"expected Unicode text, got a lone surrogate at index {cause.Index}");

    internal static TensorException Zero(int offset) =>
        new(TensorErrorKind.InvalidValue, $"expected text without U+0000, got one at byte {offset}");

    /// <summary>Writes that many bytes, and then a zero.</summary>
    internal static void Encode(string text, byte* target, int length)
    {
        Encoding.UTF8.GetBytes(text, new Span<byte>(target, length));
        target[length] = 0;
    }

    private static int LengthOf(string text, string name)
    {
        try
        {
            return Strict.GetByteCount(text);
        }
        catch (EncoderFallbackException cause)
        {
            throw LoneSurrogate(cause).InArgument(name);
        }
    }

    private static int LengthOfCString(string text, string name)
    {
        int length = LengthOf(text, name);
        int zero = text.IndexOf('\0');
        return zero < 0 ? length : throw Zero(Strict.GetByteCount(text.AsSpan(0, zero))).InArgument(name);
    }

    /// <summary>Room on the stack for short text.</summary>
    [StructLayout(LayoutKind.Sequential, Size = StorageBytes)]
    public struct Storage
    {
        private nint _first;
    }
}
