import static fixture.Fixture.*;

import dlpack.*;
import fixture.Ballast;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;

/** Large results and objects that nobody closes do not pile up. */
final class GrowthTests extends Check {
  private static final int SIZE = 40 << 20;
  private static final int CALLS = 24;
  private static final TensorMetadata ON_GPU =
      Cases.layout("uint8", SIZE).withDevice(DLDevice.parse("cuda"));

  public static void main(String[] arguments) {
    littleMemoryNeedsNoCollection();
    memoryOnADeviceCounts();
    staysBounded("results", CALLS, () -> bytesOf(1, SIZE));
    staysBounded("objects", CALLS, () -> new Ballast(SIZE, false));
    staysBounded("objects whose memory is kept", 10 * CALLS, () -> new Ballast(SIZE, true));
    System.out.println("java: forgotten results and objects are collected");
  }

  private static void littleMemoryNeedsNoCollection() {
    var canary = new WeakReference<>(new Object());
    for (int call = 0; call < CALLS / 4; call++) {
      bytesOf(1, SIZE).close();
      new Ballast(SIZE, false).close();
    }
    for (int call = 0; call < CALLS; call++) {
      // Tensors over the same memory count once.
      Tensor.fromPointer(64, ON_GPU, null, 0, false);
    }
    check(canary.get() != null, "there was a collection");
  }

  private static void memoryOnADeviceCounts() {
    AtomicInteger open = new AtomicInteger();
    for (long call = 1; call <= CALLS; call++) {
      check(open.incrementAndGet() <= CALLS / 2, open + " tensors on a device are left");
      Tensor.fromPointer(call * SIZE, ON_GPU, open::decrementAndGet, 0, false);
    }
  }

  private static void staysBounded(String what, int calls, Runnable make) {
    for (int call = 0; call < calls; call++) {
      make.run();
      check(live() <= CALLS / 2, live() + " " + what + " are left after " + call + " calls");
    }
    collectUntil(() -> live() == 0);
  }
}
