package dlpack;

import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.util.Arrays;
import java.util.Objects;

/**
 * A shape and a dtype for an array, a buffer or a segment. It owns and copies nothing, needs no
 * closing, and is read-only if its source is.
 *
 * <p>A {@code shape} is in C order, and must use every element. One extent may be -1, which stands
 * for what the others leave. No extents mean one axis. A layout that does not fit its memory throws
 * {@link TensorException}.
 *
 * <p>A segment has no byte order to check, so pass a buffer itself and not a segment of it. A
 * function's writes to a view of the heap are copied back even if it fails. The JVM refuses to
 * close a native view's arena during a call.
 *
 * <p>The view that a callback gets can be used only on that thread, and until the callback returns.
 */
public final class TensorView implements TensorLike {
  private static final long[] ONE_AXIS = {-1};

  /** What {@link #filling} made of its arguments. It is immutable, so threads need no lock. */
  private record Filling(long bytes, DLDataType dtype, long[] shape, TensorMetadata metadata) {}

  /** A loop mostly passes the same few sizes. Describing one anew adds a third to a native call. */
  private static final Filling[] RECENT = new Filling[31];

  // One of the two is null, because no segment can cover a boolean[].
  private final MemorySegment segment;
  private final boolean[] booleans;
  private final TensorMetadata metadata;
  private final long firstByte;

  private TensorView(
      MemorySegment segment, boolean[] booleans, TensorMetadata metadata, long firstByte) {
    this.segment = segment;
    this.booleans = booleans;
    this.metadata = metadata;
    this.firstByte = firstByte;
  }

  /** Views an array as bool. */
  public static TensorView of(boolean[] array, long... shape) {
    return from(array, DLDataType.of(boolean.class), shape);
  }

  /** Views an array as int8. */
  public static TensorView of(byte[] array, long... shape) {
    return from(array, DLDataType.of(byte.class), shape);
  }

  /** Views an array as int16. */
  public static TensorView of(short[] array, long... shape) {
    return from(array, DLDataType.of(short.class), shape);
  }

  /** Views an array as uint16. */
  public static TensorView of(char[] array, long... shape) {
    return from(array, DLDataType.of(char.class), shape);
  }

  /** Views an array as int32. */
  public static TensorView of(int[] array, long... shape) {
    return from(array, DLDataType.of(int.class), shape);
  }

  /** Views an array as int64. */
  public static TensorView of(long[] array, long... shape) {
    return from(array, DLDataType.of(long.class), shape);
  }

  /** Views an array as float32. */
  public static TensorView of(float[] array, long... shape) {
    return from(array, DLDataType.of(float.class), shape);
  }

  /** Views an array as float64. */
  public static TensorView of(double[] array, long... shape) {
    return from(array, DLDataType.of(double.class), shape);
  }

  /** Views what remains in a buffer as its own type. It must have the machine's byte order. */
  public static TensorView of(Buffer buffer, long... shape) {
    return of(buffer, ElementTypes.of(buffer), shape);
  }

  /**
   * Views what remains in a buffer, which must have the machine's byte order. A {@code ByteBuffer}
   * can hold any dtype. Another holds its own type, also as lanes or as the parts of complex
   * numbers, and those that {@link #as} allows.
   */
  public static TensorView of(Buffer buffer, DLDataType dtype, long... shape) {
    return filled(TensorSources.segmentOf(buffer, dtype), dtype, shape);
  }

  /** Views a segment. One of an array holds the dtypes that a buffer of that type would. */
  public static TensorView of(MemorySegment segment, DLDataType dtype, long... shape) {
    ElementTypes.check(segment, dtype);
    return filled(segment, dtype, shape);
  }

  /**
   * Views a segment with any strides.
   *
   * @param offset where in the segment the element whose indices are all 0 is, in elements
   */
  public static TensorView of(MemorySegment segment, TensorMetadata metadata, long offset) {
    if (!segment.isNative() && !metadata.device().equals(DLDevice.CPU)) {
      throw TensorException.Kind.WRONG_DEVICE.error(
          "expected heap memory on cpu, got %s", metadata);
    }
    ElementTypes.check(segment, metadata.dtype());
    long firstByte = TensorSources.firstByte(segment, metadata, offset);
    return new TensorView(segment, null, metadata, firstByte);
  }

