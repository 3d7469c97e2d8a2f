#nullable enable

using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>
/// Keeps an argument valid while a plain C function uses it, and for as long as an object points to it afterwards.
/// Generated wrappers use it.
/// </summary>
public readonly unsafe ref struct NativeHold
{
    private readonly TensorOwner? _owner;

    /// <summary>Holds an object, or nothing for null.</summary>
    public NativeHold(NativeObject? instance)
        : this(NativeObject.HandleOf(instance), instance?.Acquire())
    {
    }

    /// <summary>Takes over one use of the owner.</summary>
    internal NativeHold(void* pointer, TensorOwner? owner)
    {
        Handle = pointer;
        _owner = owner;
    }

    /// <summary>What the function takes, or null for null.</summary>
    public void* Handle { get; }

    /// <summary>Holds text as UTF-8 in native memory, or nothing for null.</summary>
    /// <inheritdoc cref="NativeText.Encode"/>
    public static NativeHold OfText(string? text, string name)
    {
        if (NativeText.Encode(text, name) is not byte[] bytes)
        {
            return default;
        }

        void* copy = NativeMemory.Alloc((nuint)bytes.Length);
        Marshal.Copy(bytes, 0, (nint)copy, bytes.Length);
        return new NativeHold(copy, new TensorOwner(() => NativeMemory.Free(copy)));
    }

    /// <summary>Keeps this argument until another has been released.</summary>
    public void KeepFor(in NativeHold holder)
    {
        if (_owner is not null)
        {
            holder._owner?.Hold(_owner);
        }
    }

    /// <summary>Keeps this argument until a new object has been released, and returns that object.</summary>
    public T KeepFor<T>(T holder) where T : NativeObject
    {
        using var result = new NativeHold(holder);
        KeepFor(result);
        return holder;
    }

    /// <summary>The same for a new tensor, which is null if it was refused.</summary>
    public Tensor KeepFor(Tensor holder)
    {
        using var result = new NativeHold(null, holder?.Acquire());
        KeepFor(result);
        return holder!;
    }

    /// <summary>Ends the call's hold. Call it exactly once.</summary>
    public void Dispose() => _owner?.Release();
}
