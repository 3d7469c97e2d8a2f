#nullable enable

using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

namespace DLPack;

// Stand-ins for the types that .NET Standard 2.1 lacks, with only the members that the helpers use.
#if NETSTANDARD
internal static unsafe class Unsafe
{
    public static T As<T>(object value) where T : class => (T)value;

    public static ref TTo As<TFrom, TTo>(ref TFrom source) where TFrom : unmanaged where TTo : unmanaged =>
        ref MemoryMarshal.GetReference(MemoryMarshal.Cast<TFrom, TTo>(MemoryMarshal.CreateSpan(ref source, 1)));

    public static ref T Add<T>(ref T first, int index) => ref MemoryMarshal.CreateSpan(ref first, index + 1)[index];

    public static ref T AsRef<T>(void* source) where T : unmanaged => ref *(T*)source;

    public static ref T NullRef<T>() where T : unmanaged => ref MemoryMarshal.GetReference(default(Span<T>));

    public static TTo BitCast<TFrom, TTo>(TFrom source) where TFrom : unmanaged where TTo : unmanaged =>
        ReadUnaligned<TTo>(&source);

    public static T ReadUnaligned<T>(void* source) where T : unmanaged =>
        MemoryMarshal.Read<T>(new ReadOnlySpan<byte>(source, sizeof(T)));

    public static int SizeOf<T>() where T : unmanaged => sizeof(T);
}

internal static unsafe class NativeMemory
{
    public static void* Alloc(nuint bytes) => (void*)Marshal.AllocHGlobal(checked((nint)Math.Max(bytes, 1UL)));

    public static void* AllocZeroed(nuint count, nuint size)
    {
        int bytes = checked((int)(count * size));
        void* block = Alloc((nuint)bytes);
        new Span<byte>(block, bytes).Clear();
        return block;
    }

    public static void Free(void* block) => Marshal.FreeHGlobal((nint)block);

    public static void Copy(void* source, void* target, nuint bytes) => Buffer.MemoryCopy(source, target, bytes, bytes);
}

/// <summary>Loads the library of an interface file, from beside its wrapper or the program, or by its name.</summary>
internal static class NativeLibrary
{
    private const int BindNow = 2;

    private static readonly bool IsWindows = RuntimeInformation.IsOSPlatform(OSPlatform.Windows);

    // Before glibc 2.34, only this file has the loader.
    private static readonly bool IsGlibc = !IsWindows && HasGlibcLoader();

    public static nint Load(string file, Assembly wrapper, DllImportSearchPath? searchPath)
    {
        string? beside = wrapper.Location.Length == 0 ? null : Path.GetDirectoryName(wrapper.Location);
        string[] folders = [beside ?? AppContext.BaseDirectory, AppContext.BaseDirectory];
        string path = folders.Select(it => Path.Combine(it, file)).FirstOrDefault(File.Exists) ?? file;
        nint module = IsWindows ? LoadLibraryW(path) : IsGlibc ? GlibcOpen(path, BindNow) : Open(path, BindNow);
        return module == 0 ? throw new DllNotFoundException(path) : module;
    }

    public static bool TryGetExport(nint module, string symbol, out nint address)
    {
        address = IsWindows ? GetProcAddress(module, symbol)
            : IsGlibc ? GlibcFind(module, symbol)
            : Find(module, symbol);
        return address != 0;
    }

    private static bool HasGlibcLoader()
    {
        try
        {
            return GlibcOpen(null, BindNow) != 0;
        }
        catch (DllNotFoundException)
        {
            return false;
        }
    }

    [DllImport("kernel32", CharSet = CharSet.Unicode)]
    private static extern nint LoadLibraryW(string path);

    [DllImport("kernel32")]
    private static extern nint GetProcAddress(nint module, string symbol);

    [DllImport("libdl.so.2", EntryPoint = "dlopen")]
    private static extern nint GlibcOpen(string? path, int flags);

    [DllImport("libdl.so.2", EntryPoint = "dlsym")]
    private static extern nint GlibcFind(nint module, string symbol);

    [DllImport("libdl", EntryPoint = "dlopen")]
    private static extern nint Open(string path, int flags);

    [DllImport("libdl", EntryPoint = "dlsym")]
    private static extern nint Find(nint module, string symbol);
}

internal readonly struct ImmutableArray<T>(T[] items) : IReadOnlyList<T>
{
    public bool IsDefault => items is null;

    public int Length => items.Length;

    int IReadOnlyCollection<T>.Count => items.Length;

    public T this[int index] => items[index];

    public ReadOnlySpan<T> AsSpan() => items;

    public void CopyTo(Span<T> target) => AsSpan().CopyTo(target);

    public IEnumerator<T> GetEnumerator() => items.AsEnumerable().GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}

internal static class ImmutableArray
{
    public static ImmutableArray<T> ToImmutableArray<T>(this IEnumerable<T> items) => new(items.ToArray());

    public static ImmutableArray<T> ToImmutableArray<T>(this ReadOnlySpan<T> items) => new(items.ToArray());

    public static ImmutableArray<T> ToImmutableArray<T>(this Span<T> items) => new(items.ToArray());
}

[Flags]
internal enum DynamicallyAccessedMemberTypes
{
    PublicFields = 1,
    NonPublicFields = 2,
}

[AttributeUsage(AttributeTargets.GenericParameter)]
internal sealed class DynamicallyAccessedMembersAttribute(DynamicallyAccessedMemberTypes members) : Attribute
{
    public DynamicallyAccessedMemberTypes Members => members;
}

/// <summary>Compilers that work ahead of time, such as IL2CPP, know it by its name.</summary>
[AttributeUsage(AttributeTargets.Method)]
internal sealed class MonoPInvokeCallbackAttribute(Type signature) : Attribute
{
    public Type Signature => signature;
}
#endif
