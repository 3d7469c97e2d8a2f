package dlpack;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.List;

/**
 * For generated wrappers: writes cells, which are the C form of lists, records and what is in them.
 * Each {@code at} is a cell's address. What a cell points to lasts until the call is closed. A
 * value that is refused throws {@link NativeRefusal}.
 */
public final class NativeWriter {
  /** Writes one type of cell. */
  public interface Cell<T> {
    /** Writes a value. */
    void write(NativeWriter out, long at, T value);
  }

  private final NativeCall call;

  /** The library reads a callback's result when no downcall can keep an arena open for it. */
  private final boolean isCallbackResult;

  NativeWriter(NativeCall call, boolean isCallbackResult) {
    this.call = call;
    this.isCallbackResult = isCallbackResult;
  }

  /** Returns a pointer to the cell of a whole argument, or a null pointer for null. */
  public static <T> MemorySegment lend(
      NativeCall call, String name, T value, long size, Cell<T> cell) {
    if (value == null) {
      return MemorySegment.NULL;
    }
    long at = call.reserve(size, Long.BYTES);
    try {
      cell.write(new NativeWriter(call, false), at, value);
    } catch (NativeRefusal refusal) {
      throw refusal.ofArgument(name);
    }
    call.placeHeapCopies();
    return MemorySegment.ofAddress(at);
  }

  /** Returns all memory, by address. */
  public MemorySegment memory() {
    return TensorNative.MEMORY;
  }

  /** Returns a value, unless it is null. */
  public <T> T required(T value, String expected) {
    if (value == null) {
      throw new NativeRefusal(
          TensorException.Kind.MALFORMED.error("expected %s, got null", expected));
    }
    return value;
  }

  /** Returns a number for an unsigned type, unless it is negative or above {@code max}. */
  public long unsigned(long value, long max) {
    if (value < 0 || value > max) {
      throw new NativeRefusal(NativeNumber.outOfRange(value, max));
    }
    return value;
  }

  /** Refuses an array of another length. */
  public void checkLength(int length, int expected) {
    if (length != expected) {
      throw new NativeRefusal(
          TensorException.Kind.MISMATCH.error("expected %d items, got %d", expected, length));
    }
  }

  /** Writes text as UTF-8. */
  public void text(long at, String value) {
    NativeText.checkUnicode(required(value, "text"));
    MemorySegment terminated = call.allocateFrom(value);
    pair(at, terminated.address(), terminated.byteSize() - 1);
  }

  /** Writes a file's path. */
  public void path(long at, Path value) {
    blob(at, NativePath.toBytes(required(value, "a path")));
  }

  /** Writes bytes. */
  public void blob(long at, byte[] value) {
    MemorySegment copy = call.allocateFrom(ValueLayout.JAVA_BYTE, required(value, "bytes"));
    pair(at, copy.address(), value.length);
  }

  /** Lends a tensor. The library refuses null, unless it is optional. */
  public void lentTensor(long at, TensorLike value, boolean isWritten) {
    try {
      if (value instanceof TensorView view && !view.isNative()) {
        pointer(at, call.lendHeapLater(view, isWritten));
        return;
      }
      MemorySegment struct = call.lend(value, isWritten, TensorExchange.VERSIONED);
      if (TensorSources.isCloseable(struct) && isCallbackResult) {
        pointToCopy(struct, NativeArguments.nativeData(value));
      }
      guardedPointer(at, struct);
    } catch (TensorException | IllegalStateException refusal) {
      throw new NativeRefusal(refusal);
    }
  }

  /** Exports a tensor, as {@link NativeCall#export} does. */
  public void givenTensor(long at, TensorLike value) {
    try {
      guardedPointer(at, call.export(value, TensorExchange.VERSIONED));
    } catch (TensorException | IllegalStateException refusal) {
      throw new NativeRefusal(refusal);
    }
  }

  /** Lends an object. The library refuses a closed one, and null unless it is optional. */
  public void object(long at, NativeHandle value) {
    pointer(at, NativeHandle.lend(call, value).address());
  }

  /** Writes a pointer to a cell of so many bytes, or a null pointer for null. */
  public <T> void optional(long at, T value, long size, Cell<T> cell) {
    long content = 0;
    if (value != null) {
      content = call.reserve(size, Long.BYTES);
      cell.write(this, content, value);
    }
    pointer(at, content);
  }

  /** Writes a list of cells that each have so many bytes. */
  @SuppressWarnings("unchecked")
  public <T> void list(long at, List<? extends T> value, long size, Cell<T> cell) {
    checkCount(required(value, "a list").size());
    // Another thread may change the list meanwhile.
    Object[] items = value.toArray();
    long first = call.reserve(items.length * size, Long.BYTES);
    int index = 0;
    try {
      for (; index < items.length; index++) {
        cell.write(this, first + index * size, (T) items[index]);
      }
    } catch (NativeRefusal refusal) {
      throw refusal.inside(index);
    }
    pair(at, first, items.length);
  }

  private static void checkCount(int count) {
    if (count > TensorConvention.MOST_ITEMS) {
      throw new NativeRefusal(
          TensorException.Kind.TOO_LARGE.error(
              "expected at most %d items, got %d", TensorConvention.MOST_ITEMS, count));
    }
  }

  /** The library refuses memory that the CPU cannot read, so that needs no copy. */
  private void pointToCopy(MemorySegment struct, TensorData data) {
    if (data.isCpuReadable()) {
      TensorMetadata metadata = data.metadata();
      long size = metadata.bytesReached();
      MemorySegment copy = call.allocate(size, TensorSources.COPY_ALIGNMENT);
      copy.copyFrom(TensorNative.at(data.lowest(), size, struct.scope()));
      call.write(
          struct.address(),
          new TensorData(metadata, copy.address(), metadata.bytesBelow(), data.access()));
    }
  }

  private void guardedPointer(long at, MemorySegment struct) {
    if (!isCallbackResult && TensorSources.isCloseable(struct)) {
      call.arenas().add(struct);
    }
    pointer(at, struct.address());
  }

  private static void pointer(long at, long address) {
    TensorNative.MEMORY.set(ValueLayout.JAVA_LONG, at, address);
  }

  /** Writes a pointer, and a length or another pointer. */
  static void pair(long at, long first, long second) {
    pointer(at, first);
    pointer(at + Long.BYTES, second);
  }
}
