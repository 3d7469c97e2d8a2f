import static java.lang.foreign.ValueLayout.*;
import static java.nio.ByteOrder.nativeOrder;

import dlpack.*;
import java.lang.foreign.*;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;

/** Long chains of owners, and the ways in which memory could go from under a tensor. */
final class LifetimeTests extends Check {
  private static final int LINKS = 10_000;
  private static final TensorMetadata TWO_INTS = TensorMetadata.of(DLDataType.of(int.class), 2);

  /** Each makes a tensor over the memory of another. */
  private static final List<UnaryOperator<Tensor>> WRAPPERS =
      List.of(
          inner -> Tensor.fromRaw(inner.toRaw()),
          inner -> Tensor.fromLegacyRaw(inner.toLegacyRaw(), true),
          inner -> Tensor.fromBuffer(inner.segment(), TWO_INTS),
          it -> Tensor.fromBuffer(it.segment().asByteBuffer().order(nativeOrder()), TWO_INTS));

  public static void aChainOfAnyDepthHoldsItsMemoryAndReleasesItOnce() {
    for (UnaryOperator<Tensor> wrap : WRAPPERS) {
      Producer producer = Producer.counting(2);
      Tensor tensor = producer.tensor();
      for (int link = 0; link < LINKS; link++) {
        try (Tensor inner = tensor) {
          tensor = wrap.apply(inner);
        }
      }
      equal(1L, tensor.getLong(1));
      MemorySegment managed = tensor.toRaw();
      tensor.close();
      equal(0, producer.deletions.get());
      Producer.deleteNatively(managed);
      equal(1, producer.deletions.get());
    }
  }

  public static void aTensorIsReleasedOnceAfterFewReadsOrMany() {
    for (int reads : new int[] {1, 10_000}) {
      Producer producer = Producer.counting(2);
      Tensor tensor = producer.tensor();
      for (int read = 0; read < reads; read++) {
        equal(1L, tensor.getLong(1));
        raises(IndexOutOfBoundsException.class, () -> tensor.getLong(2));
      }
      tensor.close();
      tensor.close();
      equal(1, producer.deletions.get());
      raises(IllegalStateException.class, () -> tensor.getLong(1));
    }
  }

  public static void forgottenTensorsAreReleasedAfterTheCleanupThreadWasInterrupted() {
    for (int round = 0; round < 3; round++) {
      Producer producer = Producer.counting(2);
      producer.tensor();
      Thread.getAllStackTraces().keySet().stream()
          .filter(thread -> thread.getName().equals("tensor cleanup"))
          .forEach(Thread::interrupt);
      collectUntil(() -> producer.deletions.get() == 1);
    }
  }

  public static void aChainOfOwnersRunsEachReleaseOnce() {
    AtomicInteger released = new AtomicInteger();
    Producer producer = Producer.counting(2);
    Tensor tensor = producer.tensor();
    for (int link = 0; link < LINKS; link++) {
      Tensor inner = tensor;
      Runnable release =
          () -> {
            inner.close();
            released.incrementAndGet();
          };
      tensor =
          link % 2 == 0
              ? Tensor.fromPointer(inner.data(), TWO_INTS, release, 0, false)
              : Tensor.fromBuffer(inner.segment(), TWO_INTS, 0, release);
    }
    tensor.close();
    equal(List.of(LINKS, 1), List.of(released.get(), producer.deletions.get()));
  }

  public static void aForgottenChainDoesNotTakeACollectionForEachLink() {
    Producer producer = Producer.counting(2);
    Tensor tensor = producer.tensor();
    for (int link = 0; link < LINKS; link++) {
      tensor = Tensor.fromBuffer(tensor.segment(), TWO_INTS);
    }
    tensor = null;
    AtomicInteger polls = new AtomicInteger();
    collectUntil(() -> producer.deletions.get() == 1 || polls.incrementAndGet() > LINKS);
    equal(1, producer.deletions.get());
  }

  public static void aReleaseInsideAnotherRunsAtOnce() {
    Producer producer = Producer.counting(2);
    Tensor inner = producer.tensor();
    AtomicInteger seen = new AtomicInteger();
    Runnable release =
        () -> {
          inner.close();
          seen.set(producer.deletions.get());
        };
    Tensor.fromPointer(inner.data(), TWO_INTS, release, 0, false).close();
    equal(1, seen.get());
  }

