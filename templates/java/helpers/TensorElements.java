package dlpack;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Finds, reads, writes and copies elements. The JVM checks each access against the segment.
 *
 * @param memory from the lowest element to the end of the highest
 */
record TensorElements(TensorMetadata metadata, MemorySegment memory) {
  private static final String FLOATS = "float16, bfloat16, float32 or float64";

  MemorySegment contiguous() {
    if (!metadata.isCContiguous()) {
      throw TensorException.Kind.NOT_CONTIGUOUS.error(
          "expected C-contiguous elements, got %s with strides %s",
          metadata, Arrays.toString(metadata.strides()));
    }
    return memory;
  }

  MemorySegment element(long[] indices) {
    expect(metadata.pitch() % Byte.SIZE == 0, "elements of whole bytes");
    return memory.asSlice(positionOf(indices), elementSize());
  }

  boolean getBoolean(long[] indices) {
    expect(metadata.dtype().is(DLDataTypeScalar.BOOL), "bool");
    return memory.get(JAVA_BYTE, positionOf(indices)) != 0;
  }

  void setBoolean(long[] indices, boolean value) {
    expect(metadata.dtype().is(DLDataTypeScalar.BOOL), "bool");
    writable().set(JAVA_BYTE, positionOf(indices), (byte) (value ? 1 : 0));
  }

  long getLong(long[] indices) {
    expectIntegers();
    long value = integerAt(positionOf(indices));
    if (isWrapped(value)) {
      throw TensorException.Kind.INVALID_VALUE.error(
          "expected a value that fits a long, got %s at %s of %s: use element for its bits",
          Long.toUnsignedString(value), Arrays.toString(indices), metadata);
    }
    return value;
  }

  /** Reads the integer that is so many bytes into the memory. A uint64 keeps its bits. */
  long integerAt(long position) {
    return narrowed(
        metadata.dtype(),
        switch (metadata.dtype().bits()) {
          case Byte.SIZE -> memory.get(JAVA_BYTE, position);
          case Short.SIZE -> memory.get(JAVA_SHORT_UNALIGNED, position);
          case Integer.SIZE -> memory.get(JAVA_INT_UNALIGNED, position);
          default -> memory.get(JAVA_LONG_UNALIGNED, position);
        });
  }

  void setLong(long[] indices, long value) {
    expectIntegers();
    long position = positionOf(indices);
    if (narrowed(metadata.dtype(), value) != value || isWrapped(value)) {
      throw TensorException.Kind.INVALID_VALUE.error(
          "expected a value that fits %s, got %d", metadata.dtype(), value);
    }
    switch (metadata.dtype().bits()) {
      case Byte.SIZE -> writable().set(JAVA_BYTE, position, (byte) value);
      case Short.SIZE -> writable().set(JAVA_SHORT_UNALIGNED, position, (short) value);
      case Integer.SIZE -> writable().set(JAVA_INT_UNALIGNED, position, (int) value);
      default -> writable().set(JAVA_LONG_UNALIGNED, position, value);
    }
  }

  double getDouble(long[] indices) {
    expect(metadata.dtype().isFloat(), FLOATS);
    return floatAt(positionOf(indices));
  }

  /** Reads the float that is so many bytes into the memory. */
  double floatAt(long position) {
    DLDataType dtype = metadata.dtype();
    if (dtype.bits() == Double.SIZE) {
      return memory.get(JAVA_DOUBLE_UNALIGNED, position);
    }
    if (dtype.bits() == Float.SIZE) {
      return memory.get(JAVA_FLOAT_UNALIGNED, position);
    }
    short bits = memory.get(JAVA_SHORT_UNALIGNED, position);
    boolean isHalf = dtype.is(DLDataTypeScalar.FLOAT16);
    return isHalf ? Float.float16ToFloat(bits) : Float.intBitsToFloat(bits << Short.SIZE);
  }

