package dlpack;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * For generated wrappers: reads cells, as {@link NativeWriter} describes them. It takes each tensor
 * and object by leaving null in its place, and the library releases the rest.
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

  /** Returns all memory, by address. */
  public MemorySegment memory() {
    return TensorNative.MEMORY;
  }

  /** Copies text. */
  public String text(long at) {
    return NativeText.decode(TensorNative.longAt(at), TensorNative.longAt(at + Long.BYTES));
  }

  /** Copies a file's path. */
  public Path path(long at) {
    return NativePath.fromBytes(blob(at));
  }

  /** Copies bytes. */
  public byte[] blob(long at) {
    return NativeResult.bytes(TensorNative.longAt(at), TensorNative.longAt(at + Long.BYTES));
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

  /** Takes an object, which the function {@code release} closes. */
  public NativeHandle object(long at, MemorySegment release) {
    NativeHandle handle = NativeHandle.take(takePointer(at), release);
    taken.add(handle);
    return handle;
  }

  /** Reads a list of cells that each have so many bytes. It may have nulls. */
  public <T> List<T> list(long at, long size, Cell<T> cell) {
    long first = TensorNative.longAt(at);
    int count = Math.toIntExact(TensorNative.longAt(at + Long.BYTES));
    List<T> items = new ArrayList<>(count);
    for (int index = 0; index < count; index++) {
      items.add(cell.read(this, first + index * size));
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

  private static MemorySegment takePointer(long at) {
    long pointer = TensorNative.longAt(at);
    TensorNative.MEMORY.set(ValueLayout.JAVA_LONG, at, 0);
    return MemorySegment.ofAddress(pointer);
  }
}
