import static dlpack.TensorException.Kind.*;
import static java.lang.foreign.ValueLayout.*;

import dlpack.*;
import edge.Box;
import edge.Edge;
import edge.Side;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.VarHandle;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import odd.NativeTensor_;
import odd.Odd;
import tvm_ffi.TensorObject;
import tvm_ffi.TvmFfi;
import wav.Measure;
import wav.Meter;
import wav.Peak;
import wav.Range;
import wav.Wav;

/** Calls through the wrappers of interface files, and through loans. */
final class PlainTests extends Check {
  private static final String SOUND = System.getenv("SOUND");
  private static final DLDataType FLOAT = DLDataType.of(float.class);
  private static final DLDataType INT = DLDataType.of(int.class);

  public static void main(String[] arguments) {
    runTests("Java plain libraries", PlainTests.class);
  }

  public static void aFileIsDecodedAndChangedInPlace() {
    try (Wav.DecodeResult sound = Wav.decode(SOUND)) {
      Tensor samples = sound.first();
      equal("float32[2, 2] on cpu 8000", samples + " " + sound.second());
      equal(0.5f, Wav.level(samples, 1, Measure.MEAN));
      equal(1L, Wav.amplify(samples, 2));
      equal(new float[] {1, -0.5f, 0, -1}, samples.toArray(float[].class));
    }
    float[] flat = {0.25f, 0.5f};
    Wav.amplify(TensorView.of(flat, 1, 2), 2);
    equal(new float[] {0.5f, 1}, flat);
  }

  public static void aSoundIsMeasuredWithStructsAndArrays() {
    TensorView frame = TensorView.of(new float[] {0.25f, -0.5f}, 1, 2);
    equal(new Peak(1, 0, 0.5f), Wav.findPeak(frame, new Range(0, 1)));
    Wav.balance(frame, new float[] {3, 1});
    try (Tensor bins = Wav.envelope(frame, 1)) {
      equal(new float[] {0.75f}, bins.toArray(float[].class));
    }
  }

  public static void eachKindOfFailureThrows() {
    TensorView stereo = TensorView.of(new float[2], 1, 2);
    refused(FAILED, "cannot open the file", () -> Wav.decode(SOUND + ".absent"));
    refused(FAILED, "there is no such channel", () -> Wav.level(stereo, 2, Measure.PEAK));
    refused(FAILED, "expected 1 to 8 channels", () -> new Meter(0));
    try (Meter meter = new Meter(1)) {
      refused(FAILED, "another number of channels", () -> meter.add(stereo));
    }
    refused(FAILED, "`edge_count` returned -7", () -> Edge.count((short) -7));
    equal((short) 7, Edge.count((short) 7));
    refused(FAILED, "caf\u00e9 \ufffd", () -> Odd.lock(200));
    refused(FAILED, "`lock` returned 201", () -> Odd.lock(201));
  }

  public static void tensorArgumentsAreChecked() {
    String expected = "argument `samples`: expected float32[?, ?] on cpu in C order, got ";
    float[] values = {1, 1, 1, 1};
    MemorySegment heap = MemorySegment.ofArray(values);
    TensorView transposed =
        TensorView.of(heap, TensorMetadata.of(FLOAT, 2, 2).withStrides(1, 2), 0);
    refused(MISMATCH, expected + "float32[4] on cpu", () -> Wav.amplify(TensorView.of(values), 0));
    refused(MISMATCH, expected + "int32", () -> Wav.amplify(TensorView.of(new int[1], 1, 1), 0));
    refused(WRONG_DEVICE, expected + "float32[1, 1] on cuda:1", () -> Wav.amplify(onCuda(), 0));
    refused(NOT_CONTIGUOUS, "strides [1, 2]", () -> Wav.amplify(transposed, 0));
    refused(MALFORMED, expected + "null", () -> Wav.amplify(null, 0));
    TensorView shifted = TensorView.of(Arena.ofAuto().allocate(5, 4).asSlice(1), FLOAT, 1, 1);
    refused(MISALIGNED, "at a multiple of 4", () -> Wav.amplify(shifted, 0));
    refused(MISALIGNED, "at a multiple of 4", shifted::lend);
    TensorView frozen = TensorView.of(heap.asReadOnly(), FLOAT, 2, 2);
    refused(READ_ONLY, "argument `samples`", () -> Wav.amplify(frozen, 0));
    refused(READ_ONLY, "argument `from`", () -> TvmFfi.fromLegacy(frozenInts(null, 1), 0, 0));
    equal(1f, Wav.level(frozen, 0, Measure.PEAK));
    equal(new float[] {1, 1, 1, 1}, values);

    Edge.onCuda(onCuda());
    refused(WRONG_DEVICE, "expected a tensor on cuda", () -> Edge.onCuda(frozen));
    try (Box box = new Box()) {
      refused(MISMATCH, "expected int32[2]", () -> box.wait_(TensorView.of(new int[3])));
    }
    TensorMetadata nibbles = TensorMetadata.of(DLDataType.parse("float4_e2m1fn"), 0);
    Tensor padded = Tensor.fromPointer(0, nibbles.withPadded(true), null, 0, true);
    refused(UNSUPPORTED, "padded", () -> Odd.stride(padded, 0));
  }

