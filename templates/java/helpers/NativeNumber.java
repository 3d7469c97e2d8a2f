package dlpack;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** For generated wrappers: passes numbers. */
public final class NativeNumber {
  private NativeNumber() {}

  /** Returns a number for an unsigned type, unless it is negative or above {@code max}. */
  public static long unsigned(String name, long value, long max) {
    if (value < 0 || value > max) {
      throw NativeArguments.named(name, outOfRange(value, max));
    }
    return value;
  }

  static TensorException outOfRange(long value, long max) {
    return TensorException.Kind.INVALID_VALUE.error("expected 0 to %d, got %d", max, value);
  }

  /** Returns a pointer to a copy of a boxed primitive, or a null pointer for null. */
  public static MemorySegment pointer(NativeCall call, Object value) {
    return switch (value) {
      case null -> MemorySegment.NULL;
      case Boolean it -> call.allocateFrom(ValueLayout.JAVA_BYTE, (byte) (it ? 1 : 0));
      case Byte it -> call.allocateFrom(ValueLayout.JAVA_BYTE, it);
      case Short it -> call.allocateFrom(ValueLayout.JAVA_SHORT, it);
      case Character it -> call.allocateFrom(ValueLayout.JAVA_CHAR, it);
      case Integer it -> call.allocateFrom(ValueLayout.JAVA_INT, it);
      case Long it -> call.allocateFrom(ValueLayout.JAVA_LONG, it);
      case Float it -> call.allocateFrom(ValueLayout.JAVA_FLOAT, it);
      default -> call.allocateFrom(ValueLayout.JAVA_DOUBLE, (Double) value);
    };
  }

  /** Stores a boxed primitive at an address. */
  static void store(long at, Object value) {
    MemorySegment memory = TensorNative.MEMORY;
    switch (value) {
      case Boolean it -> memory.set(ValueLayout.JAVA_BOOLEAN, at, it);
      case Byte it -> memory.set(ValueLayout.JAVA_BYTE, at, it);
      case Short it -> memory.set(ValueLayout.JAVA_SHORT, at, it);
      case Character it -> memory.set(ValueLayout.JAVA_CHAR, at, it);
      case Integer it -> memory.set(ValueLayout.JAVA_INT, at, it);
      case Long it -> memory.set(ValueLayout.JAVA_LONG, at, it);
      case Float it -> memory.set(ValueLayout.JAVA_FLOAT, at, it);
      default -> memory.set(ValueLayout.JAVA_DOUBLE, at, (Double) value);
    }
  }
}