  void setDouble(long[] indices, double value) {
    DLDataType dtype = metadata.dtype();
    if (dtype.is(DLDataTypeScalar.FLOAT64)) {
      writable().set(JAVA_DOUBLE_UNALIGNED, positionOf(indices), value);
    } else if (dtype.is(DLDataTypeScalar.FLOAT32)) {
      writable().set(JAVA_FLOAT_UNALIGNED, positionOf(indices), (float) value);
    } else {
      boolean isHalf = dtype.is(DLDataTypeScalar.FLOAT16);
      expect(isHalf || dtype.is(DLDataTypeScalar.BFLOAT16), FLOATS);
      float odd = roundedToOdd(value);
      short bits = isHalf ? Float.floatToFloat16(odd) : toBfloat16(odd);
      writable().set(JAVA_SHORT_UNALIGNED, positionOf(indices), bits);
    }
  }

  void copyTo(MemorySegment destination) {
    if (destination.byteSize() < metadata.byteCount()) {
      throw TensorException.Kind.OUT_OF_BOUNDS.error(
          "%s takes %d bytes, but the destination has %d",
          metadata, metadata.byteCount(), destination.byteSize());
    }
    if (metadata.isCContiguous() || metadata.pitch() % Byte.SIZE != 0) {
      destination.copyFrom(contiguous());
    } else {
      gather(0, metadata.bytesBelow(), destination, 0);
    }
  }

  /** Sets each bool that is not 0 to 1. */
  void normalizeBooleans() {
    if (metadata.elementCount() > 0) {
      normalizeBooleans(0, metadata.bytesBelow());
    }
  }

  private void normalizeBooleans(int axis, long position) {
    if (axis == metadata.ndim()) {
      memory.set(JAVA_BYTE, position, (byte) (memory.get(JAVA_BYTE, position) == 0 ? 0 : 1));
      return;
    }
    for (long i = 0; i < metadata.extent(axis); i++) {
      normalizeBooleans(axis + 1, position + i * metadata.stride(axis));
    }
  }

  /** Returns the number that an integer dtype reads in the low bits of a value. */
  static long narrowed(DLDataType dtype, long value) {
    int unused = Long.SIZE - dtype.bits();
    boolean isSigned = dtype.code() == DLDataTypeCode.INT;
    return isSigned ? value << unused >> unused : value << unused >>> unused;
  }

  /** Rounds so that rounding again, to fewer bits, gives what one rounding would have. */
  private static float roundedToOdd(double value) {
    float nearest = (float) value;
    boolean isEven = (Float.floatToRawIntBits(nearest) & 1) == 0;
    return nearest != value && isEven ? Math.nextAfter(nearest, value) : nearest;
  }

  /** Keeps the upper half, rounding to the nearest and ties to even. */
  private static short toBfloat16(float value) {
    int bits = Float.floatToIntBits(value);
    return (short) ((bits + Short.MAX_VALUE + (bits >> Short.SIZE & 1)) >> Short.SIZE);
  }

  /** Copies the axes from this one on, and returns the end of what it wrote. */
  private long gather(int axis, long source, MemorySegment destination, long target) {
    long size = elementSize();
    long extent = metadata.extent(axis);
    long stride = metadata.stride(axis);
    boolean isLast = axis == metadata.ndim() - 1;
    if (isLast && stride == 1) {
      size *= extent;
      extent = 1;
    }
    for (long i = 0; i < extent; i++) {
      long from = source + i * stride * size;
      if (isLast) {
        MemorySegment.copy(memory, from, destination, target, size);
        target += size;
      } else {
        target = gather(axis + 1, from, destination, target);
      }
    }
    return target;
  }

  private long elementSize() {
    return metadata.pitch() / Byte.SIZE;
  }

  private long positionOf(long[] indices) {
    return metadata.bytesBelow() + metadata.offsetOf(indices) * elementSize();
  }

  private void expectIntegers() {
    expect(metadata.dtype().isInteger(), "integers of 8, 16, 32 or 64 bits");
  }

  /** Returns whether a long and the dtype read these bits with different signs. */
  private boolean isWrapped(long bits) {
    return bits < 0 && metadata.dtype().code() == DLDataTypeCode.UINT;
  }

  private MemorySegment writable() {
    if (memory.isReadOnly()) {
      throw TensorException.Kind.READ_ONLY.error(
          "expected a writable tensor, got read-only %s", metadata);
    }
    return memory;
  }

  private void expect(boolean holds, String what) {
    if (!holds) {
      throw TensorException.Kind.MISMATCH.error("expected %s, got %s", what, metadata);
    }
  }
}
