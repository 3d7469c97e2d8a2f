#nullable enable

using System;
using System.ComponentModel;

namespace DLPack;

/// <summary>A handle from a plain C function, on its way into an object. Generated wrappers use it.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public readonly unsafe struct NativeHandle
{
    private NativeHandle(long bits, TensorOwner owner)
    {
        Bits = bits;
        Owner = owner;
    }

    /// <summary>The pointer or the integer, which may be wider than a pointer.</summary>
    internal long Bits { get; }

    internal TensorOwner Owner { get; }

    /// <summary>A pointer that stays the library's.</summary>
    public static NativeHandle Borrowed(void* handle) => Borrowed(unchecked((nint)handle));

    /// <summary>An integer that stays the library's.</summary>
    public static NativeHandle Borrowed<T>(T handle) where T : unmanaged => new(BitsOf(handle), new BorrowedOwner());

    /// <inheritdoc cref="Given{T}"/>
    public static NativeHandle Given(void* handle, NativeFunction? release, bool byAddress = false) =>
        Given(unchecked((nint)handle), release, byAddress);

    /// <summary>A handle that changes owner.</summary>
    /// <param name="handle">What the library gave.</param>
    /// <param name="release">What it goes to once, or null if nothing releases it.</param>
    /// <param name="byAddress">Whether that function takes the address of the handle.</param>
    public static NativeHandle Given<T>(T handle, NativeFunction? release, bool byAddress = false) where T : unmanaged
    {
        Action? action = release is null ? null : () => Release(handle, release, byAddress);
        return new(BitsOf(handle), new TensorOwner(action));
    }

    private static void Release<T>(T handle, NativeFunction release, bool byAddress) where T : unmanaged
    {
        if (byAddress)
        {
            release.Release(&handle);
        }
        else if (sizeof(T) > sizeof(nint))
        {
            ((delegate* unmanaged[Cdecl]<long, void>)release.Address)(BitsOf(handle));
        }
        else
        {
            // C widens a narrower integer to a register or a stack slot in the same way.
            release.Release(unchecked((void*)BitsOf(handle)));
        }
    }

    private static long BitsOf<T>(T handle) where T : unmanaged => handle switch
    {
        nint value => value,
        nuint value => unchecked((long)value),
        ulong value => unchecked((long)value),
        _ => ((IConvertible)handle).ToInt64(null),
    };
}
