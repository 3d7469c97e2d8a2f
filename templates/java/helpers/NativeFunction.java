package dlpack;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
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
    MemorySegment text = message == null ? MemorySegment.NULL : message.describe(returned);
    return failureWithText(symbol, returned, text);
  }

  /** The same, from a C string that may be null. */
  public static TensorException failureWithText(String symbol, Long returned, MemorySegment text) {
    String reason = text.address() == 0 ? "" : TensorNative.MEMORY.getString(text.address());
    return reason.isEmpty()
        ? TensorException.Kind.FAILED.error("%s returned %d", symbol, returned)
        : TensorException.Kind.FAILED.error("%s", reason);
  }

  /** Calls this as a function that gives the text of an object's failure. */
  public MemorySegment textOf(Object object) throws Throwable {
    check();
    return (MemorySegment) handle.invoke(object);
  }

  /** Calls this as a function that stores pointers, of which the first is a failure's text. */
  public MemorySegment storedText(NativeCall call) throws Throwable {
    check();
    Object[] pointers = new Object[handle.type().parameterCount()];
    MemorySegment stored = call.allocateZeroed((long) pointers.length * Long.BYTES);
    Arrays.setAll(pointers, at -> stored.asSlice((long) at * Long.BYTES));
    handle.invokeWithArguments(pointers);
    return stored.get(ValueLayout.ADDRESS, 0);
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
