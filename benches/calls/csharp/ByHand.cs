using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DLPack;

/// <summary>What a careful person writes without the wrapper.</summary>
static unsafe class ByHand
{
    public static void Nudge(Span<float> points, int rows, float step)
    {
        ArgumentOutOfRangeException.ThrowIfNotEqual(points.Length, rows * 3L);
        fixed (float* data = points)
        {
            Call(data, rows, 3, step);
        }
    }

    public static void Nudge(float[,] points, float step)
    {
        fixed (float* data = points)
        {
            Call(data, points.GetLength(0), points.GetLength(1), step);
        }
    }

    /// <summary>Native memory, which must stay even if another thread disposes of it.</summary>
    public static void Nudge(SafeHandle points, int rows, float step)
    {
        bool isHeld = false;
        try
        {
            points.DangerousAddRef(ref isHeld);
            Call((float*)points.DangerousGetHandle(), rows, 3, step);
        }
        finally
        {
            if (isHeld)
            {
                points.DangerousRelease();
            }
        }
    }

    public static NativeVector Lengths(float[,] points)
    {
        fixed (float* data = points)
        {
            var shape = new Shape { Rows = points.GetLength(0), Columns = points.GetLength(1) };
            DLTensor tensor = Describe(data, &shape);
            return new NativeVector(by_hand_lengths(&tensor));
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static DLTensor Describe(float* data, Shape* shape) => new()
    {
        Data = data,
        Device = DLDevice.Cpu,
        Ndim = 2,
        Dtype = DLDataType.Float32,
        Shape = &shape->Rows,
    };

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Call(float* data, long rows, long columns, float step)
    {
        var shape = new Shape { Rows = rows, Columns = columns };
        DLTensor tensor = Describe(data, &shape);
        if (by_hand_nudge(&tensor, step) != 0)
        {
            throw new ArgumentException("the points were refused");
        }
    }

    [DllImport("timed")]
    static extern int by_hand_nudge(DLTensor* points, float step);

    [DllImport("timed")]
    static extern DLManagedTensorVersioned* by_hand_lengths(DLTensor* points);

    struct Shape
    {
        public long Rows;
        public long Columns;
    }
}

/// <summary>A result of float32[?]. Any thread may dispose of it, and a finalizer releases a forgotten one.</summary>
sealed unsafe class NativeVector : SafeHandle
{
    readonly float* _first;
    readonly int _length;

    public NativeVector(DLManagedTensorVersioned* managed)
        : base(0, ownsHandle: true)
    {
        SetHandle((nint)managed);
        if (managed is null || !IsVector(managed))
        {
            Dispose();
            throw new ArgumentException("expected a compact float32[?] on the CPU");
        }

        _first = (float*)((byte*)managed->DlTensor.Data + managed->DlTensor.ByteOffset);
        _length = checked((int)managed->DlTensor.Shape[0]);
    }

    public override bool IsInvalid => handle == 0;

    public float this[int index]
    {
        get
        {
            bool isHeld = false;
            try
            {
                DangerousAddRef(ref isHeld);
                return new ReadOnlySpan<float>(_first, _length)[index];
            }
            finally
            {
                if (isHeld)
                {
                    DangerousRelease();
                }
            }
        }
    }

    public float[] ToArray()
    {
        bool isHeld = false;
        try
        {
            DangerousAddRef(ref isHeld);
            return new ReadOnlySpan<float>(_first, _length).ToArray();
        }
        finally
        {
            if (isHeld)
            {
                DangerousRelease();
            }
        }
    }

    protected override bool ReleaseHandle()
    {
        var managed = (DLManagedTensorVersioned*)handle;
        if (managed->Deleter is not null)
        {
            managed->Deleter(managed);
        }

        return true;
    }

    static bool IsVector(DLManagedTensorVersioned* managed)
    {
        DLTensor* tensor = &managed->DlTensor;
        return managed->Version.Major == DLPackConstants.MajorVersion
            && tensor->Dtype == DLDataType.Float32
            && tensor->Device == DLDevice.Cpu
            && tensor->Ndim == 1
            && (tensor->Strides is null || tensor->Strides[0] == 1);
    }
}

sealed class NativePoints : SafeHandle
{
    public unsafe NativePoints(int rows)
        : base(0, ownsHandle: true) => SetHandle((nint)NativeMemory.AllocZeroed((nuint)rows * 3, sizeof(float)));

    public override bool IsInvalid => handle == 0;

    protected override unsafe bool ReleaseHandle()
    {
        NativeMemory.Free((void*)handle);
        return true;
    }
}
