#nullable enable

using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>The members that .NET Standard lacks in types that it has.</summary>
internal static unsafe class Portable
{
    public static long MaxOffset => sizeof(nint) == sizeof(long) ? long.MaxValue : int.MaxValue;

#if NETSTANDARD
    public static long Milliseconds => Stopwatch.GetTimestamp() / (Stopwatch.Frequency / 1000);

    /// <summary>It is unknown.</summary>
    public static long AvailableBytes => 0;

    public static bool IsCollectible => false;

    public static string Platform => $"{RuntimeInformation.ProcessArchitecture}";

    public static T[] AllocateUninitialized<T>(int length) => new T[length];

    public static bool IsDefined<T>(T value) where T : struct, Enum => Enum.IsDefined(typeof(T), value);

    public static ref byte FirstByteOf(Array array)
    {
        // The collector keeps the reference up to date once the pin has gone.
        var pin = GCHandle.Alloc(array, GCHandleType.Pinned);
        ref byte first = ref *(byte*)pin.AddrOfPinnedObject();
        pin.Free();
        return ref first;
    }

    public static int IndexOfNonBool(ReadOnlySpan<byte> bytes)
    {
        for (int index = 0; index < bytes.Length; index++)
        {
            if (bytes[index] > 1)
            {
                return index;
            }
        }

        return -1;
    }
#else
    public static long Milliseconds => Environment.TickCount64;

    public static long AvailableBytes => GC.GetGCMemoryInfo().TotalAvailableMemoryBytes;

    public static bool IsCollectible => typeof(Portable).Assembly.IsCollectible;

    public static string Platform => RuntimeInformation.RuntimeIdentifier;

    public static T[] AllocateUninitialized<T>(int length) => GC.AllocateUninitializedArray<T>(length);

    public static bool IsDefined<T>(T value) where T : struct, Enum => Enum.IsDefined(value);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ref byte FirstByteOf(Array array) => ref MemoryMarshal.GetArrayDataReference(array);

    public static int IndexOfNonBool(ReadOnlySpan<byte> bytes) => bytes.IndexOfAnyExcept((byte)0, (byte)1);
#endif
}
