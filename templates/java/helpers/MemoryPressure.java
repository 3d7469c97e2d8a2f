package dlpack;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Decides when forgotten tensors and objects are worth a collection. The collector sees only their
 * few bytes on the heap, so by itself it may never run.
 *
 * <p>It watches the bytes of open tensors, on any device, and for objects the size of the process.
 * A program that forgets nothing has only a few collections as it grows. The caller synchronizes.
 */
final class MemoryPressure {
  private static final long SAMPLE_INTERVAL_NANOS = 5_000_000;

  /** The smallest tensor or object that is worth more bookkeeping. */
  private static final long LARGE = 1 << 20;

  /** No size counts for more, so the sum cannot overflow. */
  private static final long HUGE = 1L << 40;

  /** How many large tensors have each address and length. Together they count once. */
  private final Map<List<Long>, Integer> sharers = new HashMap<>();

  private final GrowthLimit bytesLimit = new GrowthLimit();
  private long bytes;

  // Sizes count from the first sample, because some systems include reserved addresses.
  private final GrowthLimit sizeLimit = new GrowthLimit();
  private long sampledAt = System.nanoTime() - SAMPLE_INTERVAL_NANOS;
  private long firstSize;
  private long size;
  private long sizeAfterCollection;

  private long count;
  private long countAtLastCheck;

  // An allocator may keep what is freed, and then each size limit would be higher than the last.
  // While the size stays above keptSize, the number of objects that filled it is a limit too.
  private long keptSize = Long.MAX_VALUE;
  private long countHeadroom;
  private long countLimit = Long.MAX_VALUE;

  // Later objects may be small, so that limit lapses, though ever more rarely.
  private long collectionsByCount;
  private long nextLapse = 64;

  void add(long address, long length) {
    count++;
    if (length < LARGE || sharers.merge(List.of(address, length), 1, Integer::sum) == 1) {
      bytes += Math.min(length, HUGE);
    }
  }

  void remove(long address, long length) {
    count--;
    if (length < LARGE || removeSharer(List.of(address, length))) {
      bytes -= Math.min(length, HUGE);
    }
  }

  /** Returns whether to collect before one more is added. */
  boolean isHigh() {
    // A loop that closes what it makes does not even read the clock.
    boolean isGrowing = count > countAtLastCheck;
    countAtLastCheck = count;
    return bytesLimit.isExceededBy(bytes) || count >= countLimit || (isGrowing && isTooLarge());
  }

  /** Sets the limits after a collection that found so many forgotten tensors and objects. */
  void resetLimits(int forgotten) {
    if (sizeLimit.isExceededBy(size)) {
      long growth = size - sizeAfterCollection;
      boolean wereLarge = forgotten > 0 && growth / forgotten >= LARGE;
      keptSize = wereLarge ? size - growth / 2 : Long.MAX_VALUE;
      countHeadroom = forgotten;
    } else if (countLimit != Long.MAX_VALUE && ++collectionsByCount == nextLapse) {
      keptSize = Long.MAX_VALUE;
      nextLapse *= 16;
    }
    sample();
    sizeAfterCollection = size;
    sizeLimit.reset(size);
    bytesLimit.reset(bytes);
    countLimit = forgotten > 0 && size > keptSize ? count + countHeadroom : Long.MAX_VALUE;
  }

  /** Returns whether it was the last. */
  private boolean removeSharer(List<Long> extent) {
    return sharers.computeIfPresent(extent, (key, all) -> all == 1 ? null : all - 1) == null;
  }

  private boolean isTooLarge() {
    if (System.nanoTime() - sampledAt >= SAMPLE_INTERVAL_NANOS) {
      sample();
    }
    return sizeLimit.isExceededBy(size);
  }

  private void sample() {
    long whole = ProcessMemory.size();
    firstSize = firstSize == 0 ? whole : firstSize;
    size = whole - firstSize;
    sampledAt = System.nanoTime();
  }
}
