#nullable enable

using System;
using System.ComponentModel;
using System.Reflection;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>A function of a native library, which is loaded at the first call. Generated wrappers use it.</summary>
/// <param name="library">The library's name, without <c>lib</c> and the extension.</param>
/// <param name="wrapper">The assembly whose package or folder may hold the library.</param>
/// <param name="symbol">The function's name.</param>
/// <param name="checksum">A variable in the library, and the value that it has while the signature stays.</param>
[EditorBrowsable(EditorBrowsableState.Never)]
public sealed unsafe class NativeFunction(
    string library, Assembly wrapper, string symbol, (string Symbol, uint Value)? checksum = null)
{
    private void* _address;

    /// <summary>Where the function is.</summary>
    /// <exception cref="DllNotFoundException">The library cannot be loaded.</exception>
    /// <exception cref="TensorException">The function is gone, or has another signature.</exception>
    public void* Address => _address is null ? Bind() : _address;

    /// <summary>Calls a function that takes one pointer and returns nothing.</summary>
    internal void Release(void* owned) => ((delegate* unmanaged[Cdecl]<void*, void>)Address)(owned);

    private void* Bind()
    {
        // It is never freed, because deleters point into it.
        nint module = Load();
        bool isCurrent = checksum is not (string variable, uint expected)
            || (NativeLibrary.TryGetExport(module, variable, out nint found) && *(uint*)found == expected);
        return isCurrent && NativeLibrary.TryGetExport(module, symbol, out nint address)
            ? _address = (void*)address
            : throw new TensorException(
                TensorErrorKind.Stale,
                checksum is null
                    ? $"`{symbol}` is not in the library `{library}`"
                    : $"`{symbol}` has changed since this wrapper was generated; "
                        + "generate it again with `dlpack-gen --library`");
    }

    private nint Load()
    {
        string file = OperatingSystem.IsWindows() ? $"{library}.dll"
            : OperatingSystem.IsMacOS() ? $"lib{library}.dylib"
            : $"lib{library}.so";
        try
        {
            return NativeLibrary.Load(file, wrapper, searchPath: null);
        }
        catch (DllNotFoundException error)
        {
            throw new DllNotFoundException(
                $"cannot load {file} for {RuntimeInformation.RuntimeIdentifier} from the program's packages, from "
                + $"{AppContext.BaseDirectory} or from the system's library path",
                error);
        }
    }
}
