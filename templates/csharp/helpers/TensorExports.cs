#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>The structs that consumers hold, and their deleter, which reads none of their fields.</summary>
internal static unsafe class TensorExports
{
    private static readonly Dictionary<nint, Export> Live = [];

#if NETSTANDARD
    private static readonly Deleter RootedDeleter = DeleteFromNative;
    private static void* s_deleter = (void*)Marshal.GetFunctionPointerForDelegate(RootedDeleter);
#else
    // A static method's address never moves and, unlike a delegate's, is never collected.
    private static void* s_deleter = (delegate* unmanaged[Cdecl]<void*, void>)&DeleteFromNative;
#endif

    // A handler keeps its assembly loaded. One that can be unloaded has it only while a consumer has the deleter.
    private static readonly bool IsCollectible = Portable.IsCollectible;

    // Lets an import skip the lock. Whoever has one of these structs got it after this was set.
    private static volatile bool s_hasExports;

    static TensorExports()
    {
        if (!IsCollectible)
        {
            AppDomain.CurrentDomain.ProcessExit += DetachFromRuntime;
#if NETSTANDARD
            // Unity's editor unloads its scripts and keeps its native libraries.
            AppDomain.CurrentDomain.DomainUnload += DetachFromRuntime;
#endif
        }
    }

#if NETSTANDARD
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate void Deleter(void* block);
#endif

    /// <summary>Sets the deleter of a block from <c>malloc</c>. It will free that and release the owner.</summary>
    public static void Register(void* block, bool isLegacy, TensorOwner owner)
    {
        lock (Live)
        {
            if (IsCollectible && Live.Count == 0)
            {
                AppDomain.CurrentDomain.ProcessExit += DetachFromRuntime;
            }

            Live[(nint)block] = new Export(owner, isLegacy, IsImported: false);
            s_hasExports = true;
            SetDeleter(block, isLegacy);
        }
    }

    /// <summary>Refuses the second import of one of these structs, which would be deleted twice.</summary>
    public static void Claim(void* block)
    {
        if (!s_hasExports)
        {
            return;
        }

        lock (Live)
        {
            if (Live.TryGetValue((nint)block, out Export export))
            {
                Live[(nint)block] = export.IsImported
                    ? throw new InvalidOperationException(
                        $"expected an unused export, got 0x{(nint)block:x}, which was imported already: export again")
                    : export with { IsImported = true };
            }
        }
    }

    public static void Delete(void* block)
    {
        Export export;
        lock (Live)
        {
            if (!Live.Remove((nint)block, out export))
            {
                return;
            }

            s_hasExports = Live.Count != 0;
            if (IsCollectible && Live.Count == 0)
            {
                AppDomain.CurrentDomain.ProcessExit -= DetachFromRuntime;
            }
        }

        NativeMemory.Free(block);
        export.Owner.Release();
    }

    private static void SetDeleter(void* block, bool isLegacy)
    {
        if (isLegacy)
        {
            ((DLManagedTensor*)block)->Deleter = (delegate* unmanaged[Cdecl]<DLManagedTensor*, void>)s_deleter;
        }
        else
        {
            ((DLManagedTensorVersioned*)block)->Deleter =
                (delegate* unmanaged[Cdecl]<DLManagedTensorVersioned*, void>)s_deleter;
        }
    }

#if NETSTANDARD
    [MonoPInvokeCallback(typeof(Deleter))]
#else
    [UnmanagedCallersOnly(CallConvs = [typeof(CallConvCdecl)])]
#endif
    private static void DeleteFromNative(void* block) => Delete(block);

    /// <summary>
    /// Native destructors run after the runtime has shut down, when nothing promises that it can be called. From
    /// here on the deleter is C's <c>free</c>, or null where that is not found, and owners are leaked.
    /// </summary>
    private static void DetachFromRuntime(object? sender, EventArgs arguments)
    {
#if NETSTANDARD
        nint free = 0;
#else
        // On Windows a program's handle does not lead to its libraries, and NativeMemory uses this one.
        nint runtime = OperatingSystem.IsWindows()
            ? NativeLibrary.Load("ucrtbase.dll")
            : NativeLibrary.GetMainProgramHandle();
        _ = NativeLibrary.TryGetExport(runtime, "free", out nint free);
#endif
        lock (Live)
        {
            s_deleter = (void*)free;
            foreach ((nint block, Export export) in Live)
            {
                SetDeleter((void*)block, export.IsLegacy);
            }
        }
    }

    private record struct Export(TensorOwner Owner, bool IsLegacy, bool IsImported);
}