  public static void otherArgumentsAreChecked() {
    refused(MALFORMED, "argument `path`", () -> Wav.decode(null));
    refused(INVALID_VALUE, "argument `path`", () -> Wav.decode("a\0b"));
    refused(MALFORMED, "argument `side`", () -> Edge.move(null, 1));
    refused(INVALID_VALUE, "expected 0 to 255", () -> Odd.lock(256));
  }

  public static void eachStructIsLent() {
    try (Tensor frozen = frozenInts(null, 5, 6)) {
      equal(5, Edge.first(frozen));
      equal(5, Edge.firstLegacy(frozen));
      equal(-1, Edge.first(null));
      equal(7, Edge.firstLegacy(new int[] {7}));
      // Text leaves its bytes in the frame that the next call uses.
      Edge.greet("x".repeat(500));
      equal(0, Odd.hasDeleter(frozen));
    }
    equal(12L, Odd.stride(TensorView.of(new int[24], 2, 3, 4), 0));
  }

  public static void valuesComeBack() {
    equal(
        new Edge.ScalarsResult((byte) -3, -1, 7, 0.5, true),
        Edge.scalars((byte) -3, -1, 7, 0.5, true));
    equal(Optional.of("hello Zo\u00eb"), Edge.greet("Zo\u00eb"));
    equal(Optional.empty(), Edge.greet(null));
    equal(Side.RIGHT, Edge.move(Side.LEFT, 2));
    try (Tensor frozen = Edge.frozen()) {
      check(frozen.isReadOnly(), "it is read-only");
    }
    equal(0, Edge.live());
  }

  public static void aLentResultIsCopied() {
    Meter meter = new Meter(2);
    meter.add(TensorView.of(new float[] {0.5f, -0.25f}, 1, 2));
    try (Tensor peaks = meter.peaks()) {
      meter.add(TensorView.of(new float[] {1, 1}, 1, 2));
      meter.close();
      equal(new float[] {0.5f, 0.25f}, peaks.toArray(float[].class));
    }
    MemorySegment ints = MemorySegment.ofArray(new int[] {1, 2, 3}).asReadOnly();
    TensorView strided = TensorView.of(ints, TensorMetadata.of(INT, 2).withStrides(-2), 2);
    try (Tensor versioned = Odd.echo(strided);
        Tensor legacy = Odd.echoLegacy(strided).orElseThrow()) {
      equal(new int[] {3, 1}, versioned.toArray(int[].class));
      equal(new int[] {3, 1}, legacy.toArray(int[].class));
      check(!versioned.isReadOnly(), "a copy is writable");
    }
    equal(Optional.empty(), Odd.echoLegacy(null));
    refused(WRONG_DEVICE, "the result", () -> Odd.echo(onCuda()));
    refused(MISMATCH, "the result", () -> Odd.echoLegacy(TensorView.of(new float[1])));
  }

  public static void aRefusedResultLeavesNothingBehind() {
    try (Edge.RangeResult range = Edge.range(3)) {
      equal("2 hello range 2", range.first().getLong(2) + " " + range.second() + " " + Edge.live());
    }
    refused(MISMATCH, "the result: expected int32[3], got int32[2] on cpu", () -> Edge.range(2));
    refused(MALFORMED, "the result: expected a value, got null", () -> Edge.range(0));
    equal(0, Edge.live());
    refused(INVALID_VALUE, "the result: expected a value of Side", () -> Edge.move(Side.LEFT, 1));
    refused(MALFORMED, "the result", NativeTensor_::new);
  }

  public static void aGivenTensorIsReleasedOnce() {
    var releases = new AtomicInteger();
    try (Tensor tensor = frozenInts(releases::incrementAndGet, 1)) {
      Edge.consume(tensor, 0);
      refused(FAILED, "`edge_consume` returned 3", () -> Edge.consume(tensor, 3));
      equal(0, releases.get());
    }
    try (Tensor tensor =
        Tensor.fromPointer(0, TensorMetadata.of(INT, 0), releases::incrementAndGet, 0, false)) {
      refused(STALE, "`stride_Argument0` is not in the library `odd`", () -> Odd.absent(tensor));
    }
    equal(2, releases.get());
  }

