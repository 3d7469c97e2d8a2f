import static fixture.Fixture.*;

import fixture.Ballast;
import java.lang.ref.WeakReference;

/** Large results and objects that nobody closes do not pile up. */
final class GrowthTests extends Check {
  private static final int SIZE = 40 << 20;
  private static final int CALLS = 24;

  public static void main(String[] arguments) {
    closingNeedsNoCollection();
    staysBounded("results", CALLS, () -> bytesOf(1, SIZE));
    staysBounded("objects", CALLS, () -> new Ballast(SIZE, false));
    staysBounded("objects whose memory is kept", 10 * CALLS, () -> new Ballast(SIZE, true));
    System.out.println("java: forgotten results and objects are collected");
  }

  private static void closingNeedsNoCollection() {
    var canary = new WeakReference<>(new Object());
    for (int call = 0; call < CALLS / 4; call++) {
      bytesOf(1, SIZE).close();
      new Ballast(SIZE, false).close();
    }
    check(canary.get() != null, "there was a collection");
  }

  private static void staysBounded(String what, int calls, Runnable make) {
    for (int call = 0; call < calls; call++) {
      make.run();
      check(live() <= CALLS / 2, live() + " " + what + " are left after " + call + " calls");
    }
    collectUntil(() -> live() == 0);
  }
}
