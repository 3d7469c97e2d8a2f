package dlpack;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.util.Arrays;

/** Copies elements to an array, with every value unchanged. */
final class TensorArrays {
  /** No JVM is sure to allow a longer array. */
  static final int MAX_LENGTH = Integer.MAX_VALUE - 8;

  private TensorArrays() {}

  static <A> A copy(TensorElements elements, Class<A> arrayType) {
    TensorMetadata metadata = elements.metadata();
    // The most common case skips the reflection below, which counts for a small result.
    if (arrayType == float[].class && isPlain(metadata, DLDataTypeScalar.FLOAT32)) {
      return arrayType.cast(floatsOf(elements.memory(), (int) metadata.elementCount()));
    }
    Class<?> element = arrayType.isArray() ? arrayType.componentType() : Object.class;
    if (element.isArray()) {
      return arrayType.cast(nested(elements, arrayType));
    }
    DLDataType wanted = element.isPrimitive() ? DLDataType.of(element) : null;
    checkType(metadata, wanted, arrayType);
    if (metadata.elementCount() > MAX_LENGTH) {
      throw TensorException.Kind.TOO_LARGE.error(
          "expected at most %d elements for an array, got %s", MAX_LENGTH, metadata);
    }
    int length = (int) metadata.elementCount();
    A array = arrayType.cast(Array.newInstance(element, length));
    if (array instanceof boolean[] booleans) {
      readBooleans(compact(elements).memory(), booleans);
    } else if (wanted != null && wanted.bits() == metadata.dtype().bits()) {
      MemorySegment copy = TensorSources.segmentOfArray(array);
      elements.copyTo(copy);
      if (metadata.dtype().isInteger()) {
        checkRange(new TensorElements(flat(metadata), copy), element);
      }
    } else {
      TensorElements source = compact(elements);
      checkRange(source, element);
      widen(source, array, length);
    }
    return array;
  }

  /** Copies to an array of arrays, which has a level for each axis. */
  private static Object nested(TensorElements elements, Class<?> arrayType) {
    TensorMetadata metadata = elements.metadata();
    Class<?> element = arrayType;
    int levels = 0;
    for (; element.isArray(); element = element.componentType()) {
      levels++;
    }
    if (levels != metadata.ndim()) {
      throw TensorException.Kind.MISMATCH.error(
          "expected %d axes for %s, got %s", levels, arrayType.getSimpleName(), metadata);
    }
    if (Arrays.stream(metadata.shape()).anyMatch(extent -> extent > MAX_LENGTH)) {
      throw TensorException.Kind.TOO_LARGE.error(
          "expected extents of at most %d for an array, got %s", MAX_LENGTH, metadata);
    }
    Object flat = copy(elements, element.arrayType());
    int[] extents = Arrays.stream(metadata.shape()).mapToInt(Math::toIntExact).toArray();
    Object array = Array.newInstance(element, extents);
    fill(array, levels, flat, 0);
    return array;
  }

  /** Fills the innermost arrays from an index of {@code flat} on, and returns the next index. */
  private static int fill(Object array, int levels, Object flat, int from) {
    if (levels == 1) {
      System.arraycopy(flat, from, array, 0, Array.getLength(array));
      return from + Array.getLength(array);
    }
    for (Object inner : (Object[]) array) {
      from = fill(inner, levels - 1, flat, from);
    }
    return from;
  }

  /** Returns whether the elements are of this type and in C order, and fit an array. */
  private static boolean isPlain(TensorMetadata metadata, DLDataTypeScalar scalar) {
    return metadata.dtype().is(scalar)
        && metadata.elementCount() <= MAX_LENGTH
        && metadata.isCContiguous();
  }

  private static float[] floatsOf(MemorySegment memory, int length) {
    float[] array = new float[length];
    MemorySegment.copy(memory, JAVA_FLOAT_UNALIGNED, 0, array, 0, length);
    return array;
  }

  static void readBooleans(MemorySegment bytes, boolean[] array) {
    for (int i = 0; i < array.length; i++) {
      array[i] = bytes.get(JAVA_BYTE, i) != 0;
    }
  }

