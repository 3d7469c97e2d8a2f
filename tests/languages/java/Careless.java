import dlpack.Tensor;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Takes random steps on several threads. DLPACK_SEED repeats each thread's choices. */
final class Careless {
  private static final int THREADS = 4;
  private static final int STEPS = 3000;

  /** Places that all threads share. What is replaced in one is forgotten. */
  static final class Slots<T extends AutoCloseable> {
    private final AtomicReferenceArray<T> values = new AtomicReferenceArray<>(6);

    void put(Random random, T value) {
      values.set(random.nextInt(values.length()), value);
    }

    /** The action may find it closed, at any point. */
    void use(Random random, Consumer<T> action) {
      T value = values.get(random.nextInt(values.length()));
      if (value != null) {
        action.accept(value);
      }
    }

    void forgetAll() {
      IntStream.range(0, values.length()).forEach(at -> values.set(at, null));
    }
  }

  private Careless() {}

  static void run(String title, List<Consumer<Random>> steps) {
    String given = System.getenv("DLPACK_SEED");
    long seed = given == null ? new Random().nextInt(1 << 30) : Long.parseLong(given);
    System.out.println(title + ": DLPACK_SEED=" + seed);
    var threads =
        IntStream.range(0, THREADS)
            .mapToObj(at -> CompletableFuture.runAsync(
                () -> walk(new Random(seed * THREADS + at), steps),
                (at % 2 == 0 ? Thread.ofPlatform() : Thread.ofVirtual())::start))
            .toList();
    threads.forEach(CompletableFuture::join);
  }

  /** Reads through a segment, which another thread may close meanwhile. */
  static float[] floats(Tensor tensor) {
    return tensor.segment().toArray(java.lang.foreign.ValueLayout.JAVA_FLOAT);
  }

  private static void walk(Random random, List<Consumer<Random>> steps) {
    for (int step = 0; step < STEPS; step++) {
      if (random.nextInt(500) == 0) {
        System.gc();
      }
      try {
        steps.get(random.nextInt(steps.size())).accept(random);
      } catch (IllegalStateException refusal) {
        if (!refusal.getMessage().matches("(?i).*(closed|released).*")) {
          throw refusal;
        }
      }
    }
  }
}
