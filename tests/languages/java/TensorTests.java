import static dlpack.TensorException.Kind.*;
import static java.lang.foreign.ValueLayout.*;

import dlpack.*;
import java.lang.foreign.*;
import java.nio.*;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

final class TensorTests extends Check {
  private static final long[] SCALAR = {};

  private static TensorMetadata of(String dtype, long... shape) {
    return TensorMetadata.of(DLDataType.parse(dtype), shape);
  }

  private static Tensor zeros(String dtype, long... shape) {
    TensorMetadata metadata = of(dtype, shape);
    return Tensor.fromBuffer(Arena.ofAuto().allocate(metadata.byteCount(), 16), metadata);
  }

  private static long flagsOf(Tensor tensor) {
    return DLManagedTensorVersionedLayout.flags(tensor.toRaw());
  }

  public static void aRecentLayoutIsReusedOnlyForTheSameDescription() {
    TensorMetadata first = TensorMetadata.of(DLDataType.parse("float4_e2m1fn"), 1, 3);
    TensorMetadata[] others = {
      first.withStrides(7, 1),
      first.withDevice(DLDevice.parse("cuda:1")),
      first.withPadded(true),
      TensorMetadata.of(DLDataType.parse("float4_e2m1fnx2"), 1, 3),
      TensorMetadata.of(first.dtype(), (1L << 32) + 1, 3)
    };
    for (TensorMetadata other : others) {
      for (TensorMetadata given : new TensorMetadata[] {first, first, other}) {
        try (Tensor source = Tensor.fromPointer(64, given, null, 0, false);
            Tensor imported = Tensor.fromRaw(source.toRaw())) {
          equal(given, imported.metadata());
          equal(given.strides(), imported.strides());
        }
      }
    }
  }

  public static void eachBufferHasItsDtype() {
    ByteBuffer bytes = ByteBuffer.allocateDirect(16).order(ByteOrder.nativeOrder());
    Stream<Buffer> buffers =
        Stream.of(
            bytes, bytes.asShortBuffer(), bytes.asCharBuffer(), bytes.asIntBuffer(),
            bytes.asLongBuffer(), bytes.asFloatBuffer(), bytes.asDoubleBuffer());
    equal(
        "[int8[16], int16[8], uint16[8], int32[4], int64[2], float32[4], float64[2]]",
        buffers.map(Tensor::fromBuffer).toList().toString().replace(" on cpu", ""));
    Tensor rest =
        Tensor.fromBuffer(bytes.asIntBuffer().put(new int[] {1, 2, 3}).position(1).limit(3));
    equal(new int[] {2, 3}, rest.toArray(int[].class));
    equal("bool", DLDataType.of(boolean.class).toString());
    refused(UNSUPPORTED, "java.lang.String", () -> DLDataType.of(String.class));
    raises(IllegalArgumentException.class, () -> new DLDataType(256, 8, 1));
  }

  public static void theOtherByteOrderIsRefused() {
    boolean isBig = ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN;
    ByteBuffer bytes =
        ByteBuffer.allocateDirect(8).order(isBig ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
    refused(UNSUPPORTED, "nativeOrder", () -> Tensor.fromBuffer(bytes.asFloatBuffer()));
    refused(UNSUPPORTED, "nativeOrder", () -> Tensor.fromBuffer(bytes, of("float32", 2)));
    equal("uint8[2, 4] on cpu", Tensor.fromBuffer(bytes, of("uint8", 2, 4)).toString());
  }

  public static void heapAndConfinedMemoryAreCopiedOnRequest() {
    TensorMetadata transposed = of("int32", 2, 2).withStrides(1, 2);
    Tensor copy;
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment confined = arena.allocateFrom(JAVA_INT, 1, 2, 3, 4);
      refused(UNSUPPORTED, "confined arena's: use copyOf",
          () -> Tensor.fromBuffer(confined, transposed));
      refused(UNSUPPORTED, "confined", () -> Tensor.fromBuffer(confined.asByteBuffer()));
      copy = Tensor.copyOf(confined.asReadOnly(), transposed);
    }
    equal(new int[] {1, 3, 2, 4}, copy.toArray(int[].class));
    equal(List.of(0L, false), List.of(copy.data() % 64, copy.isReadOnly()));
    refused(
        UNSUPPORTED, "heap memory: use copyOf", () -> Tensor.fromBuffer(FloatBuffer.allocate(1)));
    MemorySegment heap = MemorySegment.ofArray(new float[] {1, 2});
    equal(2.0, Tensor.copyOf(heap, of("float32", 2)).getDouble(1));
    TensorMetadata onGpu = of("float32", 2).withDevice(DLDevice.parse("cuda"));
    refused(WRONG_DEVICE, "cuda:0", () -> Tensor.copyOf(heap, onGpu));
  }

