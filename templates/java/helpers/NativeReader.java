package dlpack;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;

/**
 * For generated wrappers: reads cells, as {@link NativeWriter} describes them. It takes each tensor
 * and object of an exported function by leaving null in its place, and the library releases the
 * rest. It never writes to a plain C library's cells, and throws {@link NativeRefusal} for a value
 * that it refuses there.
 */
public final class NativeReader {
  /** Reads one type of cell. */
  public interface Cell<T> {
    /** Reads a value. */
    T read(NativeReader in, long at);
  }

  /** Makes the exceptions of one error enum. */
  public interface Variants {
    /** Returns the exception of a variant, whose fields are at {@code at}. */
    TensorException read(NativeReader in, long at, int variant, TensorException failure);
  }

  /** What nobody else would close if reading failed. */
  private final List<AutoCloseable> taken = new ArrayList<>();

  // Both are null until a callback gets a view.
  private Arena loans;
  private List<TensorView> writtenBooleans;

  NativeReader() {}

  /** Reads a whole result, and then passes it to the function {@code release}. */
  public static <T> T take(MemorySegment result, MemorySegment release, Cell<T> cell) {
    NativeResult.checkCanRelease(release);
    NativeReader in = new NativeReader();
    try {
      T value = cell.read(in, result.address());
      in.handOver();
      return value;
    } finally {
      in.close();
      TensorNative.delete(release, result.address());
    }
  }

  /** The same for a variant's position, with a pointer to its fields after that. */
  static TensorException takeError(
      long thrown, MemorySegment release, Variants variants, TensorException failure) {
    long fields = TensorNative.longAt(thrown + Long.BYTES);
    return take(
        MemorySegment.ofAddress(thrown),
        release,
        (in, at) -> variants.read(in, fields, TensorNative.intAt(at), failure));
  }

  /**
   * Reads a plain C library's whole result.
   *
   * @param output its index, for {@link NativeHolds#keepInEach}
   * @param release the function that then gets it, or null
   */
  public static <T> T copy(
      NativeCall call, int output, MemorySegment result, MemorySegment release, Cell<T> cell) {
    NativeResult.checkNotNull(result);
    return read(call, output, result.address(), release, cell);
  }

  /** The same at an address, which may be null. */
  static <T> T read(NativeCall call, int output, long at, MemorySegment release, Cell<T> cell) {
    if (release != null) {
      NativeResult.checkCanRelease(release);
    }
    NativeReader in = new NativeReader();
    try {
      T value = cell.read(in, at);
      for (AutoCloseable part : in.taken) {
        if (part instanceof NativeHandle object) {
          call.holds().addResult(output, object);
        }
      }
      in.handOver();
      return value;
    } catch (NativeRefusal refusal) {
      throw refusal.ofResult();
    } finally {
      in.close();
      if (release != null && at != 0) {
        TensorNative.delete(release, at);
      }
    }
  }

  /** Reads an argument of a plain C library's callback, which messages call {@code name}. */
  public <T> T argument(String name, long at, Cell<T> cell) {
    try {
      return cell.read(this, at);
    } catch (NativeRefusal refusal) {
      throw refusal.ofCallbackArgument(name);
    }
  }

  /** Returns all memory, by address. */
  public MemorySegment memory() {
    return TensorNative.MEMORY;
  }

  /** Copies text. */
  public String text(long at) {
    return NativeText.decode(TensorNative.longAt(at), lengthOf(at));
  }

  /** Copies a C string. */
  public String string(long at) {
    return TensorNative.MEMORY.getString(pointer(at));
  }

  /** Copies the text in an array of so many bytes, up to a zero byte if it has one. */
  public String chars(long at, long size) {
    long length = 0;
    while (length < size && TensorNative.byteAt(at + length) != 0) {
      length++;
    }
    return NativeText.decode(at, length);
  }

  /** Returns the constant for a number, unless there is none. */
  public <E extends Enum<E>> E constant(long at, IntFunction<E> fromValue) {
    try {
      return fromValue.apply(TensorNative.intAt(at));
    } catch (IllegalArgumentException unknown) {
      throw new NativeRefusal(TensorException.Kind.INVALID_VALUE.error("%s", unknown.getMessage()));
    }
  }

  /** Reads a device. */
  public DLDevice device(long at) {
    return TensorMetadata.readDevice(at);
  }

  /** Reads a dtype. */
  public DLDataType dtype(long at) {
    return TensorMetadata.readDtype(at);
  }

  /** Reads a pointer, unless it is null. */
  public long pointer(long at) {
    if (!isPresent(at)) {
      throw nullRefusal();
    }
    return content(at);
  }

  /** Copies a file's path. */
  public Path path(long at) {
    return NativePath.fromBytes(blob(at));
  }

