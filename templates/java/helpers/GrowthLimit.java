package dlpack;

/**
 * A limit that stays half above an amount of memory in use. It rises at a collection, and falls
 * with the amount. If that makes a program's regular peaks cost collections, it learns to stay up.
 */
final class GrowthLimit {
  private static final long MIN_HEADROOM = 128 << 20;

  private long limit = MIN_HEADROOM;
  private long highestLimit;
  private long peakHeadroom = MIN_HEADROOM;
  private long heapHeadroom;

  /** Takes the current amount. */
  boolean isExceededBy(long amount) {
    limit = Math.min(limit, amount + headroom(amount));
    return amount > limit;
  }

  /** Takes the amount that is left after a collection. */
  void reset(long amount) {
    boolean wasNeedless = amount > limit && amount < highestLimit;
    if (wasNeedless) {
      peakHeadroom *= 2;
    }
    // A collection takes longer on a larger heap, so there it should be rarer.
    heapHeadroom = (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) / 2;
    limit = amount + headroom(amount);
    highestLimit = Math.max(highestLimit, limit);
  }

  private long headroom(long amount) {
    return Math.max(amount / 2, Math.max(peakHeadroom, heapHeadroom));
  }
}
