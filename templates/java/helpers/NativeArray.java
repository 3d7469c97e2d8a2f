package dlpack;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;

/**
 * For generated wrappers: a C array in a result, which is copied. Each {@code release} is the
 * function that then gets the array, or null.
 *
 * @param <T> what it becomes
 */
public final class NativeArray<T> {
  private interface Copy<T> {
    T of(NativeReader in, long first, long[] shape);
  }

  private final long itemSize;
  private final MemorySegment release;
  private final Copy<T> copy;

  private NativeArray(long itemSize, MemorySegment release, Copy<T> copy) {
    this.itemSize = itemSize;
    this.release = release;
    this.copy = copy;
  }

  /** Of the dtype with this name. */
  public static NativeArray<Tensor> ofNumbers(String name, MemorySegment release) {
    DLDataType dtype = DLDataType.parse(name);
    Copy<Tensor> copy =
        (in, first, shape) -> {
          TensorMetadata metadata = TensorMetadata.of(dtype, shape);
          MemorySegment elements = TensorNative.at(first, metadata.byteCount());
          return TensorSources.copy(metadata, memory -> memory.copyFrom(elements));
        };
    return new NativeArray<>(dtype.width() / Byte.SIZE, release, copy);
  }

  /** Of bytes. */
  public static NativeArray<byte[]> ofBytes(MemorySegment release) {
    return new NativeArray<>(1, release, (in, first, shape) -> NativeResult.bytes(first, shape[0]));
  }

  /** Of UTF-8, which may have zero bytes. */
  public static NativeArray<String> ofText(MemorySegment release) {
    return new NativeArray<>(1, release, (in, first, shape) -> NativeText.decode(first, shape[0]));
  }

  /** Of UTF-8 that ends at the first zero byte, if there is one. */
  public static NativeArray<String> ofChars(MemorySegment release) {
    return new NativeArray<>(1, release, (in, first, shape) -> in.chars(first, shape[0]));
  }

  /** Of cells that each have so many bytes. */
  public static <T> NativeArray<List<T>> ofItems(
      long size, NativeReader.Cell<T> cell, MemorySegment release) {
    return new NativeArray<>(
        size, release, (in, first, shape) -> in.items(first, shape[0], size, cell));
  }

  /** Returns zeroed memory for the library to fill, which is valid until the call is closed. */
  public MemorySegment reserve(NativeCall call, long... shape) {
    try {
      return call.allocateZeroed(count(shape) * itemSize);
    } catch (NativeRefusal refusal) {
      throw refusal.ofResult();
    }
  }

  /** Copies an array in the library's memory, which is the output at this index. */
  public T take(NativeCall call, int output, MemorySegment first, long... shape) {
    return read(call, output, first, Long.MAX_VALUE, shape);
  }

  /** The same for what {@link #reserve} has returned. */
  public T takeReserved(NativeCall call, int output, MemorySegment room, long... shape) {
    return read(call, output, room, room.byteSize() / itemSize, shape);
  }

  private T read(NativeCall call, int output, MemorySegment first, long capacity, long[] shape) {
    NativeReader.Cell<T> whole =
        (in, at) -> {
          long count = count(shape);
          if (count > capacity) {
            throw new NativeRefusal(
                TensorException.Kind.INVALID_VALUE.error(
                    "expected at most %d elements, got %d", capacity, count));
          }
          NativeReader.checkArray(at, count);
          return copy.of(in, at, shape);
        };
    return NativeReader.read(call, output, first.address(), release, whole);
  }

  /** Returns the number of elements. Empty axes do not excuse others that overflow. */
  private long count(long[] shape) {
    long bytes = itemSize;
    long count = 1;
    for (long extent : shape) {
      NativeReader.checkLength(extent);
      if (extent > Long.MAX_VALUE / bytes) {
        throw new NativeRefusal(
            TensorException.Kind.TOO_LARGE.error(
                "expected an array that fits in memory, got the shape %s", Arrays.toString(shape)));
      }
      bytes *= Math.max(extent, 1);
      count *= extent;
    }
    return count;
  }
}
