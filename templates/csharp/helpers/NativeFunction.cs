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

#if NETSTANDARD
    /// <summary>An exported library's lookup, as a <c>DllImport</c>, so that Unity finds the library itself.</summary>
    public Func<string, uint, nint>? Lookup { get; set; }

    /// <summary>The <c>DllImport</c> of a release function that the lookup does not give.</summary>
    public Action<nint>? ImportedRelease { get; set; }

    /// <summary>The same for the function that gives a message.</summary>
    public Func<nint, nint>? ImportedText { get; set; }
#endif

    /// <summary>Calls a function that takes one pointer and returns nothing.</summary>
    internal void Release(void* owned)
    {
#if NETSTANDARD
        if (ImportedRelease is not null)
        {
            ImportedRelease((nint)owned);
            return;
        }
#endif

        ((delegate* unmanaged[Cdecl]<void*, void>)Address)(owned);
    }

    /// <summary>Calls the function that gives an error's whole message.</summary>
    internal nint TextOf(NativeError* error) =>
#if NETSTANDARD
        ImportedText!((nint)error);
#else
        ((delegate* unmanaged[Cdecl]<NativeError*, nint>)Address)(error);
#endif

    private void* Bind()
    {
#if NETSTANDARD
        if (Lookup is not null)
        {
            _address = (void*)Lookup(symbol, checksum?.Value ?? 0);
            return _address is null ? throw Stale() : _address;
        }
#endif

        // It is never freed, because deleters point into it.
        nint module = Load();
        bool isCurrent = checksum is not (string variable, uint expected)
            || (NativeLibrary.TryGetExport(module, variable, out nint found) && *(uint*)found == expected);
        return isCurrent && NativeLibrary.TryGetExport(module, symbol, out nint address)
            ? _address = (void*)address
            : throw Stale();
    }

    private TensorException Stale() => new(
        TensorErrorKind.Stale,
        checksum is null
            ? $"`{symbol}` is not in the library `{library}`"
            : $"`{symbol}` has changed since this wrapper was generated; "
                + "generate it again with `dlpack-gen --library`");

    private nint Load()
    {
        string file = RuntimeInformation.IsOSPlatform(OSPlatform.Windows) ? $"{library}.dll"
            : RuntimeInformation.IsOSPlatform(OSPlatform.OSX) ? $"lib{library}.dylib"
            : $"lib{library}.so";
        try
        {
            return NativeLibrary.Load(file, wrapper, searchPath: null);
        }
        catch (DllNotFoundException error)
        {
            throw new DllNotFoundException(
                $"cannot load {file} for {Portable.Platform} from the program's packages, from "
                + $"{AppContext.BaseDirectory} or from the system's library path",
                error);
        }
    }
}
