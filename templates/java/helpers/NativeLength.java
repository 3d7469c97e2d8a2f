package dlpack;

import java.lang.foreign.MemorySegment;

/**
 * For generated wrappers: a C parameter that is the length of lent arrays. Those that are present
 * must agree, and with none it is 0.
 */
public final class NativeLength {
  private final String name;
  private final long max;

  /** The first array that is present, or null. */
  private String first;

  private long length;

  /**
   * Starts with no arrays.
   *
   * @param max the most that the parameter's type can hold
   */
  public NativeLength(String name, long max) {
    this.name = name;
    this.max = max;
  }

  /** Adds an extent of a lent {@code DLTensor}. */
  public NativeLength axis(String array, MemorySegment tensor, int axis) {
    return tensor.address() == 0 ? this : add(array, metadata(tensor).extent(axis));
  }

  /** Adds the bytes of a lent {@code DLTensor}. */
  public NativeLength bytes(String array, MemorySegment tensor) {
    return tensor.address() == 0 ? this : add(array, metadata(tensor).byteCount());
  }

  /** Adds the bytes of a lent C string, without the zero after them. */
  public NativeLength text(String array, MemorySegment text) {
    return text.address() == 0 ? this : add(array, text.byteSize() - 1);
  }

  /** Adds the items in the cell of a list. */
  public NativeLength items(String array, MemorySegment list) {
    long cell = list.address();
    return cell == 0 ? this : add(array, TensorNative.longAt(cell + Long.BYTES));
  }

  /** Returns the length, unless the parameter cannot hold it. */
  public long get() {
    if (length > max) {
      throw TensorException.Kind.TOO_LARGE.error(
          "argument `%s`: expected a length of at most %d, which `%s` can hold, got %d",
          first, max, name, length);
    }
    return length;
  }

  private NativeLength add(String array, long found) {
    if (first == null) {
      first = array;
      length = found;
    } else if (found != length) {
      throw TensorException.Kind.MISMATCH.error(
          "argument `%s`: expected %d as `%s`, which `%s` has, got %d",
          array, length, name, first, found);
    }
    return this;
  }

  private static TensorMetadata metadata(MemorySegment tensor) {
    return TensorMetadata.read(tensor.address(), 0);
  }
}
