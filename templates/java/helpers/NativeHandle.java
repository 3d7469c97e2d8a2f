package dlpack;

import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.List;

/**
 * For generated wrappers: an object in a native library. It is released once, when this is closed
 * or collected and no call or other object holds it. A handle that is an integer is the address of
 * each segment here.
 */
public final class NativeHandle implements AutoCloseable {
  /** The only users of an object that can be given away: this, and the call that takes it. */
  private static final int SOLE_USERS = 2;

  private static final String IN_USE = "one that a call or another object uses";

  private final MemorySegment value;
  private final TensorOwner owner;
  private final boolean isBorrowed;
  private final Cleaner.Cleanable cleanable;
  private volatile boolean closed;
  private volatile boolean isClaimed;

  /** A call's right to take the object over, which keeps every other call from using it. */
  final class Claim {
    boolean isGiven;

    /** Returns what the object keeps from being released. */
    List<TensorOwner> held() {
      return owner.held();
    }

    /** If the function has not run, or has left the object, that stays as it was. */
    void end(boolean hasRun) {
      boolean isTaken = hasRun && isGiven;
      if (isTaken) {
        owner.cancelRelease();
        close();
      }
      owner.release();
      isClaimed = isTaken;
    }
  }

  private NativeHandle(long value, Runnable release, boolean isBorrowed) {
    this.value = MemorySegment.ofAddress(value);
    this.owner = new TensorOwner(release);
    this.isBorrowed = isBorrowed;
    this.cleanable = TensorCleanup.register(this, owner::release);
  }

  /**
   * Returns the handle for a library that refuses closed objects itself, or a null pointer for null.
   * The collector leaves the object open until the call is closed.
   */
  public static MemorySegment lend(NativeCall call, NativeHandle handle) {
    call.hold(handle);
    return handle == null ? MemorySegment.NULL : handle.value;
  }

  /** The same, but it refuses a closed object, and delays a release until the call is closed. */
  public static MemorySegment lendOpen(NativeCall call, String name, NativeHandle handle) {
    try {
      return handle == null ? MemorySegment.NULL : handle.use(call);
    } catch (NativeRefusal refusal) {
      throw refusal.ofArgument(name);
    }
  }

  /** The same for an object that another goes on holding: see {@link NativeHolds}. */
  public static MemorySegment lendToHold(
      NativeCall call, int index, String name, NativeHandle handle) {
    MemorySegment lent = lendOpen(call, name, handle);
    if (handle != null) {
      call.holds().add(index, handle);
    }
    return lent;
  }

  /**
   * The same for an object that the function may take over, with {@link NativeHolds#give}. It
   * refuses one that is borrowed, or that anything else uses.
   */
  public static MemorySegment lendToGive(
      NativeCall call, int index, String name, NativeHandle handle) {
    try {
      return handle == null ? MemorySegment.NULL : handle.claim(call, index);
    } catch (NativeRefusal refusal) {
      throw refusal.ofArgument(name);
    }
  }

  /** Returns a field of the struct that a lent handle points to. */
  public static MemorySegment field(MemorySegment handle, long offset, long size) {
    return TensorNative.at(handle.address() + offset, size);
  }

  /** Takes over a handle in a result, which the function {@code release} closes. */
  public static NativeHandle take(MemorySegment handle, MemorySegment release) {
    long address = addressOf(handle);
    NativeResult.checkCanRelease(release);
    return new NativeHandle(address, () -> TensorNative.delete(release, address), false);
  }

  /** The same for any handle of a plain C library. */
  public static NativeHandle take(long handle, NativeRelease release) {
    return new NativeHandle(handle, release.of(handle), false);
  }

  /** Wraps a handle that stays the library's. */
  public static NativeHandle borrow(long handle) {
    return new NativeHandle(handle, null, true);
  }

  /** Returns the address of a pointer in a result, unless it is null. */
  public static long addressOf(MemorySegment handle) {
    NativeResult.checkNotNull(handle);
    return handle.address();
  }

  TensorOwner owner() {
    return owner;
  }

  /** Returns the owners whose release ends the library's object. A borrowed one may have none. */
  List<TensorOwner> keepers() {
    return isBorrowed ? owner.held() : List.of(owner);
  }

  /** Holds the object, even if this is closed, until the call is. */
  MemorySegment use(NativeCall call) {
    acquire();
    call.hold(owner);
    // A use is counted before it looks for a claim, and a claim is made before it counts the uses.
    // So of two that race, at least one sees the other.
    if (isClaimed) {
      throw closed ? closedRefusal() : stateRefusal("a call is taking the object over");
    }
    return lend(call, this);
  }

  synchronized MemorySegment claim(NativeCall call, int index) {
    if (closed) {
      throw closedRefusal();
    }
    if (isBorrowed) {
      throw cannotGive("a borrowed one");
    }
    // A claim that is bound to fail would disturb the other users meanwhile.
    if (isClaimed || owner.users() >= SOLE_USERS) {
      throw cannotGive(IN_USE);
    }
    acquire();
    Claim claim = new Claim();
    call.hold(claim);
    isClaimed = true;
    boolean isShared = owner.users() != SOLE_USERS;
    // After a close, the count would lack this handle's own use.
    if (closed) {
      throw closedRefusal();
    }
    if (isShared) {
      throw cannotGive(IN_USE);
    }
    call.holds().add(index, claim);
    return value;
  }

  private void acquire() {
    boolean isHeld = !closed && owner.tryAcquire();
    Reference.reachabilityFence(this);
    if (!isHeld) {
      throw closedRefusal();
    }
  }

  private static NativeRefusal closedRefusal() {
    return stateRefusal("the object is closed");
  }

  private static NativeRefusal stateRefusal(String reason) {
    return new NativeRefusal(new IllegalStateException(reason));
  }

  private static NativeRefusal cannotGive(String found) {
    return new NativeRefusal(
        TensorException.Kind.INVALID_VALUE.error("expected an object to give away, got %s", found));
  }

  /** Releases the object. Later calls do nothing. */
  @Override
  public void close() {
    closed = true;
    cleanable.clean();
  }
}
