package dlpack;

import java.lang.ref.Cleaner;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The release of an open tensor, object or loan. It runs when that is closed or has been collected.
 * When too much memory is open, registering another asks for a collection.
 *
 * <p>A {@link Cleaner} would keep a second list under a second lock, which adds a fifth to a call
 * that returns a tensor.
 */
final class TensorCleanup extends PhantomReference<Object> implements Cleaner.Cleanable {
  /** A release may need a lock that the collecting thread has, so the wait for it is limited. */
  private static final long MAX_WAIT_NANOS = 1_000_000_000;

  private static final long POLL_NANOS = 100_000;

  private static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();

  private static final Lock COLLECTING = new ReentrantLock();

  /** Its monitor also guards the three fields below, and each cleanup's links and state. */
  private static final MemoryPressure PRESSURE = new MemoryPressure();

  private static TensorCleanup newest;
  private static int forgotten;
  private static boolean hasThread;

  private final Runnable release;
  private final long address;
  private final long bytes;
  private TensorCleanup older;
  private TensorCleanup newer;
  private boolean hasBegun;
  private boolean hasRun;

  private TensorCleanup(Object user, Runnable release, long address, long bytes) {
    super(user, COLLECTED);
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
      if (!hasThread) {
        startThread();
      }
      isHigh = PRESSURE.isHigh();
      PRESSURE.add(address, bytes);
      cleanup.link();
    }
    if (isHigh) {
      collect();
    }
    Reference.reachabilityFence(user);
    return cleanup;
  }

  @Override
  public void clean() {
    synchronized (PRESSURE) {
      if (hasBegun) {
        return;
      }
      hasBegun = true;
      unlink();
    }
    release.run();
  }

  /** Like {@link #clean}, but it stays in the list until the end, for a collection to wait for. */
  private void cleanForgotten() {
    synchronized (PRESSURE) {
      if (hasBegun) {
        return;
      }
      hasBegun = true;
    }
    try {
      release.run();
    } catch (Throwable failure) {
      TensorOwner.logFailure(failure);
    } finally {
      synchronized (PRESSURE) {
        forgotten++;
        unlink();
      }
    }
  }

  private static void startThread() {
    Thread thread =
        Thread.ofPlatform()
            .name("tensor cleanup")
            .daemon()
            .priority(Thread.MAX_PRIORITY - 2)
            .inheritInheritableThreadLocals(false)
            .unstarted(TensorCleanup::serve);
    thread.setContextClassLoader(ClassLoader.getSystemClassLoader());
    thread.start();
    hasThread = true;
  }

  /** The thread keeps this class loaded, so it ends at a collection that finds nothing open. */
  private static void serve() {
    Reference<Object> nextCollection = new PhantomReference<>(new Object(), COLLECTED);
    while (true) {
      if (takeCollected() instanceof TensorCleanup cleanup) {
        cleanup.cleanForgotten();
      } else {
        Reference.reachabilityFence(nextCollection);
        nextCollection = new PhantomReference<>(new Object(), COLLECTED);
      }
      synchronized (PRESSURE) {
        if (newest == null) {
          hasThread = false;
          return;
        }
      }
    }
  }

  private static Reference<?> takeCollected() {
    while (true) {
      try {
        return COLLECTED.remove();
      } catch (InterruptedException ignored) {
        // Only this thread releases what is forgotten, so it goes on.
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

  /** Waits for the cleanup thread, unless one release keeps it for too long. */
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
    PRESSURE.remove(address, bytes);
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