  public static void aLayoutMustFitItsBuffer() {
    MemorySegment ints = Arena.ofAuto().allocateFrom(JAVA_INT, 1, 2, 3, 4);
    TensorMetadata reversed = of("int32", 4).withStrides(-1);
    refused(OUT_OF_BOUNDS, "48 bytes, but", () -> Tensor.fromBuffer(ints, of("int32", 2, 2, 3)));
    refused(OUT_OF_BOUNDS, "12 bytes, but", () -> Tensor.fromBuffer(ints, of("int32", 3)));
    refused(OUT_OF_BOUNDS, "[2]", () -> Tensor.fromBuffer(ints, of("int32", 3).withStrides(2)));
    for (long offset : new long[] {2, 4, -1, (1L << 59) + 3, Long.MAX_VALUE}) {
      refused(
          OUT_OF_BOUNDS, "offset " + offset, () -> Tensor.fromBuffer(ints, reversed, offset, null));
    }
    refused(UNSUPPORTED, "whole byte", () -> Tensor.fromBuffer(ints, of("int4", 2), 1, null));
    refused(MALFORMED, "expected 1 strides", () -> reversed.withStrides(1, 1));
    equal(new int[] {4, 3, 2, 1}, Tensor.fromBuffer(ints, reversed, 3, null).toArray(int[].class));
  }

  public static void theRankIsLimitedBeforeTheShapeIsRead() {
    long[] ones = LongStream.generate(() -> 1).limit(64).toArray();
    equal(ones, Producer.counting(ones).tensor().shape());
    for (int ndim : new int[] {65, Integer.MAX_VALUE}) {
      Producer producer = Producer.counting(1);
      DLTensorLayout.ndim(producer.description, ndim);
      refused(TOO_LARGE, "at most 64 axes, got " + ndim, producer::tensor);
    }
  }

  public static void indicesAreChecked() {
    Tensor tensor = Producer.counting(2, 3).tensor();
    for (long[] at : new long[][] {{2, 0}, {0, 3}, {1, -1}, {1L << 62, 0}, {0}, {0, 0, 0}, {}}) {
      raises(IndexOutOfBoundsException.class, () -> tensor.getLong(at));
      raises(IndexOutOfBoundsException.class, () -> tensor.setLong(at, 1));
    }
  }

  public static void integersKeepTheirSignAndRange() {
    for (int bits : new int[] {8, 16, 32}) {
      long count = 1L << bits;
      for (long lowest : new long[] {0, -count / 2}) {
        Tensor tensor = zeros((lowest == 0 ? "uint" : "int") + bits);
        for (long value : new long[] {lowest, lowest + count - 1}) {
          tensor.setLong(SCALAR, value);
          equal(value, tensor.getLong());
        }
        refused(INVALID_VALUE, "fits", () -> tensor.setLong(SCALAR, lowest - 1));
        refused(INVALID_VALUE, "fits", () -> tensor.setLong(SCALAR, lowest + count));
      }
    }
    Tensor widest = zeros("uint64");
    widest.setLong(SCALAR, Long.MAX_VALUE);
    equal(new long[] {Long.MAX_VALUE}, widest.toArray(long[].class));
    refused(INVALID_VALUE, "fits uint64, got -1", () -> widest.setLong(SCALAR, -1));
    widest.segment().fill((byte) -1);
    refused(INVALID_VALUE, "got 18446744073709551615", widest::getLong);
  }

  public static void floatsAreRoundedOnce() {
    record Rounding(String dtype, double given, double held) {}
    for (Rounding it :
        List.of(
            new Rounding("float64", 0.1, 0.1),
            new Rounding("float32", 0.1, 0.1f),
            new Rounding("float16", 1 + 0x1p-11, 1),
            new Rounding("float16", 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-10),
            new Rounding("float16", 1e300, Double.POSITIVE_INFINITY),
            new Rounding("bfloat16", 1 + 0x1p-8, 1),
            new Rounding("bfloat16", 1 + 0x3p-8, 1 + 0x1p-6),
            new Rounding("bfloat16", -1 - 0x1p-8 - 0x1p-40, -1 - 0x1p-7),
            new Rounding("bfloat16", -1e300, Double.NEGATIVE_INFINITY),
            new Rounding("bfloat16", -1e-300, -0.0),
            new Rounding("bfloat16", Double.NaN, Double.NaN))) {
      Tensor tensor = zeros(it.dtype());
      tensor.setDouble(SCALAR, it.given());
      equal(it, new Rounding(it.dtype(), it.given(), tensor.getDouble()));
    }
  }