  public static void aSliceOfATensorOutlivesIt() {
    Producer producer = Producer.counting(4);
    Tensor whole = producer.tensor();
    MemorySegment tail = whole.segment().asSlice(8);
    Tensor slice = Tensor.fromBuffer(tail, TWO_INTS);
    MemorySegment segment = slice.segment();
    raises(TensorException.class, () -> Tensor.fromBuffer(tail, TWO_INTS, 1, null));
    whole.close();
    equal(3, segment.get(JAVA_INT, 4));
    raises(IllegalStateException.class, () -> Tensor.fromBuffer(tail, TWO_INTS));
    equal(0, producer.deletions.get());
    slice.close();
    equal(1, producer.deletions.get());
  }

  public static void allThatSharesAnArenaRefusesUseOnceItCloses() {
    for (UnaryOperator<Tensor> wrap : WRAPPERS) {
      Arena arena = Arena.ofShared();
      Tensor first = Tensor.fromBuffer(arena.allocate(JAVA_INT, 2), TWO_INTS, 0, () -> {});
      Tensor second = wrap.apply(first);
      MemorySegment unused = second.toRaw();
      List<MemorySegment> segments = List.of(first.segment(), second.segment(), second.element(1));
      arena.close();
      segments.forEach(it -> raises(IllegalStateException.class, () -> it.get(JAVA_INT, 0)));
      for (Tensor tensor : List.of(first, second, Tensor.fromRaw(unused))) {
        raises(IllegalStateException.class, () -> tensor.getLong(0));
        raises(IllegalStateException.class, tensor::toRaw);
        tensor.close();
      }
    }
  }

  public static void anExportOutlivesASharedArenaThatHasNoRelease() {
    for (UnaryOperator<Tensor> wrap : WRAPPERS) {
      Tensor kept;
      try (Arena arena = Arena.ofShared()) {
        MemorySegment memory = arena.allocateFrom(JAVA_INT, 5, 6);
        Tensor shared = Tensor.fromBuffer(memory.asByteBuffer().order(nativeOrder()).asIntBuffer());
        equal(memory.address(), shared.data());
        kept = Tensor.fromRaw(wrap.apply(shared).toRaw());
        check(kept.data() != memory.address(), "the export points into the arena");
      }
      equal(new int[] {5, 6}, kept.toArray(int[].class));
    }
  }

  public static void thatCopyKeepsTheLayoutAndOnlyTheCpuHasOne() {
    try (Arena arena = Arena.ofShared()) {
      MemorySegment memory = arena.allocateFrom(JAVA_INT, 5, 6, 7).asReadOnly();
      Tensor source = Tensor.fromBuffer(memory, TWO_INTS.withStrides(-2), 2, null);
      Tensor kept = Tensor.fromRaw(source.toRaw());
      equal(List.of(source.metadata(), true), List.of(kept.metadata(), kept.isReadOnly()));
      equal(new int[] {7, 5}, kept.toArray(int[].class));
      TensorMetadata onGpu = TWO_INTS.withDevice(DLDevice.parse("cuda"));
      Tensor elsewhere = Tensor.fromBuffer(memory, onGpu, 0, null);
      refused(TensorException.Kind.UNSUPPORTED, "give fromBuffer a release", elsewhere::toRaw);
    }
  }

  public static void memoryThatCannotBeClosedIsExportedInPlace() {
    MemorySegment direct = MemorySegment.ofBuffer(java.nio.ByteBuffer.allocateDirect(8));
    for (var memory : List.of(Arena.global().allocate(8, 4), Arena.ofAuto().allocate(8, 4), direct)) {
      equal(memory.address(), Tensor.fromRaw(Tensor.fromBuffer(memory, TWO_INTS).toRaw()).data());
    }
  }

  public static void aForgottenLoanEndsAfterItsPointer() {
    Producer producer = Producer.counting(2);
    MemorySegment[] pointer = new MemorySegment[1];
    try (Tensor tensor = producer.tensor()) {
      pointer[0] = tensor.lend().pointer();
    }
    collect();
    equal(List.of(0, TWO_INTS), List.of(producer.deletions.get(), TensorMetadata.fromRaw(pointer[0], 0)));
    pointer[0] = null;
    collectUntil(() -> producer.deletions.get() == 1);
  }

