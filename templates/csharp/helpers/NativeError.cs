#nullable enable

using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>Room for the message of an exported function that fails. Generated wrappers use it.</summary>
[InlineArray(512)]
public struct NativeError
{
    private byte _first;

    /// <summary>Throws what a function's status and message say, unless the status is 0.</summary>
    /// <param name="status">What the function has just returned on this thread.</param>
    /// <param name="error">What it has filled in.</param>
    /// <param name="wholeMessage">The library's function that gives the text, even where the error has it cut.</param>
    public static unsafe void Check(int status, NativeError* error, NativeFunction wholeMessage)
    {
        if (status != 0)
        {
            Throw(status, error, wholeMessage);
        }
    }

    /// <summary>The error for a plain C function that has failed.</summary>
    /// <param name="symbol">The function's name.</param>
    /// <param name="result">What it returned: a number, or null for a null pointer.</param>
    /// <param name="message">The library's UTF-8, or null.</param>
    public static unsafe TensorException Failure(string symbol, object? result, byte* message = null) => new(
        TensorErrorKind.Failed,
        message is null || *message == 0
            ? FormattableString.Invariant($"`{symbol}` returned {result ?? "null"}")
            : Marshal.PtrToStringUTF8((nint)message)!);

    private static unsafe void Throw(int status, NativeError* error, NativeFunction wholeMessage)
    {
        nint text = ((delegate* unmanaged[Cdecl]<NativeError*, nint>)wholeMessage.Address)(error);
        throw ToException(status, Marshal.PtrToStringUTF8(text)!);
    }

    // The numbers are those of dlpack_status in the C helpers.
    private static Exception ToException(int status, string message) => status == 14
        ? new ObjectDisposedException(objectName: null, message)
        : new TensorException(KindOf(status), message);

    private static TensorErrorKind KindOf(int status) => status switch
    {
        1 => TensorErrorKind.Version,
        2 => TensorErrorKind.Malformed,
        3 => TensorErrorKind.TooLarge,
        4 => TensorErrorKind.OutOfBounds,
        5 => TensorErrorKind.Mismatch,
        6 => TensorErrorKind.WrongDevice,
        7 => TensorErrorKind.ReadOnly,
        8 => TensorErrorKind.Misaligned,
        9 => TensorErrorKind.NotContiguous,
        10 => TensorErrorKind.InvalidValue,
        11 => TensorErrorKind.Unsupported,
        12 => TensorErrorKind.Parse,
        13 => TensorErrorKind.OutOfMemory,
        15 => TensorErrorKind.Overlap,
        16 => TensorErrorKind.Busy,
        18 => TensorErrorKind.Panic,
        _ => TensorErrorKind.Failed,
    };
}
