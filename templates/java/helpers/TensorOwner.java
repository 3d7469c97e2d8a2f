package dlpack;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Supplier;

/** Counts the users of some memory or of an object, and releases it after the last. */
final class TensorOwner {
  /** The source of memory that nothing but its release frees. */
  static final MemorySegment.Scope NO_ARENA = Arena.global().scope();

  private static final VarHandle USERS = findUsers();
  private static final int MAX_DEPTH = 32;
  private static final PerThread<Releases> RELEASES = new PerThread<>(Releases::new);

  /**
   * The releases of one thread. One may release another tensor, so a long chain would overflow the
   * stack. Past a fixed depth, a release waits until the one around it has returned.
   */
  private static final class Releases {
    private final Queue<TensorOwner> pending = new ArrayDeque<>();
    private int depth;

    void run(TensorOwner owner) {
      if (depth == MAX_DEPTH) {
        pending.add(owner);
        return;
      }
      depth++;
      for (TensorOwner next = owner; next != null; next = pending.poll()) {
        try {
          next.finish();
        } catch (Throwable failure) {
          logFailure(failure);
        }
      }
      depth--;
    }
  }

  /** Used only through {@link #USERS}. Making an {@code AtomicLong} would cost a fence. */
  private long users = 1;

  private final MemorySegment.Scope source;
  private final boolean mayCloseEarly;
  private Runnable release;

  /** What this one points into, or null. Each counts this one as a user. */
  private Set<TensorOwner> held;

  TensorOwner(Runnable release) {
    this(release, NO_ARENA, false);
  }

  TensorOwner(Runnable release, MemorySegment.Scope source, boolean mayCloseEarly) {
    this.release = release;
    this.source = source;
    this.mayCloseEarly = mayCloseEarly;
  }

  static void logFailure(Throwable failure) {
    System.getLogger(Tensor.class.getName())
        .log(System.Logger.Level.WARNING, "The release of a tensor failed", failure);
  }

  /** Makes the first tensor of this owner. If that fails, the memory is released at once. */
  Tensor firstTensor(Supplier<Tensor> make) {
    try {
      return make.get();
    } catch (RuntimeException | Error failure) {
      release();
      throw failure;
    }
  }

  /** Returns the scope of the memory's arena, which its user may close before the release. */
  MemorySegment.Scope source() {
    return source;
  }

  /** Returns whether nobody has promised to keep that arena open until the release. */
  boolean mayCloseEarly() {
    return mayCloseEarly;
  }

  /** Adds a user, unless the last one has gone. */
  boolean tryAcquire() {
    long seen;
    do {
      seen = (long) USERS.getVolatile(this);
    } while (seen != 0 && !USERS.compareAndSet(this, seen, seen + 1));
    return seen != 0;
  }

  /** Keeps another from being released before this one. The caller is a user of both. */
  synchronized void hold(TensorOwner other) {
    held = held == null ? HashSet.newHashSet(1) : held;
    if (other != this && held.add(other)) {
      USERS.getAndAdd(other, 1L);
    }
  }

  /** Returns what this one holds. The caller is a user. */
  synchronized List<TensorOwner> held() {
    return held == null ? List.of() : List.copyOf(held);
  }

  long users() {
    return (long) USERS.getVolatile(this);
  }

  /** Leaves the release to another. The caller is a user. */
  void cancelRelease() {
    release = null;
  }

  /** Removes a user. It never throws, because that would end the JVM under a native caller. */
  void release() {
    if ((long) USERS.getAndAdd(this, -1L) == 1 && (release != null || held != null)) {
      RELEASES.get().run(this);
    }
  }

  private static VarHandle findUsers() {
    try {
      return MethodHandles.lookup().findVarHandle(TensorOwner.class, "users", long.class);
    } catch (ReflectiveOperationException missing) {
      throw new AssertionError(missing);
    }
  }

  private void finish() {
    Runnable own = release;
    Set<TensorOwner> others = held;
    release = null;
    held = null;
    try {
      if (own != null) {
        own.run();
      }
    } finally {
      if (others != null) {
        others.forEach(TensorOwner::release);
      }
    }
  }
}
