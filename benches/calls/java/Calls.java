import dlpack.*;
import java.lang.foreign.*;
import java.nio.*;
import java.util.*;
import timed.Timed;

/** Prints the time of a call with each kind of argument. All share one JVM, as in a program. */
final class Calls {
  private static final int WARM_UP_ROUNDS = 100;
  private static final int ROUNDS = 200;
  private static final int CALLS = 5000;
  private static final int LARGE = 3_000_000;

  /** Makes so many calls. Each has a loop of its own, which the JVM compiles for it alone. */
  private interface Loop {
    void run(int calls);
  }

  private static final class Timer {
    final Loop loop;
    final int calls;
    double best = Double.MAX_VALUE;

    Timer(List<Timer> all, int calls, Loop loop) {
      this.loop = loop;
      this.calls = calls;
      all.add(this);
    }

    void measure() {
      long start = System.nanoTime();
      loop.run(calls);
      best = Math.min(best, (double) (System.nanoTime() - start) / calls);
    }
  }

  private Calls() {}

  public static void main(String[] arguments) {
    DLDataType float32 = DLDataType.of(float.class);
    MemorySegment small = Arena.ofConfined().allocate(ValueLayout.JAVA_FLOAT, 12);
    MemorySegment large = Arena.ofConfined().allocate(ValueLayout.JAVA_FLOAT, LARGE);
    MemorySegment shared = Arena.ofShared().allocate(ValueLayout.JAVA_FLOAT, 12);
    FloatBuffer buffer = ByteBuffer.allocateDirect(48).order(ByteOrder.nativeOrder()).asFloatBuffer();
    TensorView view = TensorView.of(small, float32, 4, 3);
    Tensor tensor = Tensor.copyOf(view);
    MemorySegment[] varied = new MemorySegment[1024];
    Arrays.setAll(varied, rows -> large.asSlice(0, (rows + 1) * 3L * Float.BYTES));
    float[] array = new float[12];
    float[] largeArray = new float[LARGE];

    List<Timer> all = new ArrayList<>();
    Timer peer = new Timer(all, CALLS, n -> { while (n-- > 0) ByHand.nudge(small, 1); });
    Timer floor = new Timer(all, CALLS, n -> { while (n-- > 0) ByHand.nudgeThroughOneStruct(small, 1); });
    Timer ofSegment = new Timer(all, CALLS, n -> { while (n-- > 0) Timed.nudge(small, 1); });
    Timer ofLarge = new Timer(all, CALLS, n -> { while (n-- > 0) Timed.nudge(large, 1); });
    Timer ofVaried = new Timer(all, CALLS, n -> { while (n-- > 0) Timed.nudge(varied[n & 1023], 1); });
    Timer ofShared = new Timer(all, CALLS, n -> { while (n-- > 0) Timed.nudge(shared, 1); });
    Timer ofBuffer = new Timer(all, CALLS, n -> { while (n-- > 0) Timed.nudge(buffer, 1); });
    Timer ofView = new Timer(all, CALLS, n -> { while (n-- > 0) Timed.nudge(view, 1); });
    Timer ofTensor = new Timer(all, CALLS, n -> { while (n-- > 0) Timed.nudge(tensor, 1); });
    Timer ofArray = new Timer(all, CALLS, n -> { while (n-- > 0) Timed.nudge(array, 1); });
    measure(all);
    // Apart, because it empties the caches.
    all.clear();
    Timer ofLargeArray = new Timer(all, 1, n -> Timed.nudge(largeArray, 1));
    Timer copying = new Timer(all, 1, n -> {
      MemorySegment.ofArray(largeArray).copyFrom(large.copyFrom(MemorySegment.ofArray(largeArray)));
    });
    measure(all);

    if (tensor.getDouble(0, 0) != (WARM_UP_ROUNDS + ROUNDS) * CALLS || array[0] != buffer.get(0)) {
      throw new AssertionError("a write was lost");
    }
    print("a Tensor / hand-written FFM", ofTensor, peer, 1.25);
    print("a TensorView / hand-written FFM", ofView, peer, 1.25);
    print("a segment / hand-written FFM", ofSegment, peer, 1.25);
    print("a shared arena's segment / hand-written FFM", ofShared, peer, 1.25);
    print("a direct buffer / hand-written FFM", ofBuffer, peer, 1.25);
    print("a segment of a new size each time / hand-written FFM", ofVaried, peer, null);
    print("a segment of 12 MB / of 48 bytes", ofLarge, ofSegment, 1.1);
    print("a TensorView / FFM with one static struct", ofView, floor, null);
    print("a float[12] / hand-written FFM on native memory", ofArray, peer, null);
    print("a float[] of 12 MB / copying it out and back", ofLargeArray, copying, null);
    results();
  }

  /** The whole step with a tensor as the result: call, read and close. */
  private static void results() {
    MemorySegment points = Arena.ofConfined().allocate(ValueLayout.JAVA_FLOAT, 12);
    points.setAtIndex(ValueLayout.JAVA_FLOAT, 4, 3);
    points.setAtIndex(ValueLayout.JAVA_FLOAT, 5, 4);

    List<Timer> all = new ArrayList<>();
    Timer elementByHand = new Timer(all, CALLS, n -> {
      while (n-- > 0) {
        try (NativeVector lengths = ByHand.lengths(points)) {
          expectFive(lengths.get(1));
        }
      }
    });
    Timer element = new Timer(all, CALLS, n -> {
      while (n-- > 0) {
        try (Tensor lengths = Timed.lengths(points)) {
          expectFive(lengths.getDouble(1));
        }
      }
    });
    Timer arrayByHand = new Timer(all, CALLS, n -> {
      while (n-- > 0) {
        try (NativeVector lengths = ByHand.lengths(points)) {
          expectFive(lengths.toArray()[1]);
        }
      }
    });
    Timer array = new Timer(all, CALLS, n -> {
      while (n-- > 0) {
        try (Tensor lengths = Timed.lengths(points)) {
          expectFive(lengths.toArray(float[].class)[1]);
        }
      }
    });
    measure(all);
    print("a tensor result, read with getDouble / hand-written FFM", element, elementByHand, 1.25);
    print("a tensor result, copied to an array / hand-written FFM", array, arrayByHand, 1.25);
  }

  private static void expectFive(double length) {
    if (length != 5) {
      throw new AssertionError("expected 5, got " + length);
    }
  }

  /** In turns, so that a slow moment of the machine hits all alike. */
  private static void measure(List<Timer> timers) {
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      for (Timer timer : timers) {
        timer.best = round == 0 ? Double.MAX_VALUE : timer.best;
        timer.measure();
      }
    }
  }

  private static void print(String name, Timer ours, Timer peer, Double goal) {
    System.out.printf(
        Locale.ROOT,
        "{\"name\": \"Java call, %s\", \"ours\": %.1f, \"peer\": %.1f, \"ratio\": %.3f, \"goal\": %s, \"unit\": \"ns\"}%n",
        name, ours.best, peer.best, ours.best / peer.best, goal);
  }
}
