import static dlpack.TensorException.Kind.*;
import static fixture.Fixture.*;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import dlpack.*;
import fixture.*;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.*;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** Java's own kinds of memory as arguments. */
final class FormTests extends Check {
  private static final TensorMetadata POINT = Cases.layout("float32", 1, 3);

  public static void main(String[] arguments) throws InterruptedException {
    writesReachTheHeap();
    viewsOfOneSizeKeepTheirOwnLayouts();
    heapArgumentsOverlapAsNativeOnesDo();
    buffersAreCheckedForOrderAndType();
    segmentsOfArraysAreCheckedForType();
    numbersKeepTheirValue();
    messagesAreWhole();
    aSegmentInACallOutlivesItsTensor();
    aKeptTensorOutlivesItsArena();
    lentMemoryOutlivesAClose();
    closedArenasAreRefused();
    callsNest();
    CompoundTests.run();
    Thread virtual = Thread.ofVirtual().unstarted(FormTests::writesReachTheHeap);
    virtual.setUncaughtExceptionHandler((thread, failure) -> {
      failure.printStackTrace();
      System.exit(1);
    });
    virtual.start();
    virtual.join();
    new Counter(0).keep(ramp(1));
    collectUntil(() -> live() == 0);
    System.out.println("java: arrays, buffers and arenas pass");
  }

  private static void writesReachTheHeap() {
    float[] small = {1, 2, 3, 4, 5, 6};
    translate(small, 1);
    translate(FloatBuffer.wrap(small, 3, 3), 10);
    translate(TensorView.of(MemorySegment.ofArray(small), POINT.withStrides(0, -2), 4), 100);
    equal(new float[] {102, 3, 104, 15, 116, 17}, small);

    float[] large = new float[30_000];
    translate(large, 1);
    equal(30_000f, dot(large, large));

    boolean[] flags = {true, false};
    invert(flags);
    equal(new boolean[] {false, true}, flags);
    refused(MISMATCH, "`points`: expected float32[?, 3], got 4 elements", () -> translate(new float[4], 1));
    refused(READ_ONLY, "points", () -> translate(FloatBuffer.wrap(small).asReadOnlyBuffer(), 1));
    equal("float32[1, 3] on cpu: 7 8 9",
        Cases.show(choose(TensorView.of(new float[] {7, 8, 9}, 1, 3), new int[] {0}, null)));
  }

  private static void viewsOfOneSizeKeepTheirOwnLayouts() {
    long[] shape = {-1, 3};
    equal("float32[2, 3] on cpu", TensorView.of(new float[6], shape).toString());
    equal("int32[2, 3] on cpu", TensorView.of(new int[6], shape).toString());
    shape[1] = 2;
    equal("int32[3, 2] on cpu", TensorView.of(new int[6], shape).toString());
    for (int rows = 0; rows < 100; rows++) {
      equal("int32[" + rows + ", 2] on cpu", TensorView.of(new int[2 * rows], shape).toString());
    }
  }

  private static void heapArgumentsOverlapAsNativeOnesDo() {
    float[] values = {1, 2, 3, 4};
    MemorySegment heap = MemorySegment.ofArray(values);
    refused(OVERLAP, "source", () -> addTo(values, values));
    refused(OVERLAP, "source", () -> addTo(heap.asSlice(4), heap.asSlice(0, 12).asReadOnly()));
    addTo(heap.asSlice(0, 8), heap.asSlice(8));
    TensorMetadata everyOther = Cases.layout("float32", 2).withStrides(2);
    addTo(TensorView.of(heap, everyOther, 1), TensorView.of(heap, everyOther, 0));
    equal(new float[] {4, 10, 3, 7}, values);
  }

