import static fixture.Fixture.*;

import dlpack.*;
import fixture.Counter;
import fixture.Tuple2;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** Closes, forgets and collects at random. Every tensor has the values 0, 1 and 2. */
final class CarelessTests extends Check {
  private static final float[] VALUES = {0, 1, 2};
  private static final TensorMetadata POINT = Cases.layout("float32", 1, 3);
  private static final Careless.Slots<Tensor> TENSORS = new Careless.Slots<>();
  private static final Careless.Slots<Counter> COUNTERS = new Careless.Slots<>();
  private static final Queue<AtomicInteger> RELEASES = new ConcurrentLinkedQueue<>();

  public static void main(String[] arguments) {
    Careless.run("java careless use", List.of(
        random -> TENSORS.put(random, ramp(1)),
        random -> TENSORS.put(random, spoiledOnRelease()),
        CarelessTests::keepFromAnArenaThatCloses,
        random -> TENSORS.use(random, it -> TENSORS.put(random, Tensor.fromRaw(it.toRaw()))),
        random -> TENSORS.use(random, it -> TENSORS.put(random, Tensor.fromBuffer(it.segment(), POINT))),
        random -> TENSORS.use(random, it -> TENSORS.put(random, kept(it))),
        random -> TENSORS.use(random, Tensor::close),
        random -> TENSORS.use(random, it -> equal(VALUES, Careless.floats(it))),
        random -> TENSORS.use(random, it -> equal(5f, dot(it.segment(), it.segment()))),
        random -> TENSORS.use(random, it -> equal((float) Math.sqrt(5), Careless.floats(lengths(it))[0])),
        random -> TENSORS.use(random, Tensor::lendReadOnly),
        random -> TENSORS.use(random, it -> TENSORS.put(random, keptInList(it))),
        random -> TENSORS.use(random, it -> equal(new float[] {3, 3}, sumsOfSegments(it))),
        random -> TENSORS.put(random, ramps(2).getFirst()),
        random -> TENSORS.use(random, it -> TENSORS.put(random, trade((counter, ramp) -> it))),
        random -> COUNTERS.put(random, bundle(7, true).counter()),
        random -> COUNTERS.use(random, it -> equal(14L, totalOf(List.of(it, it)))),
        random -> COUNTERS.use(random, it -> equal(7L, it.addFrom(() -> { it.close(); return 0; }))),
        random -> COUNTERS.put(random, new Counter(7)),
        random -> COUNTERS.use(random, Counter::close),
        random -> COUNTERS.use(random, it -> equal(7L, it.add(0))),
        random -> COUNTERS.use(random, it -> TENSORS.use(random, it::keep))));
    TENSORS.forgetAll();
    COUNTERS.forgetAll();
    collectUntil(() -> live() == 0 && RELEASES.stream().allMatch(it -> it.get() > 0));
    collect();
    check(RELEASES.stream().allMatch(it -> it.get() == 1), "a release ran twice");
  }

  private static Tensor spoiledOnRelease() {
    AtomicInteger releases = new AtomicInteger();
    RELEASES.add(releases);
    MemorySegment memory = Cases.floats(VALUES);
    return Tensor.fromBuffer(memory, POINT, 0, () -> {
      memory.fill((byte) -1);
      releases.incrementAndGet();
    });
  }

  private static void keepFromAnArenaThatCloses(Random random) {
    try (Arena arena = Arena.ofShared()) {
      MemorySegment memory = arena.allocateFrom(ValueLayout.JAVA_FLOAT, VALUES);
      TENSORS.put(random, kept(Tensor.fromBuffer(memory, POINT)));
      memory.fill((byte) -1);
    }
  }

  private static float[] sumsOfSegments(Tensor tensor) {
    TensorView view = TensorView.of(tensor.segment(), Cases.FLOAT32);
    try (Tensor sums = sumBatches(List.of(view, view))) {
      return sums.toArray(float[].class);
    }
  }

  private static Tensor keptInList(Tensor tensor) {
    TensorView beside = TensorView.of(new int[1]);
    return lastGiven(List.of(new Tuple2<>(ramp(1), beside), new Tuple2<>(tensor, beside))).orElseThrow();
  }

  /** Goes through the library's hands, and comes back. */
  private static Tensor kept(Tensor tensor) {
    return choose(tensor, new int[] {0}, null).orElseThrow();
  }
}
