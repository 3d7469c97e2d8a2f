#nullable enable

using System.ComponentModel;
using System.Runtime.InteropServices;

namespace DLPack;

/// <summary>A tensor argument as native code sees it. Dispose of it exactly once, after the call.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public readonly unsafe ref struct NativeLoan
{
    private readonly TensorHold? _hold;

    internal NativeLoan(DLManagedTensorVersioned* managed, TensorHold? hold)
    {
        Managed = managed;
        _hold = hold;
    }

    /// <summary>The description, which has no deleter; or null, if the argument is no tensor.</summary>
    public DLManagedTensorVersioned* Managed { get; }

    /// <summary>Lets go of the memory, which the loan has kept even if its tensor or view was disposed of.</summary>
    public void Dispose() => _hold?.Release();
}

/// <summary>Room on the stack for the description in a <see cref="NativeLoan"/>.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public struct NativeStorage
{
    // First, so that a pointer to it is one to the whole.
    internal DLManagedTensorVersioned Managed;
    internal DLManagedTensor Legacy;
    internal PerAxis Shape;
    internal PerAxis Strides;

    [StructLayout(LayoutKind.Sequential, Size = TensorMetadata.NdimLimit * sizeof(long))]
    internal struct PerAxis
    {
        private long _first;
    }
}