  /** Copies bytes. */
  public byte[] blob(long at) {
    return NativeResult.bytes(TensorNative.longAt(at), lengthOf(at));
  }

  /** Returns whether an optional value is there. */
  public boolean isPresent(long at) {
    return TensorNative.longAt(at) != 0;
  }

  /** Returns the address of an optional value's own cell. */
  public long content(long at) {
    return TensorNative.longAt(at);
  }

  /** Takes a tensor. */
  public Tensor tensor(long at) {
    Tensor tensor = NativeTensor.ANY.take(takePointer(at));
    taken.add(tensor);
    return tensor;
  }

  /** Checks a tensor that the library keeps, and copies it. */
  public Tensor tensorCopy(long at, NativeTensor contract) {
    try {
      Tensor copy = contract.checkedCopy(MemorySegment.ofAddress(pointer(at)));
      taken.add(copy);
      return copy;
    } catch (TensorException refusal) {
      throw new NativeRefusal(refusal);
    }
  }

  /** Returns a plain C library's object, which is closed if reading fails later. */
  public NativeHandle object(NativeHandle handle) {
    taken.add(handle);
    return handle;
  }

  /** Takes an object, which the function {@code release} closes. */
  public NativeHandle object(long at, MemorySegment release) {
    return object(NativeHandle.take(takePointer(at), release));
  }

  /** Reads a list of cells that each have so many bytes. It may have nulls. */
  public <T> List<T> list(long at, long size, Cell<T> cell) {
    return items(TensorNative.longAt(at), lengthOf(at), size, cell);
  }

  /** It reads on after an item that is refused, because later ones may need a release. */
  <T> List<T> items(long first, long count, long size, Cell<T> cell) {
    if (count > TensorArrays.MAX_LENGTH) {
      throw new NativeRefusal(
          TensorException.Kind.TOO_LARGE.error(
              "expected at most %d items, got %d", TensorArrays.MAX_LENGTH, count));
    }
    List<T> items = new ArrayList<>((int) count);
    NativeRefusal firstRefusal = null;
    for (int index = 0; index < count; index++) {
      try {
        items.add(cell.read(this, first + index * size));
      } catch (NativeRefusal refusal) {
        firstRefusal = firstRefusal == null ? refusal.inside(index) : firstRefusal;
      }
    }
    if (firstRefusal != null) {
      throw firstRefusal;
    }
    return Collections.unmodifiableList(items);
  }

  /**
   * Views a tensor that is lent to a callback. Its arena is confined, so the JVM refuses every use
   * on another thread or after the callback, and whatever keeps it gets a copy.
   */
  public TensorView view(long at, boolean isWritten) {
    if (loans == null) {
      loans = Arena.ofConfined();
      writtenBooleans = new ArrayList<>();
    }
    MemorySegment struct = MemorySegment.ofAddress(TensorNative.longAt(at));
    TensorData data = TensorExchange.readLent(TensorExchange.VERSIONED, struct);
    TensorMetadata metadata = data.metadata();
    MemorySegment memory = TensorNative.at(data.lowest(), metadata.bytesReached(), loans.scope());
    TensorView view = TensorView.reaching(isWritten ? memory : memory.asReadOnly(), metadata);
    if (isWritten && metadata.dtype().is(DLDataTypeScalar.BOOL)) {
      writtenBooleans.add(view);
    }
    return view;
  }

  /** Leaves the closing of all that was taken to the caller. */
  public void handOver() {
    taken.clear();
  }

  /** Ends the views, and closes what was taken and not handed over. */
  void close() {
    if (loans != null) {
      writtenBooleans.forEach(view -> view.elements().normalizeBooleans());
      loans.close();
    }
    taken.forEach(NativeRecords::close);
  }

  static NativeRefusal nullRefusal() {
    return new NativeRefusal(TensorException.Kind.MALFORMED.error("expected a value, got null"));
  }

  static void checkLength(long length) {
    if (length < 0) {
      throw new NativeRefusal(
          TensorException.Kind.INVALID_VALUE.error(
              "expected a length of 0 or more, got %d", length));
    }
  }

  static void checkArray(long first, long length) {
    checkLength(length);
    if (first == 0 && length != 0) {
      throw new NativeRefusal(
          TensorException.Kind.INVALID_VALUE.error(
              "expected the address of %d elements, got null", length));
    }
  }

  /** Returns the length in the cell of a list, of bytes or of text. */
  private static long lengthOf(long at) {
    long length = TensorNative.longAt(at + Long.BYTES);
    checkArray(TensorNative.longAt(at), length);
    return length;
  }

  private static MemorySegment takePointer(long at) {
    long pointer = TensorNative.longAt(at);
    TensorNative.MEMORY.set(ValueLayout.JAVA_LONG, at, 0);
    return MemorySegment.ofAddress(pointer);
  }
}