  static void writeBooleans(boolean[] array, MemorySegment bytes) {
    for (int i = 0; i < array.length; i++) {
      bytes.set(JAVA_BYTE, i, (byte) (array[i] ? 1 : 0));
    }
  }

  /**
   * The array has to be of the dtype's kind, and at least as wide.
   *
   * @param wanted the dtype of its elements, or null if they are not primitive
   */
  private static void checkType(TensorMetadata metadata, DLDataType wanted, Class<?> arrayType) {
    DLDataType dtype = metadata.dtype();
    if (arrayType == BigInteger[].class && dtype.isInteger()) {
      return;
    }
    if (wanted == null) {
      throw TensorException.Kind.UNSUPPORTED.error(
          "expected an array of a primitive type for %s, got %s",
          metadata, arrayType.getTypeName());
    }
    boolean isSameKind =
        wanted.isInteger() ? dtype.isInteger() : wanted.isFloat() && dtype.isFloat();
    if (!isSameKind || wanted.bits() < dtype.bits()) {
      metadata.check(wanted, null, null);
    }
  }

  /** Refuses integers that the array's type would read with another sign. */
  private static void checkRange(TensorElements source, Class<?> element) {
    DLDataType dtype = source.metadata().dtype();
    if (!dtype.isInteger() || !element.isPrimitive()) {
      return;
    }
    DLDataType wanted = DLDataType.of(element);
    boolean isWiderAndSigned = wanted.bits() > dtype.bits() && wanted.code() == DLDataTypeCode.INT;
    if (wanted.code() == dtype.code() || isWiderAndSigned) {
      return;
    }
    long size = dtype.bits() / Byte.SIZE;
    for (long i = 0, count = source.metadata().elementCount(); i < count; i++) {
      long bits = source.integerAt(i * size);
      if (bits < 0 || TensorElements.narrowed(wanted, bits) != bits) {
        throw TensorException.Kind.INVALID_VALUE.error(
            "expected values that fit %s[], got %s at element %d of %s: use %s, or copyTo for bits",
            element, exact(dtype, bits), i, dtype, arrayFor(dtype));
      }
    }
  }

  private static void widen(TensorElements source, Object array, int length) {
    DLDataType dtype = source.metadata().dtype();
    long size = dtype.bits() / Byte.SIZE;
    for (int i = 0; i < length; i++) {
      if (array instanceof int[] ints) {
        ints[i] = (int) source.integerAt(i * size);
      } else if (array instanceof long[] longs) {
        longs[i] = source.integerAt(i * size);
      } else if (array instanceof short[] shorts) {
        shorts[i] = (short) source.integerAt(i * size);
      } else if (array instanceof char[] chars) {
        chars[i] = (char) source.integerAt(i * size);
      } else if (array instanceof float[] floats) {
        floats[i] = (float) source.floatAt(i * size);
      } else if (array instanceof double[] doubles) {
        doubles[i] = source.floatAt(i * size);
      } else {
        ((BigInteger[]) array)[i] = exact(dtype, source.integerAt(i * size));
      }
    }
  }

  /** Returns the elements in C order: in place if they lie that way, or else on the heap. */
  private static TensorElements compact(TensorElements elements) {
    TensorMetadata metadata = elements.metadata();
    if (metadata.isCContiguous()) {
      return elements;
    }
    long[] words = new long[(int) Math.ceilDiv(metadata.byteCount(), Long.BYTES)];
    MemorySegment copy = MemorySegment.ofArray(words);
    elements.copyTo(copy);
    return new TensorElements(flat(metadata), copy);
  }

  private static TensorMetadata flat(TensorMetadata metadata) {
    return TensorMetadata.of(metadata.dtype(), metadata.elementCount());
  }

  private static BigInteger exact(DLDataType dtype, long bits) {
    BigInteger value = BigInteger.valueOf(bits);
    boolean hasWrapped = bits < 0 && dtype.code() == DLDataTypeCode.UINT;
    return hasWrapped ? value.add(BigInteger.ONE.shiftLeft(Long.SIZE)) : value;
  }

  private static String arrayFor(DLDataType dtype) {
    return switch (dtype.bits()) {
      case Long.SIZE -> "BigInteger[]";
      case Integer.SIZE -> "long[]";
      default -> "int[]";
    };
  }
}
