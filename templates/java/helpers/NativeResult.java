package dlpack;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * For generated wrappers: takes a result of several parts. If one is refused, the others are still
 * taken, so that they can be released.
 */
public final class NativeResult {
  private final List<Object> taken = new ArrayList<>();
  private Throwable firstFailure;

  NativeResult() {}

  /** Takes a part. If that fails, it returns null and leaves the error to {@link #check}. */
  public <T> T attempt(Supplier<T> take) {
    try {
      T part = take.get();
      taken.add(part);
      return part;
    } catch (RuntimeException | OutOfMemoryError failure) {
      if (firstFailure == null) {
        firstFailure = failure;
      }
      return null;
    }
  }

  /** If a part was refused, closes the others and throws. */
  public void check() throws Exception {
    if (firstFailure != null) {
      NativeRecords.close(taken);
      throw NativeCall.unchecked(firstFailure);
    }
  }

  /** Makes {@link #check} throw this, whatever was refused. */
  void failWith(Throwable failure) {
    firstFailure = failure;
  }

  /** Returns the error for a part that is refused. */
  static TensorException refusal(TensorException.Kind kind, String reason) {
    return kind.error("the result: %s", reason);
  }

  /** Copies bytes, unless no array can hold them. */
  static byte[] bytes(long address, long length) {
    if (length > TensorArrays.MAX_LENGTH) {
      throw refusal(
          TensorException.Kind.TOO_LARGE,
          "expected at most " + TensorArrays.MAX_LENGTH + " bytes, got " + length);
    }
    byte[] bytes = new byte[(int) length];
    MemorySegment.copy(TensorNative.MEMORY, ValueLayout.JAVA_BYTE, address, bytes, 0, bytes.length);
    return bytes;
  }

  static void checkNotNull(MemorySegment pointer) {
    if (pointer.address() == 0) {
      throw refusal(TensorException.Kind.MALFORMED, "expected a value, got null");
    }
  }

  /** Refuses a part if the library lacks the function that would release it. */
  static void checkCanRelease(MemorySegment release) {
    if (release.address() == 0) {
      throw refusal(TensorException.Kind.STALE, "its release function is not in the library");
    }
  }
}
