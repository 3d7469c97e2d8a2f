import static java.lang.foreign.ValueLayout.*;

import dlpack.*;
import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;

/** The glue that a careful person writes with FFM for float32[?, 3]. */
@SuppressWarnings("restricted")
final class ByHand {
  private static final SymbolLookup LIBRARY =
      SymbolLookup.libraryLookup(System.mapLibraryName("timed"), Arena.global());
  private static final MethodHandle NUDGE =
      bind("by_hand_nudge", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_FLOAT));
  private static final MethodHandle LENGTHS =
      bind("by_hand_lengths", FunctionDescriptor.of(ADDRESS, ADDRESS));
  private static final long SHAPE = DLTensorLayout.LAYOUT.byteSize();
  private static final long SIZE = SHAPE + 2 * Long.BYTES;
  private static final MemorySegment ONLY_STRUCT = Arena.global().allocate(SIZE, Long.BYTES);

  private ByHand() {}

  /** One allocation holds the struct and the shape. */
  static void nudge(MemorySegment points, float step) {
    try (Arena arena = Arena.ofConfined()) {
      call(arena.allocate(SIZE, Long.BYTES), points, step);
    }
  }

  /** The least that FFM can do. It is wrong in a program with two threads. */
  static void nudgeThroughOneStruct(MemorySegment points, float step) {
    call(ONLY_STRUCT, points, step);
  }

  static NativeVector lengths(MemorySegment points) {
    MemorySegment managed;
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment tensor = arena.allocate(SIZE, Long.BYTES);
      describe(tensor, points);
      managed = (MemorySegment) LENGTHS.invokeExact(tensor);
    } catch (Throwable failure) {
      throw new AssertionError(failure);
    }
    if (managed.address() == 0) {
      throw new IllegalArgumentException("expected float32[?, 3]");
    }
    return new NativeVector(managed.address());
  }

  private static MethodHandle bind(String symbol, FunctionDescriptor descriptor) {
    return Linker.nativeLinker().downcallHandle(LIBRARY.find(symbol).orElseThrow(), descriptor);
  }

  private static void describe(MemorySegment tensor, MemorySegment points) {
    long dtype = DLTensorLayout.DTYPE_OFFSET;
    tensor.set(ADDRESS, DLTensorLayout.DATA_OFFSET, points);
    tensor.set(JAVA_INT, DLTensorLayout.DEVICE_OFFSET, DLDeviceType.CPU);
    tensor.set(JAVA_INT, DLTensorLayout.NDIM_OFFSET, 2);
    tensor.set(JAVA_BYTE, dtype + DLDataTypeLayout.CODE_OFFSET, (byte) DLDataTypeCode.FLOAT);
    tensor.set(JAVA_BYTE, dtype + DLDataTypeLayout.BITS_OFFSET, (byte) Float.SIZE);
    tensor.set(JAVA_SHORT, dtype + DLDataTypeLayout.LANES_OFFSET, (short) 1);
    tensor.set(JAVA_LONG, DLTensorLayout.SHAPE_OFFSET, tensor.address() + SHAPE);
    tensor.set(JAVA_LONG, SHAPE, points.byteSize() / (3 * Float.BYTES));
    tensor.set(JAVA_LONG, SHAPE + Long.BYTES, 3);
  }

  private static void call(MemorySegment tensor, MemorySegment points, float step) {
    describe(tensor, points);
    int status;
    try {
      status = (int) NUDGE.invokeExact(tensor, step);
    } catch (Throwable failure) {
      throw new AssertionError(failure);
    }
    if (status != 0) {
      throw new IllegalArgumentException("expected float32[?, 3]");
    }
  }
}
