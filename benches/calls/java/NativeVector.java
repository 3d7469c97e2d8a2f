import static java.lang.foreign.ValueLayout.*;

import dlpack.*;
import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Cleaner;
import java.util.Objects;

/**
 * A hand-written owner for a result of float32[?]. Any thread may use it or close it, and a cleaner
 * releases a forgotten one. It takes a lock, because closing a shared arena costs far more.
 */
@SuppressWarnings("restricted")
final class NativeVector implements AutoCloseable {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final MethodHandle CALL_DELETER =
      Linker.nativeLinker().downcallHandle(FunctionDescriptor.ofVoid(JAVA_LONG));
  private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  private final Cleaner.Cleanable cleanable;
  private final long first;
  private final int length;
  private boolean closed;

  NativeVector(long managed) {
    if (!isVector(managed)) {
      delete(managed);
      throw new IllegalStateException("expected a compact float32[?] on the CPU");
    }
    cleanable = CLEANER.register(this, () -> delete(managed));
    long tensor = managed + DLManagedTensorVersionedLayout.DL_TENSOR_OFFSET;
    first =
        longAt(tensor + DLTensorLayout.DATA_OFFSET)
            + longAt(tensor + DLTensorLayout.BYTE_OFFSET_OFFSET);
    length = Math.toIntExact(longAt(longAt(tensor + DLTensorLayout.SHAPE_OFFSET)));
  }

  synchronized float get(int index) {
    checkOpen();
    return MEMORY.get(JAVA_FLOAT, first + (long) Objects.checkIndex(index, length) * Float.BYTES);
  }

  synchronized float[] toArray() {
    checkOpen();
    float[] array = new float[length];
    MemorySegment.copy(MEMORY, JAVA_FLOAT, first, array, 0, length);
    return array;
  }

  @Override
  public synchronized void close() {
    closed = true;
    cleanable.clean();
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("the vector is closed");
    }
  }

  private static boolean isVector(long managed) {
    long version = managed + DLManagedTensorVersionedLayout.VERSION_OFFSET;
    if (MEMORY.get(JAVA_INT, version) != DLPackConstants.MAJOR_VERSION) {
      return false;
    }
    long tensor = managed + DLManagedTensorVersionedLayout.DL_TENSOR_OFFSET;
    long dtype = tensor + DLTensorLayout.DTYPE_OFFSET;
    long strides = longAt(tensor + DLTensorLayout.STRIDES_OFFSET);
    return MEMORY.get(JAVA_INT, tensor + DLTensorLayout.DEVICE_OFFSET) == DLDeviceType.CPU
        && MEMORY.get(JAVA_INT, tensor + DLTensorLayout.NDIM_OFFSET) == 1
        && MEMORY.get(JAVA_BYTE, dtype + DLDataTypeLayout.CODE_OFFSET) == DLDataTypeCode.FLOAT
        && MEMORY.get(JAVA_BYTE, dtype + DLDataTypeLayout.BITS_OFFSET) == Float.SIZE
        && MEMORY.get(JAVA_SHORT, dtype + DLDataTypeLayout.LANES_OFFSET) == 1
        && (strides == 0 || longAt(strides) == 1);
  }

  private static void delete(long managed) {
    long deleter = longAt(managed + DLManagedTensorVersionedLayout.DELETER_OFFSET);
    try {
      if (deleter != 0) {
        CALL_DELETER.invokeExact(MemorySegment.ofAddress(deleter), managed);
      }
    } catch (Throwable failure) {
      throw new AssertionError(failure);
    }
  }

  private static long longAt(long address) {
    return MEMORY.get(JAVA_LONG, address);
  }
}
