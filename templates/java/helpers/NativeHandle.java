package dlpack;

import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;

/**
 * For generated wrappers: an object in a native library. It is released once, when this is closed
 * or collected and no call or other object holds it.
 */
public final class NativeHandle implements AutoCloseable {
  private final MemorySegment value;
  private final TensorOwner owner;
  private final Cleaner.Cleanable cleanable;
  private volatile boolean closed;

  private NativeHandle(long value, MemorySegment release) {
    this.value = MemorySegment.ofAddress(value);
    this.owner = new TensorOwner(() -> TensorNative.delete(release, value));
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
    if (handle != null) {
      call.hold(handle.acquire(name));
    }
    return lend(call, handle);
  }

  /** The same for an object that another goes on holding: see {@link NativeHolds}. */
  public static MemorySegment lendToHold(
      NativeCall call, int index, String name, NativeHandle handle) {
    if (handle != null) {
      call.holds().add(index, handle.acquire(name));
    }
    return lend(call, handle);
  }

  /** Takes over a handle in a result, which the function {@code release} closes. */
  public static NativeHandle take(MemorySegment handle, MemorySegment release) {
    NativeResult.checkNotNull(handle);
    NativeResult.checkCanRelease(release);
    return new NativeHandle(handle.address(), release);
  }

  TensorOwner owner() {
    return owner;
  }

  /** Holds the object, even if this is closed, until the caller releases the owner. */
  private TensorOwner acquire(String name) {
    boolean isHeld = !closed && owner.tryAcquire();
    Reference.reachabilityFence(this);
    if (!isHeld) {
      throw new IllegalStateException("argument `" + name + "`: the object is closed");
    }
    return owner;
  }

  /** Releases the object. Later calls do nothing. */
  @Override
  public void close() {
    closed = true;
    cleanable.clean();
  }
}