  public static void aTensorGoesThroughTvmAndIsReleasedOnce() {
    for (boolean isLegacy : new boolean[] {false, true}) {
      var releases = new AtomicInteger();
      MemorySegment values = Arena.ofAuto().allocateFrom(JAVA_INT, 1, 2, 3, 4);
      TensorMetadata transposed = TensorMetadata.of(INT, 2, 2).withStrides(1, 2);
      Tensor source = Tensor.fromBuffer(values, transposed, 0, releases::incrementAndGet);
      IntFunction<TensorObject> take =
          contiguous ->
              isLegacy
                  ? TvmFfi.fromLegacy(source, 0, contiguous)
                  : new TensorObject(source, 0, contiguous);
      refused(FAILED, "returned -1", () -> take.apply(1));
      TensorObject held = take.apply(0);
      source.close();
      Tensor back = isLegacy ? held.toLegacy() : held.toVersioned();
      held.close();
      back.setLong(new long[] {0, 0}, 9);
      equal(9, values.get(JAVA_INT, 0));
      equal(new int[] {9, 3, 2, 4}, back.toArray(int[].class));
      equal(0, releases.get());
      back.close();
      equal(1, releases.get());
    }
  }

  public static void aHandleIsReleasedOnceAfterItsCalls() {
    Box box = new Box();
    MemorySegment flags = Arena.ofAuto().allocate(JAVA_INT, 2);
    VarHandle flag = JAVA_INT.varHandle();
    var call = CompletableFuture.supplyAsync(() -> box.wait_(flags));
    while ((int) flag.getVolatile(flags, 0L) == 0 && !call.isDone()) {
      Thread.yield();
    }
    box.close();
    box.close();
    raises(IllegalStateException.class, () -> box.wait_(new int[] {0, 1}));
    flag.setVolatile(flags, 4L, 1);
    equal(1, call.join());
    equal(0, Edge.live());

    new Box();
    collectUntil(() -> Edge.live() == 0);
  }

  public static void aLoanIsADLTensor() throws Throwable {
    float[] flat = {0.125f, 0.25f};
    try (TensorLoan loan = TensorView.of(flat, 1, 2).lend()) {
      amplify(loan);
    }
    equal(new float[] {0.25f, 0.5f}, flat);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment floats = arena.allocateFrom(JAVA_FLOAT, flat);
      try (TensorLoan loan = TensorView.of(floats.asSlice(4), FLOAT, 1, 1).lend()) {
        amplify(loan);
        equal(new float[] {0.25f, 1}, floats.toArray(JAVA_FLOAT));
      }
    }
  }

  public static void aLoanHoldsItsTensor() {
    var releases = new AtomicInteger();
    Tensor tensor = frozenInts(releases::incrementAndGet, 1);
    refused(READ_ONLY, "use lendReadOnly", tensor::lend);
    TensorLoan loan = tensor.lendReadOnly();
    tensor.close();
    equal("int32[1] on cpu", TensorMetadata.fromRaw(loan.pointer(), 0).toString());
    CompletableFuture.runAsync(() -> raises(WrongThreadException.class, loan::close)).join();
    equal(0, releases.get());
    loan.close();
    loan.close();
    equal(1, releases.get());
    raises(IllegalStateException.class, loan::pointer);
    raises(IllegalStateException.class, tensor::lendReadOnly);
  }

  @SuppressWarnings("restricted")
  private static void amplify(TensorLoan loan) throws Throwable {
    String library = System.getProperty("java.library.path") + "/libwav.so";
    MemorySegment function =
        SymbolLookup.libraryLookup(library, Arena.global()).find("wav_amplify").orElseThrow();
    FunctionDescriptor descriptor = FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_FLOAT);
    Linker.nativeLinker().downcallHandle(function, descriptor).invoke(loan.pointer(), 2f);
  }

  private static Tensor frozenInts(Runnable release, int... values) {
    MemorySegment ints = Arena.ofAuto().allocateFrom(JAVA_INT, values).asReadOnly();
    return Tensor.fromBuffer(ints, TensorMetadata.of(INT, values.length), 0, release);
  }

  private static Tensor onCuda() {
    TensorMetadata metadata = TensorMetadata.of(FLOAT, 1, 1).withDevice(DLDevice.parse("cuda:1"));
    return Tensor.fromPointer(256, metadata, null, 0, false);
  }
}
