#nullable enable

using System;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>Native memory that is handed out in pieces, and freed all at once.</summary>
internal unsafe struct NativeArena
{
    private const int Alignment = 8;
    private const int SmallestBlock = 512;
    private const int LargestSharedBlock = 1 << 20;

    // Each block starts with the address of the one before it.
    private void** _block;
    private byte* _next;
    private long _left;
    private long _total;

    /// <summary>It is never null, and suits any cell.</summary>
    public void* Allocate(long bytes)
    {
        bytes = (bytes + Alignment - 1) & -Alignment;
        if (bytes >= _left)
        {
            long size = Math.Max(bytes, Math.Clamp(_total, SmallestBlock, LargestSharedBlock));
            var block = (void**)NativeMemory.Alloc(checked((nuint)(size + Alignment)));
            *block = _block;
            _block = block;
            _next = (byte*)block + Alignment;
            _left = size;
            _total += size;
        }

        byte* piece = _next;
        _next += bytes;
        _left -= bytes;
        return piece;
    }

    /// <summary>Afterwards it can be used again.</summary>
    public void Free()
    {
        while (_block is not null)
        {
            void** block = _block;
            _block = (void**)*block;
            NativeMemory.Free(block);
        }

        this = default;
    }
}
