#nullable enable

using System;
using System.Buffers;
using System.ComponentModel;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Unicode;

namespace DLPack;

/// <summary>Text to and from native functions, as UTF-8 and a zero byte. Generated wrappers use it.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public readonly unsafe ref struct NativeText
{
    private const int StorageBytes = 256;

    private readonly bool _isAllocated;

    /// <summary>Encodes an argument for one call.</summary>
    /// <param name="text">The argument.</param>
    /// <param name="storage">A local variable, which need not be initialized. It gets short text.</param>
    /// <param name="name">What messages call the argument.</param>
    /// <exception cref="TensorException">It has U+0000 or half of a surrogate pair.</exception>
    public NativeText(string? text, Storage* storage, string name)
    {
        if (text is null)
        {
            return;
        }

        int size = SizeOf(text);
        _isAllocated = size > StorageBytes;
        Pointer = _isAllocated ? Allocate(text, size, name) : Encode(text, (byte*)storage, size, name);
    }

    /// <summary>What the function takes, or null for null.</summary>
    public byte* Pointer { get; }

    /// <summary>Encodes an argument that an object will point to after the call. For null, it holds nothing.</summary>
    /// <exception cref="TensorException">It has U+0000 or half of a surrogate pair.</exception>
    public static NativeHold Hold(string? text, string name)
    {
        if (text is null)
        {
            return default;
        }

        byte* copy = Allocate(text, SizeOf(text), name);
        return new NativeHold(copy, new TensorOwner(() => NativeMemory.Free(copy)));
    }

    /// <summary>Copies a result, and passes it to <paramref name="release"/> if there is one.</summary>
    /// <exception cref="TensorException">It is null.</exception>
    public static string Take(byte* result, NativeFunction? release = null)
    {
        NativeRequired.Result(result);
        try
        {
            return Encoding.UTF8.GetString(MemoryMarshal.CreateReadOnlySpanFromNullTerminated(result));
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

    private static int SizeOf(string text) => checked(Encoding.UTF8.GetByteCount(text) + 1);

    private static byte* Allocate(string text, int size, string name)
    {
        byte* bytes = (byte*)NativeMemory.Alloc((nuint)size);
        try
        {
            return Encode(text, bytes, size, name);
        }
        catch
        {
            NativeMemory.Free(bytes);
            throw;
        }
    }

    private static byte* Encode(string text, byte* target, int size, string name)
    {
        var bytes = new Span<byte>(target, size - 1);
        if (Utf8.FromUtf16(text, bytes, out int read, out _, replaceInvalidSequences: false) != OperationStatus.Done)
        {
            throw Invalid(name, $"expected Unicode text, got a lone surrogate at index {read}");
        }

        target[bytes.Length] = 0;
        int zero = bytes.IndexOf((byte)0);
        return zero < 0 ? target : throw Invalid(name, $"expected text without U+0000, got one at byte {zero}");
    }

    private static TensorException Invalid(string name, string message) =>
        new TensorException(TensorErrorKind.InvalidValue, message).InArgument(name);

    /// <summary>Room on the stack for short text.</summary>
    [InlineArray(StorageBytes)]
    public struct Storage
    {
        private byte _first;
    }
}
