#nullable enable

using System;
using System.ComponentModel;

namespace DLPack;

/// <summary>A tensor on its way to a native function that keeps it. Generated wrappers use it.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public sealed unsafe class NativeTransfer : IDisposable
{
    /// <summary>Exports a tensor.</summary>
    /// <param name="tensor">It stays usable, and shares its memory with the function.</param>
    /// <param name="name">What messages call the argument.</param>
    public NativeTransfer(Tensor? tensor, string name)
        : this(tensor, name, isLegacy: false)
    {
    }

    internal NativeTransfer(Tensor? tensor, string name, bool isLegacy)
    {
        try
        {
            Pointer = tensor is null ? null : isLegacy ? tensor.ToRawWithoutFlags() : (void*)tensor.ToRaw();
        }
        catch (TensorException error)
        {
            throw error.InArgument(name);
        }
    }

    /// <summary>The export, or null if there is no tensor.</summary>
    public void* Pointer { get; private set; }

    /// <summary>Leaves the export to the function, which must release it.</summary>
    public void Complete() => Pointer = null;

    /// <summary>Releases the export, unless the transfer is complete.</summary>
    public void Dispose()
    {
        if (Pointer is not null)
        {
            void* managed = Pointer;
            Pointer = null;
            TensorExports.Delete(managed);
        }
    }
}