  public static void typedAccessNeedsItsDtype() {
    refused(MISMATCH, "got float32[] on cpu", () -> zeros("float32").getLong());
    refused(MISMATCH, "got int64[] on cpu", () -> zeros("int64").getDouble());
    refused(MISMATCH, "float32x2", () -> zeros("float32x2").setDouble(SCALAR, 1));
    refused(MISMATCH, "expected float32[]", () -> zeros("int32").toArray(float[].class));
    refused(MISMATCH, "expected int32[]", () -> zeros("int64").toArray(int[].class));
    refused(UNSUPPORTED, "String[]", () -> zeros("int64").toArray(String[].class));
    equal(16L, zeros("complex128", 2).element(1).byteSize());
    equal(new short[2], zeros("uint16", 2).toArray(short[].class));
    equal(new char[2], zeros("uint16", 2).toArray(char[].class));
    equal(new double[2], zeros("float64", 2).toArray(double[].class));
  }

  public static void aMisalignedBufferIsReadButNotExported() {
    MemorySegment bytes = Arena.ofAuto().allocate(32, 16).fill((byte) 1);
    Tensor odd = Tensor.fromBuffer(bytes.asSlice(1, 8), of("int32", 2));
    equal(0x01010101L, odd.getLong(1));
    refused(MISALIGNED, "int32[2] on cpu at a multiple of 4", odd::toRaw);
    refused(MISALIGNED, "use copyOf", odd::toLegacyRaw);
    refused(MISALIGNED, "of 8", Tensor.fromBuffer(bytes.asSlice(4, 16), of("complex128"))::toRaw);
    for (Tensor tensor :
        List.of(
            Tensor.copyOf(odd.segment(), odd.metadata()),
            Tensor.fromPointer(odd.data(), odd.metadata(), null, 0, false),
            Tensor.fromBuffer(bytes.asSlice(4, 8), of("complex64")),
            Tensor.fromBuffer(bytes.asSlice(1, 4), of("uint8x4")),
            Tensor.fromBuffer(bytes.asSlice(1, 0), of("int32", 0)))) {
      equal(tensor.data(), Tensor.fromRaw(Tensor.fromRaw(tensor.toRaw()).toRaw()).data());
    }
  }

  public static void boolIsNotUint8() {
    Tensor tensor = Tensor.fromRaw(zeros("bool", 3).toRaw());
    tensor.setBoolean(new long[] {1}, true);
    tensor.segment().set(JAVA_BYTE, 2, (byte) 2);
    equal(new byte[] {0, 1, 2}, tensor.segment().toArray(JAVA_BYTE));
    equal(new boolean[] {false, true, true}, tensor.toArray(boolean[].class));
    equal(List.of(false, true), List.of(tensor.getBoolean(0), tensor.getBoolean(2)));
    refused(MISMATCH, "got bool[3]", () -> tensor.toArray(byte[].class));
    refused(MISMATCH, "expected bool, got uint8", () -> zeros("uint8").getBoolean());
  }

  public static void segmentsReachPast2To31Elements() {
    long count = (1L << 32) + 2;
    MemorySegment memory = Producer.pages(count);
    try (Tensor tensor = Tensor.fromBuffer(memory, of("uint8", 2, count / 2))) {
      tensor.setLong(new long[] {1, count / 2 - 1}, 9);
      equal((byte) 9, memory.get(JAVA_BYTE, count - 1));
      equal((byte) 9, tensor.segment().get(JAVA_BYTE, count - 1));
      refused(TOO_LARGE, "for an array", () -> tensor.toArray(byte[].class));
      refused(OUT_OF_BOUNDS, "destination has 1", () -> tensor.copyTo(memory.asSlice(0, 1)));
    }
  }

  public static void readOnlyIsHonoured() {
    for (Tensor tensor :
        List.of(
            Tensor.fromBuffer(ByteBuffer.allocateDirect(2).asReadOnlyBuffer()),
            Tensor.fromRaw(Producer.counting(2).versioned(1)))) {
      equal(true, tensor.segment().isReadOnly() && tensor.element(0).isReadOnly());
      refused(READ_ONLY, "got read-only", () -> tensor.setLong(new long[1], 1));
      refused(READ_ONLY, "use toRaw", tensor::toLegacyRaw);
      equal(1L, flagsOf(tensor));
    }
    equal(false, Producer.counting(2).tensor().segment().isReadOnly());
  }

