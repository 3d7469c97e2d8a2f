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

  NativeHandle(long value, MemorySegment release) {
    this.value = MemorySegment.ofAddress(value);
    this.owner = new TensorOwner(() -> TensorNative.delete(release, value));
    this.cleanable = TensorCleanup.register(this, owner::release);
  }

  MemorySegment value() {
    return value;
  }

  TensorOwner owner() {
    return owner;
  }

  /** Holds the object, even if this is closed, until the caller releases the owner. */
  TensorOwner acquire(String name) {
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
