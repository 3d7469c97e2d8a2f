package dlpack;

import java.util.Arrays;
import java.util.Map;

/**
 * The type of an element, in the machine's own byte order.
 *
 * @param code a {@link DLDataTypeCode}; one without a name is valid too
 * @param bits the width of one lane
 * @param lanes how many values make one element; 1 unless the element is a vector
 */
public record DLDataType(int code, int bits, int lanes) {
  private static final int MAX_BYTE = 0xFF;
  private static final int MAX_LANES = 0xFFFF;
  private static final DLDataTypeScalar[] SCALARS = DLDataTypeScalar.values();
  private static final DLDataType[] NAMED =
      Arrays.stream(SCALARS)
          .map(scalar -> new DLDataType(scalar.code(), scalar.bits(), 1))
          .toArray(DLDataType[]::new);
  private static final Map<Class<?>, DLDataTypeScalar> PRIMITIVES =
      Map.of(
          boolean.class, DLDataTypeScalar.BOOL,
          byte.class, DLDataTypeScalar.INT8,
          short.class, DLDataTypeScalar.INT16,
          char.class, DLDataTypeScalar.UINT16,
          int.class, DLDataTypeScalar.INT32,
          long.class, DLDataTypeScalar.INT64,
          float.class, DLDataTypeScalar.FLOAT32,
          double.class, DLDataTypeScalar.FLOAT64);

  /** Throws {@link IllegalArgumentException} unless each number fits its field in the struct. */
  public DLDataType {
    if ((code | bits | lanes) < 0 || code > MAX_BYTE || bits > MAX_BYTE || lanes > MAX_LANES) {
      throw new IllegalArgumentException(
          "expected a dtype up to "
              + unnamed(MAX_BYTE, MAX_BYTE, MAX_LANES)
              + ", got "
              + unnamed(code, bits, lanes));
    }
  }

  /** Returns one lane of a named type. */
  public static DLDataType of(DLDataTypeScalar scalar) {
    return NAMED[scalar.ordinal()];
  }

  /**
   * Returns the dtype of a primitive type such as {@code float.class}.
   *
   * @throws TensorException if the class is no primitive type
   */
  public static DLDataType of(Class<?> primitive) {
    DLDataTypeScalar scalar = PRIMITIVES.get(primitive);
    if (scalar == null) {
      throw TensorException.Kind.UNSUPPORTED.error("expected a primitive type, got %s", primitive);
    }
    return of(scalar);
  }

  /**
   * Reads a name such as {@code float32} or {@code float32x4}.
   *
   * @throws IllegalArgumentException if the text names no dtype
   */
  public static DLDataType parse(String text) {
    for (DLDataTypeScalar scalar : SCALARS) {
      if (text.equals(scalar.typeName())) {
        return of(scalar);
      }
      if (text.startsWith(scalar.typeName() + "x")) {
        int lanes = TensorText.parseNumber(text.substring(scalar.typeName().length() + 1));
        if (lanes >= 1 && lanes <= MAX_LANES) {
          return new DLDataType(scalar.code(), scalar.bits(), lanes);
        }
      }
    }
    throw new IllegalArgumentException(
        "expected a dtype such as float32 or float32x4, got \"" + text + "\"");
  }

  // A record's own equals leaves its class in a cache of the JDK's, which keeps the class loader.
  @Override
  public boolean equals(Object object) {
    return object instanceof DLDataType other
        && code == other.code
        && bits == other.bits
        && lanes == other.lanes;
  }

  @Override
  public int hashCode() {
    return (lanes << Short.SIZE) | (bits << Byte.SIZE) | code;
  }

  /** Returns the name, as in {@code float32x4}, or else {@code dtype(code, bits, lanes)}. */
  @Override
  public String toString() {
    for (DLDataTypeScalar scalar : SCALARS) {
      if (scalar.code() == code && scalar.bits() == bits && lanes != 0) {
        return lanes == 1 ? scalar.typeName() : scalar.typeName() + "x" + lanes;
      }
    }
    return unnamed(code, bits, lanes);
  }

  /** Returns the bits in all lanes of one element. */
  int width() {
    return bits * lanes;
  }

  boolean is(DLDataTypeScalar scalar) {
    return code == scalar.code() && bits == scalar.bits() && lanes == 1;
  }

  /** Returns whether it is one integer, with or without a sign, as wide as one of Java's. */
  boolean isInteger() {
    return (code == DLDataTypeCode.INT || code == DLDataTypeCode.UINT)
        && lanes == 1
        && (bits == Byte.SIZE || bits == Short.SIZE || bits == Integer.SIZE || bits == Long.SIZE);
  }

  /** Returns whether it is one float16, bfloat16, float32 or float64. */
  boolean isFloat() {
    return is(DLDataTypeScalar.FLOAT32)
        || is(DLDataTypeScalar.FLOAT64)
        || is(DLDataTypeScalar.FLOAT16)
        || is(DLDataTypeScalar.BFLOAT16);
  }

  private static String unnamed(int code, int bits, int lanes) {
    return "dtype(" + code + ", " + bits + ", " + lanes + ")";
  }
}
