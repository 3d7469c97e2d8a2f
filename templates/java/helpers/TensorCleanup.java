package dlpack;

import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The release of an open tensor, object or loan. It runs when that is closed or has been collected.
 * When too much memory is open, registering another asks for a collection.
 */
final class TensorCleanup extends WeakReference<Object> implements Runnable {
  /** A release may need a lock that the collecting thread has, so the wait for it is limited. */
  private static final long MAX_WAIT_NANOS = 1_000_000_000;

  private static final long POLL_NANOS = 100_000;

  /** Its thread does not keep this class loaded, and ends when the class is unloaded. */
  private static final Cleaner CLEANER = Cleaner.create();

  private static final Lock COLLECTING = new ReentrantLock();

  /** Its monitor also guards the two fields below, and the links of the list. */
  private static final MemoryPressure PRESSURE = new MemoryPressure();

  private static TensorCleanup newest;
  private static int forgotten;

  private final Runnable release;
  private final long address;
  private final long bytes;
  private TensorCleanup older;
  private TensorCleanup newer;
  private boolean hasRun;

  private TensorCleanup(Object user, Runnable release, long address, long bytes) {
    super(user);
    this.release = release;
    this.address = address;
    this.bytes = bytes;
  }

  /** Arranges for a release of unknown size. It runs once: by {@code clean}, or after its user. */
  static Cleaner.Cleanable register(Object user, Runnable release) {
    return register(user, release, 0, 0);
  }

  /** The same for a release that frees so many bytes at an address. */
  static Cleaner.Cleanable register(Object user, Runnable release, long address, long bytes) {
    TensorCleanup cleanup = new TensorCleanup(user, release, address, bytes);
    boolean isHigh;
    synchronized (PRESSURE) {
      isHigh = PRESSURE.isHigh();
      PRESSURE.add(address, bytes);
      cleanup.link();
    }
    if (isHigh) {
      collect();
    }
    return CLEANER.register(user, cleanup);
  }

  @Override
  public void run() {
    try {
      release.run();
    } finally {
      synchronized (PRESSURE) {
        PRESSURE.remove(address, bytes);
        forgotten += refersTo(null) ? 1 : 0;
        unlink();
      }
    }
  }

  /** Collects. If another thread is doing so, waits for it, so as not to outrun it. */
  private static void collect() {
    if (!COLLECTING.tryLock()) {
      COLLECTING.lock();
      COLLECTING.unlock();
      return;
    }
    try {
      synchronized (PRESSURE) {
        forgotten = 0;
      }
      System.gc();
      await(collected());
      TensorNative.trimFreeMemory();
      synchronized (PRESSURE) {
        PRESSURE.resetLimits(forgotten);
      }
    } finally {
      COLLECTING.unlock();
    }
  }

  private static List<TensorCleanup> collected() {
    List<TensorCleanup> collected = new ArrayList<>();
    synchronized (PRESSURE) {
      for (TensorCleanup open = newest; open != null; open = open.older) {
        if (open.refersTo(null)) {
          collected.add(open);
        }
      }
    }
    return collected;
  }

  /** Waits for the cleaner's thread, unless one release keeps it for too long. */
  private static void await(List<TensorCleanup> cleanups) {
    for (TensorCleanup cleanup : cleanups) {
      long start = System.nanoTime();
      while (!cleanup.hasRun()) {
        if (System.nanoTime() - start > MAX_WAIT_NANOS) {
          return;
        }
        LockSupport.parkNanos(POLL_NANOS);
      }
    }
  }

  private boolean hasRun() {
    synchronized (PRESSURE) {
      return hasRun;
    }
  }

  private void link() {
    older = newest;
    if (older != null) {
      older.newer = this;
    }
    newest = this;
  }

  private void unlink() {
    if (older != null) {
      older.newer = newer;
    }
    if (newer != null) {
      newer.older = older;
    } else {
      newest = older;
    }
    older = null;
    newer = null;
    hasRun = true;
  }
}