  /**
   * Returns the same integers as a dtype of their width that Java lacks: a {@code byte[]} as uint8,
   * say, or a {@code short[]} as float16.
   */
  public TensorView as(DLDataTypeScalar scalar) {
    DLDataType dtype = DLDataType.of(scalar);
    ElementTypes.checkStandsFor(metadata.dtype(), dtype);
    TensorMetadata layout = TensorMetadata.of(dtype, metadata.shape());
    layout = layout.withStrides(metadata.strides()).withDevice(metadata.device());
    return new TensorView(segment, booleans, layout, firstByte);
  }

  @Override
  public TensorMetadata metadata() {
    return metadata;
  }

  /** Returns the type of each element. */
  public DLDataType dtype() {
    return metadata.dtype();
  }

  /** Returns the extent of each axis. */
  public long[] shape() {
    return metadata.shape();
  }

  /** Returns the bytes of a C-contiguous view, in place. */
  public MemorySegment segment() {
    return elements().contiguous();
  }

  /** Returns the bytes of one element, as {@link Tensor#element} does. */
  public MemorySegment element(long... indices) {
    return elements().element(indices);
  }

  /** Reads a bool. Any byte but 0 is true. */
  public boolean getBoolean(long... indices) {
    return elements().getBoolean(indices);
  }

  /** Writes a bool. */
  public void setBoolean(long[] indices, boolean value) {
    elements().setBoolean(indices, value);
  }

  /** Reads an integer, as {@link Tensor#getLong} does. */
  public long getLong(long... indices) {
    return elements().getLong(indices);
  }

  /** Writes an integer, which must fit the dtype. */
  public void setLong(long[] indices, long value) {
    elements().setLong(indices, value);
  }

  /** Reads a float16, bfloat16, float32 or float64. */
  public double getDouble(long... indices) {
    return elements().getDouble(indices);
  }

  /** Writes the nearest float16, bfloat16, float32 or float64. */
  public void setDouble(long[] indices, double value) {
    elements().setDouble(indices, value);
  }

  /** Copies the elements, as {@link Tensor#toArray} does. */
  public <A> A toArray(Class<A> arrayType) {
    return TensorArrays.copy(elements(), arrayType);
  }

  /** Returns a description such as {@code float32[4, 2] on cpu}. */
  @Override
  public String toString() {
    return metadata.toString();
  }

  /** Views a segment, a buffer, or a primitive array whose type suits the dtype. */
  static TensorView from(Object source, DLDataType dtype, long[] shape) {
    if (source instanceof MemorySegment segment) {
      return of(segment, dtype, shape);
    }
    if (source instanceof Buffer buffer) {
      return of(buffer, dtype, shape);
    }
    if (source instanceof boolean[] booleans) {
      return new TensorView(null, booleans, filling(booleans.length, dtype, shape), 0);
    }
    Objects.requireNonNull(source, "array");
    return filled(TensorSources.segmentOfArray(source), dtype, shape);
  }

  /** Views the bytes of a segment, a buffer or a primitive array, whatever its type. */
  static TensorView ofBytes(Object source) {
    MemorySegment bytes =
        switch (source) {
          case MemorySegment segment -> segment;
          case Buffer buffer -> MemorySegment.ofBuffer(buffer);
          default -> TensorSources.segmentOfArray(source);
        };
    return filled(bytes, DLDataType.of(DLDataTypeScalar.UINT8), ONE_AXIS);
  }

  /** Views memory from the lowest element to the end of the highest. */
  static TensorView reaching(MemorySegment memory, TensorMetadata metadata) {
    return new TensorView(memory, null, metadata, metadata.bytesBelow());
  }

  MemorySegment memory() {
    return segment;
  }

