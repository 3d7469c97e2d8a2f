#nullable enable

using System;
#if NETSTANDARD
using Int128 = System.Numerics.BigInteger;
#endif

namespace DLPack;

/// <summary>The memory that a checked tensor covers, for finding overlap. It allocates nothing.</summary>
internal readonly unsafe ref struct TensorRegion
{
    private readonly DLTensor* _tensor;

    // The bits from one element to the next at stride 1.
    private readonly long _pitch;

    // From the lowest element to the end of the highest: addresses, or offsets where the data is a handle.
    private readonly Int128 _start;
    private readonly Int128 _end;

    /// <param name="tensor">It has strides.</param>
    /// <param name="flags">Those of its versioned struct, or 0.</param>
    public TensorRegion(DLTensor* tensor, ulong flags)
    {
        _tensor = tensor;
        long width = tensor->Dtype.Width;
        _pitch = (flags & DLPackConstants.FlagBitmaskIsSubbyteTypePadded) != 0 ? (width + 7) / 8 * 8 : width;
        if (new ReadOnlySpan<long>(tensor->Shape, tensor->Ndim).IndexOf(0) >= 0)
        {
            return;
        }

        (long below, long above) = (0, 1);
        for (int axis = 0; axis < tensor->Ndim; axis++)
        {
            long reach = (tensor->Shape[axis] - 1) * tensor->Strides[axis];
            below -= Math.Min(reach, 0);
            above += Math.Max(reach, 0);
        }

        Int128 first = (Int128)(Handle == 0 ? (ulong)tensor->Data : 0) + tensor->ByteOffset;
        _start = first - BytesOf(below);
        _end = first + BytesOf(above);
    }

    private bool IsPacked => _pitch % 8 != 0;

    private bool IsOnHost => _tensor->Device.DeviceType.IsCpuReadable();

    private DLDevice Device => IsOnHost ? DLDevice.Cpu : _tensor->Device;

    private ulong Handle => IsOnHost || _tensor->Device.DeviceType.IsAddressable() ? 0 : (ulong)_tensor->Data;

    /// <summary>Whether the two may have a byte in common.</summary>
    public bool Overlaps(in TensorRegion other) =>
        Int128.Max(_start, other._start) < Int128.Min(_end, other._end)
        && (Device, Handle) == (other.Device, other.Handle)
        && !Interleaves(other)
        && !other.Interleaves(this);

    /// <summary>
    /// Whether two indices may reach one element. They cannot if each axis steps over all that the finer axes span,
    /// which holds for any slice or permutation of a compact tensor.
    /// </summary>
    public bool OverlapsItself()
    {
        for (int axis = 0; _start != _end && axis < _tensor->Ndim; axis++)
        {
            long finerSpan = 0;
            for (int other = 0; other < _tensor->Ndim; other++)
            {
                bool isFiner = Step(other) < Step(axis) || (Step(other) == Step(axis) && other < axis);
                finerSpan += isFiner ? Reach(other) : 0;
            }

            if (_tensor->Shape[axis] > 1 && Step(axis) <= finerSpan)
            {
                return true;
            }
        }

        return false;
    }

    /// <summary>
    /// Whether the two alternate in memory, as an image's channels or its left and right halves do: within the period
    /// of one of this tensor's axes, each keeps to a window of its own.
    /// </summary>
    private bool Interleaves(in TensorRegion other)
    {
        for (int axis = 0; !IsPacked && axis < _tensor->Ndim; axis++)
        {
            long period = BytesOf(Step(axis));
            if (period != 0)
            {
                Int128 gap = (((other._start - _start) % period) + period) % period;
                if (Window(period) <= gap && other.Window(period) <= period - gap)
                {
                    return true;
                }
            }
        }

        return false;
    }

    /// <summary>How many bytes past the start the elements reach, once whole periods are left out.</summary>
    private Int128 Window(long period)
    {
        if (IsPacked)
        {
            return _end - _start;
        }

        long elements = 1;
        for (int axis = 0; axis < _tensor->Ndim; axis++)
        {
            elements += BytesOf(Step(axis)) % period == 0 ? 0 : Reach(axis);
        }

        return BytesOf(elements);
    }

    /// <summary>The elements between neighbours along an axis, or 0 if it has no neighbours.</summary>
    private long Step(int axis) => _tensor->Shape[axis] > 1 ? Math.Abs(_tensor->Strides[axis]) : 0;

    private long Reach(int axis) => (_tensor->Shape[axis] - 1) * Step(axis);

    private long BytesOf(long elements) =>
        IsPacked ? (long)((((Int128)elements * _pitch) + 7) / 8) : elements * (_pitch / 8);
}
