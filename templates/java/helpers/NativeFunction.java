package dlpack;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.Supplier;

/**
 * For generated wrappers: a function of a native library. It is a record because the JIT treats a
 * constant record's fields as constants, which a fast downcall needs.
 *
 * @param handle null if the function cannot be called
 * @param whyMissing makes the error for that case
 */
public record NativeFunction(MethodHandle handle, Supplier<Throwable> whyMissing) {
  /** Throws unless the function can be called. */
  public void check() throws Throwable {
    if (handle == null) {
      throw whyMissing.get();
    }
  }

  /**
   * Returns the error of a C function that has failed.
   *
   * @param symbol between backticks
   * @param returned its result, or null for a null pointer
   * @param message the function that gives the text, or null
   */
  public static TensorException failure(String symbol, Long returned, NativeFunction message)
      throws Throwable {
    long text = message == null ? 0 : message.describe(returned).address();
    String reason = text == 0 ? "" : TensorNative.MEMORY.getString(text);
    return reason.isEmpty()
        ? TensorException.Kind.FAILED.error("%s returned %d", symbol, returned)
        : TensorException.Kind.FAILED.error("%s", reason);
  }

  /** Calls this as a function that gives a failure's text, and may take the failed result. */
  private MemorySegment describe(Long returned) throws Throwable {
    check();
    if (handle.type().parameterCount() == 0) {
      return (MemorySegment) handle.invokeExact();
    }
    MethodType wide = MethodType.methodType(MemorySegment.class, long.class);
    return (MemorySegment) MethodHandles.explicitCastArguments(handle, wide).invoke(returned);
  }
}