  TensorElements elements() {
    if (booleans != null) {
      throw TensorException.Kind.UNSUPPORTED.error(
          "expected a view of a segment, a buffer or numbers, got one of a boolean[]: use the array");
    }
    if (isNative()) {
      data().checkCpuReadable();
    }
    return new TensorElements(metadata, reached());
  }

  /** Returns the array of a view of the heap, or null if it is read-only. */
  Object array() {
    return booleans != null ? booleans : segment.heapBase().orElse(null);
  }

  boolean[] booleans() {
    return booleans;
  }

  boolean isNative() {
    return segment != null && segment.isNative();
  }

  /** Returns whether a {@link Tensor} can share its memory. */
  boolean isShareable() {
    return isNative() && !TensorSources.isConfined(segment);
  }

  Tensor share() {
    return Tensor.fromBuffer(segment, metadata, firstByte * Byte.SIZE / metadata.pitch(), null);
  }

  /** Returns whether both reach into the same part of one array. */
  boolean meetsOnHeap(TensorView other) {
    if (booleans != null || other.booleans != null) {
      return booleans == other.booleans;
    }
    return !isNative() && reached().asOverlappingSlice(other.reached()).isPresent();
  }

  /** Returns where in its array the lowest element is, in bytes. */
  long startOnHeap() {
    return booleans == null ? reached().address() : 0;
  }

  boolean isReadOnly() {
    return segment != null && segment.isReadOnly();
  }

  /** Returns the bytes from the lowest element to the end of the highest. */
  MemorySegment reached() {
    return segment.asSlice(firstByte - metadata.bytesBelow(), metadata.bytesReached());
  }

  /** Describes native memory, without holding it. */
  TensorData data() {
    TensorData.Access access = TensorData.Access.of(segment.isReadOnly());
    return new TensorData(metadata, segment.address(), firstByte, access);
  }

  /** Copies what {@link #reached} covers. */
  void copyTo(MemorySegment destination) {
    if (booleans == null) {
      destination.copyFrom(reached());
    } else {
      TensorArrays.writeBooleans(booleans, destination);
    }
  }

  private static TensorView filled(MemorySegment segment, DLDataType dtype, long[] shape) {
    return new TensorView(segment, null, filling(segment.byteSize(), dtype, shape), 0);
  }

  /** Describes compact elements that take just so many bytes. */
  private static TensorMetadata filling(long bytes, DLDataType dtype, long[] shape) {
    int slot = (int) (bytes % RECENT.length);
    Filling last = RECENT[slot];
    if (last == null
        || last.bytes != bytes
        || last.dtype != dtype
        || !Arrays.equals(last.shape, shape)) {
      long[] kept = shape.clone();
      RECENT[slot] = last = new Filling(bytes, dtype, kept, describe(bytes, dtype, kept));
    }
    return last.metadata;
  }

  private static TensorMetadata describe(long bytes, DLDataType dtype, long[] shape) {
    long[] pattern = shape.length == 0 ? ONE_AXIS : shape;
    long[] extents = new long[pattern.length];
    int open = -1;
    long bitsInStep = dtype.width();
    for (int axis = 0; axis < extents.length; axis++) {
      extents[axis] = pattern[axis];
      if (extents[axis] == -1 && open < 0) {
        open = axis;
      } else {
        // If this overflows, the size is refused below.
        bitsInStep *= extents[axis];
      }
    }
    if (open >= 0) {
      extents[open] = bitsInStep > 0 ? bytes * Byte.SIZE / bitsInStep : 0;
    }
    TensorMetadata metadata = TensorMetadata.compact(dtype, extents);
    if (metadata.byteCount() != bytes) {
      throw misfit(bytes, dtype, pattern);
    }
    return metadata;
  }

  private static TensorException misfit(long bytes, DLDataType dtype, long[] pattern) {
    long bits = bytes * Byte.SIZE;
    String shape = Arrays.toString(pattern).replace("-1", "?");
    String got = bits % dtype.width() == 0 ? bits / dtype.width() + " elements" : bytes + " bytes";
    return TensorException.Kind.MISMATCH.error("expected %s%s, got %s", dtype, shape, got);
  }
}
