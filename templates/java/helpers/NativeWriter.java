package dlpack;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;

/**
 * For generated wrappers: writes cells, which are the C form of lists, records and what is in them.
 * Each {@code at} is a cell's address. What a cell points to lasts until the call is closed, or for
 * as long as it is held. A value that is refused throws {@link NativeRefusal}.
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

  /** What {@link NativeHolds} knows a plain C function's argument by. */
  private final int index;

  private final boolean isHeld;

  NativeWriter(NativeCall call, boolean isCallbackResult) {
    this(call, isCallbackResult, -1, false);
  }

  private NativeWriter(NativeCall call, boolean isCallbackResult, int index, boolean isHeld) {
    this.call = call;
    this.isCallbackResult = isCallbackResult;
    this.index = index;
    this.isHeld = isHeld;
  }

  /** Returns a pointer to the cell of a whole argument, or a null pointer for null. */
  public static <T> MemorySegment lend(
      NativeCall call, String name, T value, long size, Cell<T> cell) {
    if (value == null) {
      return MemorySegment.NULL;
    }
    long at = call.reserve(size, Long.BYTES);
    new NativeWriter(call, false).writeArgument(name, at, value, cell);
    return MemorySegment.ofAddress(at);
  }

  /** The same for a plain C function's argument at this index. The segment covers the cell. */
  public static <T> MemorySegment lendPlain(
      NativeCall call, int index, String name, T value, long size, Cell<T> cell) {
    return new NativeWriter(call, false, index, false).argument(name, value, size, cell);
  }

  /** The same for one that something goes on holding: see {@link NativeHolds}. */
  public static <T> MemorySegment lendToHold(
      NativeCall call, int index, String name, T value, long size, Cell<T> cell) {
    return new NativeWriter(call, false, index, true).argument(name, value, size, cell);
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
    MemorySegment terminated = allocator().allocateFrom(value);
    pair(at, terminated.address(), terminated.byteSize() - 1);
  }

  /** Writes a C string. */
  public void string(long at, String value) {
    checkCString(value);
    pointer(at, allocator().allocateFrom(value).address());
  }

  /** Fills an array of so many bytes with text, and then with at least one zero. */
  public void chars(long at, String value, long size) {
    checkCString(value);
    byte[] bytes = value.getBytes(StandardCharsets.UTF_8);
    if (bytes.length >= size) {
      throw new NativeRefusal(
          TensorException.Kind.INVALID_VALUE.error(
              "expected at most %d bytes of text, got %d", size - 1, bytes.length));
    }
    TensorNative.at(at, size).fill((byte) 0).copyFrom(MemorySegment.ofArray(bytes));
  }

  /** Writes a raw pointer, or a null pointer for null. */
  public void address(long at, MemorySegment value) {
    guardedPointer(at, NativeArguments.address(call, value));
  }

  /** Writes a device. */
  public void device(long at, DLDevice value) {
    required(value, "a device");
    MemorySegment struct = TensorNative.at(at, DLDeviceLayout.LAYOUT.byteSize());
    DLDeviceLayout.deviceType(struct, value.deviceType());
    DLDeviceLayout.deviceId(struct, value.deviceId());
  }

  /** Writes a dtype. */
  public void dtype(long at, DLDataType value) {
    required(value, "a dtype");
    MemorySegment struct = TensorNative.at(at, DLDataTypeLayout.LAYOUT.byteSize());
    DLDataTypeLayout.code(struct, value.code());
    DLDataTypeLayout.bits(struct, value.bits());
    DLDataTypeLayout.lanes(struct, value.lanes());
  }

  /** Writes a file's path. */
  public void path(long at, Path value) {
    blob(at, NativePath.toBytes(required(value, "a path")));
  }

  /** Writes bytes. */
  public void blob(long at, byte[] value) {
    MemorySegment copy = allocator().allocateFrom(ValueLayout.JAVA_BYTE, required(value, "bytes"));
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

  /** Checks a tensor, and lends it. */
  public void checkedTensor(long at, TensorLike value, NativeTensor contract) {
    boolean isWritten = contract.has(NativeTensor.Trait.WRITABLE);
    TensorExchange.Form form = contract.form();
    try {
      contract.checkValue(value, true);
      if (isHeld) {
        guardedPointer(at, call.holds().tensor(index, value, isWritten, form));
      } else if (value instanceof TensorView view && !view.isNative()) {
        pointer(at, TensorStructs.lentAs(form, call.lendHeapLater(view, isWritten)));
      } else {
        guardedPointer(at, call.lend(value, isWritten, form));
      }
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

  /** Returns the handle of an open object, as {@link NativeHandle#lendOpen} does. */
  public long openObject(NativeHandle value) {
    long handle = value.use(call).address();
    if (isHeld) {
      call.holds().add(index, value);
    }
    return handle;
  }

  /** The same, as {@link NativeHandle#lendToGive} does. */
  public long givenObject(NativeHandle value) {
    return value.claim(call, index).address();
  }

  /** Writes a pointer to a cell of so many bytes, or a null pointer for null. */
  public <T> void optional(long at, T value, long size, Cell<T> cell) {
    long content = 0;
    if (value != null) {
      content = reserve(size);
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
    long first = reserve(items.length * size);
    int item = 0;
    try {
      for (; item < items.length; item++) {
        cell.write(this, first + item * size, (T) items[item]);
      }
    } catch (NativeRefusal refusal) {
      throw refusal.inside(item);
    }
    pair(at, first, items.length);
  }

  private <T> MemorySegment argument(String name, T value, long size, Cell<T> cell) {
    if (value == null) {
      return MemorySegment.NULL;
    }
    MemorySegment memory = allocator().allocate(size, Long.BYTES).fill((byte) 0);
    writeArgument(name, memory.address(), value, cell);
    return memory;
  }

  private <T> void writeArgument(String name, long at, T value, Cell<T> cell) {
    try {
      cell.write(this, at, value);
    } catch (NativeRefusal refusal) {
      throw refusal.ofArgument(name);
    }
    call.placeHeapCopies();
  }

  private SegmentAllocator allocator() {
    return isHeld ? (size, alignment) -> call.holds().allocate(index, size) : call;
  }

  private long reserve(long size) {
    return isHeld ? call.holds().allocate(index, size).address() : call.reserve(size, Long.BYTES);
  }

  private void checkCString(String value) {
    NativeText.checkUnicode(required(value, "text"));
    NativeText.checkNoZero(value);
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
