#nullable enable

using System;
using System.ComponentModel;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>Room for the message of an exported function that fails. Generated wrappers use it.</summary>
[StructLayout(LayoutKind.Explicit)]
[EditorBrowsable(EditorBrowsableState.Never)]
public struct NativeError
{
    /// <summary>After the message: the variant and the fields, if the function has an error enum.</summary>
    [FieldOffset(NativeConvention.ErrorBytes)]
    internal nint Thrown;

    /// <summary>The exception for an exported function that has failed.</summary>
    /// <param name="status">What the function has just returned on this thread.</param>
    /// <param name="error">What it has filled in.</param>
    /// <param name="wholeMessage">The library's function that gives the text, even where the error has it cut.</param>
    public static unsafe Exception FromStatus(int status, NativeError* error, NativeFunction wholeMessage)
    {
        string message = Marshal.PtrToStringUTF8(wholeMessage.TextOf(error))!;
        if (status == NativeConvention.Released)
        {
            return new ObjectDisposedException(objectName: null, message);
        }

        // A newer library may have more statuses.
        var kind = (TensorErrorKind)status;
        return new TensorException(Portable.IsDefined(kind) ? kind : TensorErrorKind.Failed, message);
    }

    /// <summary>The exception for a plain C function that has failed.</summary>
    /// <param name="symbol">The function's name.</param>
    /// <param name="result">What it returned: a number, or null for a null pointer.</param>
    /// <param name="message">The library's UTF-8, or null.</param>
    public static unsafe TensorException Failed(string symbol, object? result, byte* message = null) => new(
        TensorErrorKind.Failed,
        message is null || *message == 0
            ? FormattableString.Invariant($"`{symbol}` returned {result ?? "null"}")
            : Marshal.PtrToStringUTF8((nint)message)!);
}
