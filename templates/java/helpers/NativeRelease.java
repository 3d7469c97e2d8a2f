package dlpack;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** For generated wrappers: how a plain C library's handle is released. */
public final class NativeRelease {
  /** For a handle that needs no release. */
  public static final NativeRelease NOTHING = new NativeRelease(null, null);

  private final MemorySegment function;

  /** The handle's type if the function takes its address, and otherwise null. */
  private final ValueLayout pointee;

  private NativeRelease(MemorySegment function, ValueLayout pointee) {
    this.function = function;
    this.pointee = pointee;
  }

  /** By a function that takes the handle. */
  public static NativeRelease byValue(MemorySegment function) {
    return new NativeRelease(function, null);
  }

  /** By a function that takes the address of a handle of that type. */
  public static NativeRelease byAddress(MemorySegment function, ValueLayout type) {
    return new NativeRelease(function, type);
  }

  /** Returns what releases one handle, or null. It fails if the library lacks the function. */
  Runnable of(long handle) {
    if (function == null) {
      return null;
    }
    NativeResult.checkCanRelease(function);
    return pointee == null ? () -> TensorNative.delete(function, handle) : () -> passCopy(handle);
  }

  private void passCopy(long handle) {
    MemorySegment copy = TensorNative.allocate(Long.BYTES);
    switch ((int) pointee.byteSize()) {
      case Byte.BYTES -> copy.set(ValueLayout.JAVA_BYTE, 0, (byte) handle);
      case Short.BYTES -> copy.set(ValueLayout.JAVA_SHORT, 0, (short) handle);
      case Integer.BYTES -> copy.set(ValueLayout.JAVA_INT, 0, (int) handle);
      default -> copy.set(ValueLayout.JAVA_LONG, 0, handle);
    }
    TensorNative.delete(function, copy.address());
    TensorNative.free(copy.address());
  }
}
