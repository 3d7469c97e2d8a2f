import static dlpack.TensorException.Kind.*;
import static java.lang.foreign.ValueLayout.*;

import dlpack.*;
import java.lang.foreign.*;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.logging.Logger;
import java.util.stream.Stream;

final class OwnershipTests extends Check {
  private static final TensorMetadata FOUR_INTS = TensorMetadata.of(DLDataType.of(int.class), 4);

  private static Tensor fourInts(Runnable release) {
    return Tensor.fromBuffer(
        Arena.ofAuto().allocateFrom(JAVA_INT, 1, 2, 3, 4), FOUR_INTS, 0, release);
  }

  public static void aNativeThreadClosesASharedArenaAfterTheLastExport() {
    Arena arena = Arena.ofShared();
    Tensor tensor = Tensor.fromBuffer(arena.allocate(JAVA_INT, 4), FOUR_INTS, 0, arena::close);
    MemorySegment versioned = tensor.toRaw();
    MemorySegment legacy = tensor.toLegacyRaw();
    tensor.close();
    Producer.deleteNatively(versioned);
    equal(true, arena.scope().isAlive());
    Producer.deleteNatively(legacy);
    equal(false, arena.scope().isAlive());
  }

  public static void theDeleterIgnoresWhatAConsumerChanged() {
    AtomicInteger released = new AtomicInteger();
    try (Tensor tensor = fourInts(released::incrementAndGet)) {
      MemorySegment managed = tensor.toLegacyRaw();
      managed.asSlice(0, DLManagedTensorLayout.DELETER_OFFSET).fill((byte) 0xAB);
      Producer.deleteNatively(managed);
    }
    collect();
    equal(1, released.get());
  }