  public static void aLegacyImportIsWritableOnRequest() {
    equal(1L, flagsOf(Tensor.fromLegacyRaw(Producer.counting(2).legacy())));
    equal(0L, flagsOf(Tensor.fromLegacyRaw(Producer.counting(2).legacy(), true)));
  }

  public static void anExportIsNoLongerACopy() {
    equal(0L, flagsOf(Tensor.fromRaw(Producer.counting(2).versioned(2))));
  }

  public static void anOffsetIsFoldedIntoAddressesButNotHandles() {
    for (String device : List.of("cuda:1", "opencl:0")) {
      TensorMetadata metadata = of("float32", 4, 2).withDevice(DLDevice.parse(device));
      Tensor tensor = Tensor.fromPointer(4096, metadata, null, 8, false);
      MemorySegment exported = DLManagedTensorLayout.dlTensor(tensor.toLegacyRaw());
      equal(
          device.equals("cuda:1") ? List.of(4104L, 0L) : List.of(4096L, 8L),
          List.of(DLTensorLayout.data(exported).address(), DLTensorLayout.byteOffset(exported)));
      equal(metadata, TensorMetadata.fromRaw(exported, 0));
      refused(WRONG_DEVICE, "got float32[4, 2] on " + device, tensor::segment);
      refused(WRONG_DEVICE, device, () -> tensor.getDouble(0, 0));
    }
  }

  public static void unknownValuesAreHeldAndPrinted() {
    Tensor odd = Producer.counting(2).with(new DLDataType(99, 32, 1)).tensor();
    refused(MISMATCH, "got dtype(99, 32, 1)[2] on cpu", () -> odd.getLong(0));
    Tensor elsewhere = Producer.counting(2).on(new DLDevice(99, 3)).tensor();
    Tensor again = Tensor.fromRaw(elsewhere.toRaw());
    refused(WRONG_DEVICE, "int32[2] on device(99):3", again::segment);
    equal(1L, Producer.counting(2).on(DLDevice.parse("cuda_host")).tensor().getLong(1));
  }

  public static void subByteElementsAreReachedAsBytes() {
    Tensor packed = zeros("float4_e2m1fn", 3);
    equal(2L, packed.segment().byteSize());
    refused(MISMATCH, "whole bytes", () -> packed.element(0));
    Tensor gapped = Tensor.fromBuffer(packed.segment(), of("float4_e2m1fn", 2).withStrides(2));
    refused(NOT_CONTIGUOUS, "[2]", () -> gapped.copyTo(MemorySegment.ofArray(new byte[2])));
    Tensor padded =
        Tensor.fromBuffer(Arena.ofAuto().allocate(3), packed.metadata().withPadded(true));
    equal(padded.data() + 2, padded.element(2).address());
    equal(4L, flagsOf(padded));
    refused(UNSUPPORTED, "padded", padded::toLegacyRaw);
  }

  public static void metadataIsImmutableAndCompared() {
    long[] shape = {2, 3};
    TensorMetadata floats = of("float32", shape);
    for (long[] numbers : List.of(shape, floats.shape(), floats.strides())) {
      Arrays.fill(numbers, 9);
    }
    equal(of("float32", 2, 3), floats);
    equal(of("float32", 2, 1, 3), of("float32", 2, 1, 3).withStrides(3, -77, 1));
    equal(of("int8", 0, 3).hashCode(), of("int8", 0, 3).withStrides(0, 0).hashCode());
    List<TensorMetadata> others =
        List.of(
            of("float32", 3, 2), of("float32", 2, 3, 1), of("int32", 2, 3),
            floats.withStrides(1, 2), floats.withDevice(DLDevice.parse("cpu:1")));
    equal(false, others.contains(floats));

    TensorMetadata found = of("int64", 4, 2).withDevice(DLDevice.parse("cuda"));
    found.check(found.dtype(), new long[] {-1, 2}, null);
    refused(MISMATCH, "int64[?] on cuda:0", () -> found.check(null, new long[] {-1}, null));
    refused(MISMATCH, "int64[4, 3]", () -> found.check(null, new long[] {4, 3}, null));
    refused(WRONG_DEVICE, "int64[4, 2] on cpu", () -> found.check(null, null, DLDevice.CPU));
    refused(
        MISMATCH,
        "expected float32[?, 3] on cpu, got int64[4, 2] on cuda:0",
        () -> found.check(floats.dtype(), new long[] {-1, 3}, DLDevice.CPU));
  }
}
