using System;
using System.Buffers;
using System.Linq;
using System.Threading.Tasks;
using DLPack;
using static Check;

/// <summary>Spans, memory and rectangular arrays, into and out of tensors.</summary>
static unsafe class SpanTests
{
    public static void ASpanIsCopiedIn()
    {
        Span<int> values = [1, 2, 3, 4];
        using var tensor = Tensor.CopyFrom(values, [2, 2]);
        values.Clear();
        Equal("int32[2, 2] on cpu", $"{tensor}");
        Items([1, 2, 3, 4], tensor.ToArray<int>());
        Refused(TensorErrorKind.OutOfBounds, "its buffer has 3", () => Tensor.CopyFrom("abc"u8, [2]));
    }

    public static void ElementsAreCopiedToASpan()
    {
        using var reversed = Tensor.FromBuffer(new[] { 1, 2, 3 }, [3], [-1], offset: 2);
        int[] target = [9, 9, 9, 9];
        reversed.CopyTo(target.AsSpan());
        Items([3, 2, 1, 9], target);
        Refused(TensorErrorKind.OutOfBounds, "the destination has 2", () => reversed.CopyTo(target.AsSpan(2)));
        Refused(TensorErrorKind.Mismatch, "expected float32", () => reversed.CopyTo<float>(new float[3]));
    }

    public static void ElementsAreCopiedToRectangularArrays()
    {
        int[] values = [1, 2, 3, 4, 5, 6];
        using var transposed = Tensor.FromBuffer(values, [3, 2], [1, 3]);
        int[,] matrix = transposed.ToArray2D<int>();
        Equal((3, 2), (matrix.GetLength(0), matrix.GetLength(1)));
        Items([1, 4, 2, 5, 3, 6], matrix.Cast<int>());
        Equal(4, Tensor.FromBuffer(values, [2, 1, 3]).ToArray3D<int>()[1, 0, 0]);
        Equal(3, Tensor.FromBuffer(values, [1, 3, 1, 2]).ToArray4D<int>()[0, 1, 0, 0]);
        Equal(3, Tensor.FromBuffer(new int[0, 3]).ToArray2D<int>().GetLength(1));
        Refused(TensorErrorKind.Mismatch, "expected int32[?, ?, ?]", () => transposed.ToArray3D<int>());
        using var wide = Tensor.FromBuffer(Array.Empty<int>(), [0, 1L << 40]);
        Refused(TensorErrorKind.TooLarge, "for an array", () => wide.ToArray2D<int>());
    }

    public static void MemoryEndsWithItsViewUnlessItIsPinned()
    {
        (int[] values, int releases) = ([1, 2, 3], 0);
        Tensor tensor = Tensor.FromBuffer(values, release: () => releases++);
        TensorView<int> view = tensor.View<int>();
        Memory<int> memory = view.AsMemory(1);
        memory.Span[0] = 20;
        Items([1, 20], view.AsReadOnlyMemory(0, 2).ToArray());

        MemoryHandle pin = memory[1..].Pin(), copy = pin, other = memory.Pin();
        tensor.Dispose();
        view.Dispose();
        Throws<ObjectDisposedException>(() => memory.ToArray());
        Throws<ObjectDisposedException>(() => memory.Pin());
        Equal(3, *(int*)pin.Pointer);
        pin.Dispose();
        copy.Dispose();
        Equal(0, releases);
        other.Dispose();
        Equal(1, releases);
    }

    public static void APinKeepsASpanValid()
    {
        var producer = Producer.Counting(2);
        Tensor tensor = producer.Import();
        TensorView<int> view = tensor.View<int>();
        Memory<int> memory = view.AsMemory();
        using (memory.Pin())
        {
            Span<int> span = memory.Span;
            view.Dispose();
            tensor.Dispose();
            Collect();
            Equal((1, 0), (span[1], producer.Deletions));
        }

        Equal(1, producer.Deletions);
    }

    public static void ReadOnlyElementsGiveNoWritableMemory()
    {
        using var tensor = Tensor.FromBuffer(new ReadOnlyMemory<int>([1]));
        using TensorView<int> view = tensor.View<int>();
        Refused(TensorErrorKind.ReadOnly, "read-only", () => view.AsMemory());
    }

    public static void AViewIsIndexedInParallel()
    {
        long[] values = new long[10_000];
        using var tensor = Tensor.FromBuffer(values);
        using TensorView<long> view = tensor.View<long>();
        Parallel.For(0, values.Length, i => view[i] += i);
        Items(Enumerable.Range(0, values.Length).Select(i => (long)i), values);
    }
}