  public static void aLoansPointerEndsWithIt() {
    MemorySegment pointer;
    try (TensorLoan loan = TensorView.of(new int[2]).lend()) {
      pointer = loan.pointer();
    }
    raises(IllegalStateException.class, () -> TensorMetadata.fromRaw(pointer, 0));
  }

  public static void anArenaMayCloseWhileAnotherThreadReads() throws Exception {
    // So large that freeing it unmaps it, and a late read ends the process.
    TensorMetadata large = TensorMetadata.of(DLDataType.of(int.class), 9 << 20);
    TensorMetadata sparse = TensorMetadata.of(large.dtype(), 9 << 10).withStrides(1 << 10);
    for (int round = 0; round < 5; round++) {
      Arena arena = Arena.ofShared();
      Tensor tensor = Tensor.fromBuffer(arena.allocate(large.byteCount()), sparse);
      CountDownLatch started = new CountDownLatch(1);
      Runnable read =
          () -> {
            while (tensor.toArray(int[].class)[1] == 0) {
              started.countDown();
            }
          };
      var reader = CompletableFuture.runAsync(() -> raises(IllegalStateException.class, read));
      started.await();
      arena.close();
      reader.get();
    }
  }

  public static void anArenaClosesOnlyAfterANativeCallThatUsesItsTensor() throws Exception {
    Arena arena = Arena.ofShared();
    MemorySegment segment =
        Tensor.fromBuffer(arena.allocateFrom(JAVA_INT, 5, 6), TWO_INTS).segment();
    Thread closer = new Thread(arena::close);
    AtomicInteger read = new AtomicInteger();
    Runnable duringTheCall =
        () -> {
          closer.start();
          while (closer.isAlive() && closer.getState() != Thread.State.TIMED_WAITING) {
            Thread.yield();
          }
          read.set(closer.isAlive() ? segment.get(JAVA_INT, 4) : -1);
        };
    MemorySegment managed;
    try (Tensor trigger = Tensor.fromPointer(64, TWO_INTS, duringTheCall, 0, false)) {
      managed = trigger.toLegacyRaw();
    }
    // The call ignores its extra argument, but the JVM holds that segment until it returns.
    MemorySegment deleter = managed.asSlice(DLManagedTensorLayout.DELETER_OFFSET);
    Producer.PROBE.call(null, "probe_delete_on_thread", managed, deleter, segment);
    closer.join();
    equal(6, read.get());
    raises(IllegalStateException.class, () -> segment.get(JAVA_INT, 0));
  }

  public static void anArenaAndItsForgottenTensorDoNotKeepEachOtherAlive() {
    AtomicInteger released = new AtomicInteger();
    MemorySegment segment = Arena.ofAuto().allocate(JAVA_INT, 2);
    var scope = new WeakReference<>(segment.scope());
    Tensor.fromBuffer(segment, TWO_INTS, 0, released::incrementAndGet).getLong(0);
    segment = null;
    collectUntil(() -> released.get() == 1 && scope.get() == null);
  }

  public static void ofTwoThreadsThatImportOneExportOneWins() throws Exception {
    try (ExecutorService pool = Executors.newFixedThreadPool(2)) {
      for (int round = 0; round < 200; round++) {
        Producer producer = Producer.counting(2);
        Tensor source = producer.tensor();
        boolean isLegacy = round % 2 == 0;
        MemorySegment managed = isLegacy ? source.toLegacyRaw() : source.toRaw();
        source.close();
        Callable<Long> consume =
            () -> {
              try (Tensor it = isLegacy ? Tensor.fromLegacyRaw(managed) : Tensor.fromRaw(managed)) {
                return it.getLong(1);
              } catch (IllegalStateException lost) {
                return 0L;
              }
            };
        List<Future<Long>> results = pool.invokeAll(List.of(consume, consume));
        equal(1L, results.get(0).get() + results.get(1).get());
        equal(1, producer.deletions.get());
      }
    }
  }
}
