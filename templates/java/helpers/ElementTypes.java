package dlpack;

import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.List;

/** Which dtypes an array or a buffer of one of Java's types can hold. */
final class ElementTypes {
  /** A read-only segment hides its array, but its class still goes with the array's type. */
  private record HeapKind(Class<?> segmentClass, DLDataType dtype) {
    HeapKind(MemorySegment sample, Class<?> element) {
      this(sample.getClass(), DLDataType.of(element));
    }
  }

  private static final List<HeapKind> HEAP_KINDS =
      List.of(
          new HeapKind(MemorySegment.ofArray(new byte[0]), byte.class),
          new HeapKind(MemorySegment.ofArray(new float[0]), float.class),
          new HeapKind(MemorySegment.ofArray(new double[0]), double.class),
          new HeapKind(MemorySegment.ofArray(new int[0]), int.class),
          new HeapKind(MemorySegment.ofArray(new long[0]), long.class),
          new HeapKind(MemorySegment.ofArray(new short[0]), short.class),
          new HeapKind(MemorySegment.ofArray(new char[0]), char.class));

  private ElementTypes() {}

  static DLDataType of(Buffer buffer) {
    return DLDataType.of(
        switch (buffer) {
          case ByteBuffer it -> DLDataTypeScalar.INT8;
          case FloatBuffer it -> DLDataTypeScalar.FLOAT32;
          case DoubleBuffer it -> DLDataTypeScalar.FLOAT64;
          case IntBuffer it -> DLDataTypeScalar.INT32;
          case LongBuffer it -> DLDataTypeScalar.INT64;
          case ShortBuffer it -> DLDataTypeScalar.INT16;
          case CharBuffer it -> DLDataTypeScalar.UINT16;
        });
  }

  static void check(Buffer buffer, DLDataType wanted) {
    checkHolds(of(buffer), wanted);
  }

  /** Native memory has no type, so it passes. */
  static void check(MemorySegment segment, DLDataType wanted) {
    if (segment.isNative()) {
      return;
    }
    for (HeapKind kind : HEAP_KINDS) {
      if (kind.segmentClass() == segment.getClass()) {
        checkHolds(kind.dtype(), wanted);
        return;
      }
    }
  }

  /** Checks that each element can stand for one of another dtype. */
  static void checkStandsFor(DLDataType own, DLDataType wanted) {
    if (!standsFor(own, wanted)) {
      throw mismatch(own, wanted);
    }
  }

  /** Bytes hold any dtype. Another type may also be a lane, or a part of a complex number. */
  private static void checkHolds(DLDataType own, DLDataType wanted) {
    if (own != wanted && own.bits() != Byte.SIZE) {
      if (!standsFor(own, wanted) && !standsFor(own, partOf(wanted))) {
        throw mismatch(own, wanted);
      }
    }
  }

  /** An integer stands for any dtype of its width, unless Java has floats for that. */
  private static boolean standsFor(DLDataType own, DLDataType wanted) {
    DLDataType part = partOf(wanted);
    boolean isFloat = part.is(DLDataTypeScalar.FLOAT32) || part.is(DLDataTypeScalar.FLOAT64);
    return own.equals(wanted) || (own.isInteger() && own.width() == wanted.width() && !isFloat);
  }

  private static DLDataType partOf(DLDataType dtype) {
    return dtype.code() == DLDataTypeCode.COMPLEX
        ? new DLDataType(DLDataTypeCode.FLOAT, dtype.bits() / 2, 1)
        : new DLDataType(dtype.code(), dtype.bits(), 1);
  }

  private static TensorException mismatch(DLDataType own, DLDataType wanted) {
    return TensorException.Kind.MISMATCH.error("expected elements of %s, got %s", wanted, own);
  }
}
