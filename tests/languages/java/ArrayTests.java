import static dlpack.TensorException.Kind.*;

import dlpack.*;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;

/** No value changes between a tensor and one of Java's arrays. */
final class ArrayTests extends Check {
  private record Integers(Class<?> array, int bits, boolean isSigned) {
    BigInteger lowest() {
      return isSigned ? BigInteger.ONE.shiftLeft(bits - 1).negate() : BigInteger.ZERO;
    }

    BigInteger highest() {
      return lowest().add(BigInteger.ONE.shiftLeft(bits)).subtract(BigInteger.ONE);
    }

    boolean holds(BigInteger value) {
      return value.compareTo(lowest()) >= 0 && value.compareTo(highest()) <= 0;
    }
  }

  private static final List<Integers> ARRAYS =
      List.of(
          new Integers(byte[].class, 8, true), new Integers(short[].class, 16, true),
          new Integers(char[].class, 16, false), new Integers(int[].class, 32, true),
          new Integers(long[].class, 64, true));

  private static TensorMetadata of(String dtype, long... shape) {
    return TensorMetadata.of(DLDataType.parse(dtype), shape);
  }

  /** Has the value as its second element, and a stride of 1 or 2. */
  private static Tensor holding(Integers type, BigInteger value, int stride) {
    TensorMetadata metadata = of((type.isSigned() ? "int" : "uint") + type.bits(), 2);
    Tensor tensor = Tensor.fromBuffer(Arena.ofAuto().allocate(24, 8), metadata.withStrides(stride), 0, null);
    ByteBuffer element = tensor.element(1).asByteBuffer().order(ByteOrder.nativeOrder());
    switch (type.bits()) {
      case 8 -> element.put(value.byteValue());
      case 16 -> element.putShort(value.shortValue());
      case 32 -> element.putInt(value.intValue());
      default -> element.putLong(value.longValue());
    }
    return tensor;
  }

  public static void anArrayOfArraysHasALevelForEachAxis() {
    MemorySegment floats = MemorySegment.ofArray(new float[] {1, 2, 3, 4, 5, 6});
    try (Tensor rows = Tensor.copyOf(floats, of("float32", 2, 3));
        Tensor columns = Tensor.copyOf(floats, of("float32", 3, 2).withStrides(1, 3));
        Tensor cube = Tensor.copyOf(TensorView.of(new byte[] {1, -1}, 2, 1, 1).as(DLDataTypeScalar.UINT8));
        Tensor flags = Tensor.copyOf(TensorView.of(new boolean[] {true, false}, 1, 2));
        Tensor empty = Tensor.copyOf(TensorView.of(new long[0], 2, 0))) {
      equal(new float[][] {{1, 2, 3}, {4, 5, 6}}, rows.toArray(float[][].class));
      equal(new double[][] {{1, 4}, {2, 5}, {3, 6}}, columns.toArray(double[][].class));
      equal(new int[][][] {{{1}}, {{255}}}, cube.toArray(int[][][].class));
      equal(BigInteger.valueOf(255), cube.toArray(BigInteger[][][].class)[1][0][0]);
      equal(new boolean[][] {{true, false}}, flags.toArray(boolean[][].class));
      equal(new long[2][0], empty.toArray(long[][].class));
      refused(MISMATCH, "expected 3 axes for float[][][], got float32[2, 3]", () -> rows.toArray(float[][][].class));
      refused(MISMATCH, "int32", () -> rows.toArray(int[][].class));
      refused(INVALID_VALUE, "255", () -> cube.toArray(byte[][][].class));
    }
  }

  public static void anIntegerArrivesUnchangedOrIsRefused() {
    for (int bits : new int[] {8, 16, 32, 64}) {
      for (Integers type : List.of(new Integers(null, bits, true), new Integers(null, bits, false))) {
        for (BigInteger value : List.of(type.lowest(), BigInteger.TEN, type.highest())) {
          checkEachArray(holding(type, value, 1), value);
          checkEachArray(holding(type, value, 2), value);
        }
      }
    }
  }

  private static void checkEachArray(Tensor tensor, BigInteger value) {
    for (Integers target : ARRAYS) {
      Runnable copy = () -> equal(value.longValue(), Array.getLong(tensor.toArray(target.array()), 1));
      if (target.bits() < tensor.dtype().bits()) {
        refused(MISMATCH, "got " + tensor, copy);
      } else if (target.holds(value)) {
        copy.run();
      } else {
        refused(INVALID_VALUE, "got " + value + " at element 1", () -> tensor.toArray(target.array()));
      }
    }
    equal(new BigInteger[] {BigInteger.ZERO, value}, tensor.toArray(BigInteger[].class));
  }

  public static void copyToGivesTheBits() {
    byte[] bits = new byte[1];
    Tensor.copyOf(TensorView.of(new byte[] {-56}).as(DLDataTypeScalar.UINT8))
        .copyTo(MemorySegment.ofArray(bits));
    equal(new byte[] {-56}, bits);
  }

  public static void floatsWiden() {
    for (String dtype : List.of("float16", "bfloat16", "float32")) {
      Tensor tensor = Tensor.fromBuffer(Arena.ofAuto().allocate(8, 4), of(dtype, 2).withStrides(-1), 1, null);
      tensor.setDouble(new long[] {1}, -1.5);
      equal(new float[] {0, -1.5f}, tensor.toArray(float[].class));
      equal(new double[] {0, -1.5}, tensor.toArray(double[].class));
      refused(MISMATCH, "got " + dtype, () -> tensor.toArray(long[].class));
    }
    refused(MISMATCH, "got float64", () -> Tensor.copyOf(TensorView.of(new double[1])).toArray(float[].class));
  }

  public static void aSegmentOfAnArrayHoldsOnlyItsOwnDtypes() {
    List<String> dtypes =
        List.of("uint8", "float16", "uint32", "uint8x4", "int64", "float32", "float32x2", "complex64",
            "float64", "complex128");
    Map<MemorySegment, List<String>> allowed =
        Map.of(
            MemorySegment.ofArray(new byte[16]), dtypes,
            MemorySegment.ofArray(new short[8]), List.of("float16"),
            MemorySegment.ofArray(new char[8]), List.of("float16"),
            MemorySegment.ofArray(new int[4]), List.of("uint32", "uint8x4"),
            MemorySegment.ofArray(new long[2]), List.of("int64"),
            MemorySegment.ofArray(new float[4]), List.of("float32", "float32x2", "complex64"),
            MemorySegment.ofArray(new double[2]), List.of("float64", "complex128"));
    allowed.forEach((segment, own) -> dtypes.forEach(name -> {
      TensorMetadata metadata = of(name, 16 / of(name).byteCount());
      List<Runnable> uses =
          List.of(
              () -> TensorView.of(segment, metadata.dtype()),
              () -> TensorView.of(segment.asReadOnly(), metadata, 0),
              () -> Tensor.copyOf(segment, metadata),
              () -> Tensor.fromBuffer(Arena.ofAuto().allocate(16), metadata).copyTo(segment));
      uses.forEach(own.contains(name) ? Runnable::run : use -> refused(MISMATCH, "of " + name, use));
    }));
  }

  public static void aTypedBufferHoldsOnlyItsOwnDtypes() {
    var doubles = ByteBuffer.allocateDirect(16).order(ByteOrder.nativeOrder()).asDoubleBuffer();
    refused(MISMATCH, "of float32, got float64", () -> Tensor.fromBuffer(doubles, of("float32", 4)));
    equal("complex128[1] on cpu", Tensor.fromBuffer(doubles, of("complex128", 1)).toString());
  }
}