  public static void anExportKeepsItsBufferOrAutomaticArenaAlive() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(16);
    MemorySegment segment = Arena.ofAuto().allocate(16);
    var sources = List.of(new WeakReference<>(buffer), new WeakReference<>(segment.scope()));
    var exports = List.of(Tensor.fromBuffer(buffer).toLegacyRaw(),
        Tensor.fromBuffer(segment, FOUR_INTS).toLegacyRaw());
    buffer = null;
    segment = null;
    collect();
    equal(true, sources.stream().noneMatch(source -> source.get() == null));
    exports.forEach(Producer::deleteNatively);
    collectUntil(() -> sources.stream().allMatch(source -> source.get() == null));
  }

  public static void aClosedTensorAndItsSegmentsRefuseUse() {
    Producer producer = Producer.counting(4);
    Tensor tensor = producer.tensor();
    MemorySegment segment = tensor.segment();
    MemorySegment element = tensor.element(1);
    ByteBuffer buffer = segment.asByteBuffer();
    tensor.close();
    tensor.close();
    List<Runnable> uses =
        List.of(
            tensor::shape,
            tensor::data,
            tensor::segment,
            tensor::toRaw,
            tensor::toLegacyRaw,
            () -> tensor.getLong(0),
            () -> tensor.toArray(int[].class),
            () -> segment.get(JAVA_INT, 0),
            () -> element.set(JAVA_INT, 0, 1),
            buffer::getInt);
    uses.forEach(use -> raises(IllegalStateException.class, use));
    equal("int32[4] on cpu (closed)", tensor.toString());
    collect();
    equal(1, producer.deletions.get());
  }

  public static void aTensorWhoseArenaWasClosedEarlyRefusesUse() {
    Arena arena = Arena.ofShared();
    MemorySegment segment = arena.allocate(JAVA_INT, 4);
    try (Tensor tensor = Tensor.fromBuffer(segment, FOUR_INTS)) {
      equal(0L, tensor.getLong(0));
      arena.close();
      raises(IllegalStateException.class, () -> tensor.getLong(0));
      raises(IllegalStateException.class, tensor::toRaw);
    }
    raises(IllegalStateException.class, () -> Tensor.fromBuffer(segment, FOUR_INTS));
  }

  public static void aSegmentKeepsAForgottenTensorAlive() {
    Producer producer = Producer.counting(4);
    ByteBuffer[] view = {producer.tensor().segment().asSlice(4).asByteBuffer()};
    collect();
    equal(0, producer.deletions.get());
    equal(1, MemorySegment.ofBuffer(view[0]).get(JAVA_INT, 0));
    view[0] = null;
    collectUntil(() -> producer.deletions.get() > 0);
    collect();
    equal(1, producer.deletions.get());
  }

  public static void aTensorThatIsClosedDuringANativeCallIsReleasedAfterIt() {
    Producer producer = Producer.counting(4);
    Tensor tensor = producer.tensor();
    MemorySegment segment = tensor.segment();
    List<Integer> seen = new ArrayList<>();
    Runnable closeIt =
        () -> {
          tensor.close();
          raises(IllegalStateException.class, tensor::segment);
          seen.addAll(List.of(producer.deletions.get(), segment.get(JAVA_INT, 12)));
        };
    Tensor trigger = fourInts(closeIt);
    MemorySegment managed = trigger.toLegacyRaw();
    trigger.close();
    // The call ignores its extra argument, but the JVM holds that segment until it returns.
    MemorySegment deleter = managed.asSlice(DLManagedTensorLayout.DELETER_OFFSET);
    Producer.PROBE.call(null, "probe_delete_on_thread", managed, deleter, segment);
    equal(List.of(0, 3), seen);
    collectUntil(() -> producer.deletions.get() == 1);
    raises(IllegalStateException.class, () -> segment.get(JAVA_INT, 0));
  }

  public static void anImportOutlivesItsSource() {
    AtomicInteger released = new AtomicInteger();
    try (Tensor tensor = Tensor.fromLegacyRaw(fourInts(released::incrementAndGet).toLegacyRaw())) {
      collect();
      equal(new int[] {1, 2, 3, 4}, tensor.toArray(int[].class));
      equal(0, released.get());
    }
    collectUntil(() -> released.get() == 1);
  }

  public static void aNullDeleterIsNotCalled() {
    Producer producer = Producer.counting(2);
    MemorySegment managed = producer.versioned(0);
    DLManagedTensorVersionedLayout.deleter(managed, MemorySegment.NULL);
    equal(List.of(), failuresLoggedBy(Tensor.fromRaw(managed)::close));
    equal(0, producer.deletions.get());
    raises(IllegalArgumentException.class, () -> Tensor.fromRaw(MemorySegment.NULL));
    MemorySegment heap = MemorySegment.ofArray(new long[9]).asSlice(8);
    raises(IllegalArgumentException.class, () -> Tensor.fromLegacyRaw(heap));
  }

  public static void ofAnotherMajorVersionOnlyTheDeleterIsTouched() {
    Producer producer = Producer.counting(2);
    MemorySegment managed = producer.prefix(2, DLManagedTensorVersionedLayout.FLAGS_OFFSET);
    refused(VERSION, "version 1, got 2.99", () -> Tensor.fromRaw(managed));
    collect();
    equal(1, producer.deletions.get());
  }

  public static void aRefusedExportReleasesOnce() {
    AtomicInteger released = new AtomicInteger();
    Runnable release = released::incrementAndGet;
    MemorySegment small = Arena.ofAuto().allocate(15);
    MemorySegment heap = MemorySegment.ofArray(new int[4]);
    refused(OUT_OF_BOUNDS, "15 bytes", () -> Tensor.fromBuffer(small, FOUR_INTS, 0, release));
    refused(UNSUPPORTED, "heap memory", () -> Tensor.fromBuffer(heap, FOUR_INTS, 0, release));
    refused(MALFORMED, "null data", () -> Tensor.fromPointer(0, FOUR_INTS, release, 0, false));
    raises(NullPointerException.class, () -> Tensor.fromBuffer(null, FOUR_INTS, 0, release));
    try (Tensor tensor = Tensor.fromPointer(64, FOUR_INTS, release, 0, true)) {
      refused(READ_ONLY, "legacy", tensor::toLegacyRaw);
    }
    collect();
    equal(5, released.get());
  }

  public static void anExceptionFromAReleaseStaysOutOfNativeCode() {
    Tensor tensor = fourInts(() -> Integer.parseInt("pool is gone"));
    MemorySegment managed = tensor.toRaw();
    tensor.close();
    List<Throwable> failures = failuresLoggedBy(() -> Producer.deleteNatively(managed));
    equal(NumberFormatException.class, failures.getFirst().getClass());
  }

  public static void threadsMayRaceToUseAndClose() throws Exception {
    List<Consumer<Tensor>> roles =
        List.of(
            Tensor::close,
            Tensor::close,
            tensor -> equal(4095, tensor.toArray(int[].class)[4095]),
            tensor -> {
              try (Tensor again = Tensor.fromRaw(tensor.toRaw())) {
                equal(4095L, again.getLong(63, 63));
              }
            });
    List<Producer> producers = Stream.generate(() -> Producer.counting(64, 64)).limit(200).toList();
    try (ExecutorService pool = Executors.newFixedThreadPool(roles.size())) {
      for (Producer producer : producers) {
        Tensor tensor = producer.tensor();
        Phaser start = new Phaser(roles.size());
        for (var done : pool.invokeAll(roles.stream().map(it -> race(start, it, tensor)).toList())) {
          done.get();
        }
        equal(1, producer.deletions.get());
      }
    }
  }

  private static Callable<Boolean> race(Phaser start, Consumer<Tensor> role, Tensor tensor) {
    return () -> {
      start.arriveAndAwaitAdvance();
      try {
        role.accept(tensor);
        return true;
      } catch (IllegalStateException closed) {
        // Losing the race is fine. Reading freed memory would have ended the process.
        return false;
      }
    };
  }

  private static List<Throwable> failuresLoggedBy(Runnable action) {
    List<Throwable> failures = new ArrayList<>();
    Logger logger = Logger.getLogger(Tensor.class.getName());
    logger.setFilter(entry -> !failures.add(entry.getThrown()));
    action.run();
    logger.setFilter(null);
    return failures;
  }
}