  private static void buffersAreCheckedForOrderAndType() {
    boolean isBig = ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN;
    for (ByteBuffer bytes : Arrays.asList(ByteBuffer.allocate(12), ByteBuffer.allocateDirect(12))) {
      bytes.order(isBig ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
      refused(UNSUPPORTED, "nativeOrder", () -> translate(bytes, 1));
      refused(UNSUPPORTED, "nativeOrder", () -> translate(bytes.asFloatBuffer(), 1));
      fill(bytes, 0);
      translate(bytes.order(ByteOrder.nativeOrder()), 1);
      translate(bytes.asFloatBuffer(), 1);
      equal(2f, bytes.getFloat(8));
      refused(MISMATCH, "expected elements of float32, got int32", () -> translate(bytes.asIntBuffer(), 1));
    }
  }

  private static void segmentsOfArraysAreCheckedForType() {
    MemorySegment doubles = MemorySegment.ofArray(new double[] {1, 2});
    String message = "argument `left`: expected elements of float32, got float64";
    refused(MISMATCH, message, () -> dot(doubles, doubles));
    refused(MISMATCH, message, () -> dot(doubles.asReadOnly(), doubles));
  }

  private static void messagesAreWhole() {
    String text = "x".repeat(600);
    refused(FAILED, text + ": cannot read: disk on fire", () -> failWithCauses("x", 600));
    refused(PANIC, text, () -> explode(text));
    equal("y", raises(TensorException.class, () -> fail("y", 1)).getMessage());
  }

  private static void aSegmentInACallOutlivesItsTensor() {
    Tensor tensor = ramp(2);
    MemorySegment segment = tensor.segment().asSlice(8, 8);
    duringCall(TensorView.of(segment, Cases.FLOAT32), () -> {
      tensor.close();
      equal(1L, live());
      raises(IllegalStateException.class, tensor::segment);
    });
    collectUntil(() -> live() == 0);
    raises(IllegalStateException.class, () -> segment.get(JAVA_FLOAT, 0));
  }

  private static void aKeptTensorOutlivesItsArena() {
    Tensor kept;
    try (Arena arena = Arena.ofShared()) {
      MemorySegment memory = arena.allocateFrom(JAVA_FLOAT, 1, 2, 2);
      kept = choose(Tensor.fromBuffer(memory, POINT), new int[] {0}, null).orElseThrow();
      check(kept.data() != memory.address(), "the library points into the arena");
    }
    equal("float32[1] on cpu: 3", Cases.show(lengths(kept)));
    kept.close();
  }

  private static void numbersKeepTheirValue() {
    equal(200, echoOptionalU8(200).getAsInt());
    equal(true, echoOptionalBool(true).orElseThrow());
    refused(INVALID_VALUE, "got 256", () -> echoOptionalU8(256));
    refused(MALFORMED, "`value`", () -> echoRounding(null));
    equal("é".repeat(5000), echoText("é".repeat(5000)));
  }

  private static void lentMemoryOutlivesAClose() {
    Arena arena = Arena.ofShared();
    MemorySegment memory = arena.allocateFrom(JAVA_FLOAT, 1, 2, 2);
    Runnable staysOpen = () -> raises(IllegalStateException.class, arena::close);
    duringCall(TensorView.of(memory, POINT, 0), staysOpen);
    duringCall(Tensor.fromBuffer(memory, POINT), staysOpen);

    Tensor tensor = Tensor.fromBuffer(memory, POINT, 0, arena::close);
    duringCall(tensor, () -> {
      tensor.close();
      check(arena.scope().isAlive(), "released in mid-call");
    });
    check(!arena.scope().isAlive(), "not released after the call");
  }

  /** Runs an action while another thread is in a call that has the tensor. */
  private static void duringCall(TensorLike lent, Runnable action) {
    CompletableFuture<Float> sum = CompletableFuture.supplyAsync(() -> pausedSum(lent));
    while (!isPaused() && !sum.isDone()) {
      Thread.yield();
    }
    try {
      action.run();
    } finally {
      resume();
    }
    equal(5f, sum.join());
  }

  private static void closedArenasAreRefused() {
    Arena arena = Arena.ofConfined();
    MemorySegment index = arena.allocate(4, 4);
    Function<Tensor, Object> call = given -> choose(given, index, null);
    try (Tensor given = ramp(1)) {
      Throwable stranger = CompletableFuture.supplyAsync(() -> call.apply(given))
          .handle((result, failure) -> failure.getCause()).join();
      equal(WrongThreadException.class, stranger.getClass());
      arena.close();
      raises(IllegalStateException.class, () -> call.apply(given));
    }
    equal(0L, live());
  }

  /** The release of the kept tensor runs inside a call, and makes two more. */
  private static void callsNest() {
    AtomicInteger inner = new AtomicInteger();
    try (Counter counter = new Counter(0)) {
      Runnable release = () -> {
        refused(BUSY, "in use", counter::value);
        inner.set(twice(21));
      };
      try (Tensor tensor = Tensor.fromBuffer(Cases.floats(1, 2, 3), POINT, 0, release)) {
        counter.keep(tensor);
      }
      counter.keep(null);
    }
    equal(42, inner.get());
  }
}
