package dlpack;

import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;

/** For generated wrappers: passes and takes text, in UTF-8. */
public final class NativeText {
  private NativeText() {}

  /** Returns a pointer to the cell of a copy, which has its length, or a null pointer for null. */
  public static MemorySegment lendWithLength(NativeCall call, String name, String text) {
    return NativeWriter.lend(call, name, text, 2 * Long.BYTES, NativeWriter::text);
  }

  /** Returns a C string that is valid until the call is closed, or a null pointer for null. */
  public static MemorySegment lend(NativeCall call, String name, String text) {
    if (text == null) {
      return MemorySegment.NULL;
    }
    try {
      checkUnicode(text);
      checkNoZero(text);
    } catch (NativeRefusal refusal) {
      throw refusal.ofArgument(name);
    }
    return call.allocateFrom(text);
  }

  /** The same in memory that can outlast the call: see {@link NativeHolds}. */
  public static MemorySegment lendToHold(NativeCall call, int index, String name, String text) {
    if (text == null) {
      return MemorySegment.NULL;
    }
    MemorySegment temporary = lend(call, name, text);
    return call.holds().allocate(index, temporary.byteSize()).copyFrom(temporary);
  }

  /** Copies a C string in a result. */
  public static String copy(MemorySegment text) {
    NativeResult.checkNotNull(text);
    return TensorNative.MEMORY.getString(text.address());
  }

  /** The same, and then passes it to the function {@code release}. */
  public static String take(MemorySegment text, MemorySegment release) {
    NativeResult.checkNotNull(text);
    NativeResult.checkCanRelease(release);
    try {
      return copy(text);
    } finally {
      TensorNative.delete(release, text.address());
    }
  }

  /** The same for text that has its length just before it. */
  public static String takeWithLength(MemorySegment text, MemorySegment release) {
    NativeResult.checkCanRelease(release);
    try {
      return decode(text.address(), TensorNative.longAt(text.address() - Long.BYTES));
    } finally {
      TensorNative.delete(release, text.address());
    }
  }

  static String decode(long address, long length) {
    return new String(NativeResult.bytes(address, length), StandardCharsets.UTF_8);
  }

  /** The JDK would write {@code ?} for half a surrogate pair. */
  static void checkUnicode(String text) {
    for (int at = 0, point; at < text.length(); at += Character.charCount(point)) {
      point = text.codePointAt(at);
      if (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE) {
        throw new NativeRefusal(
            TensorException.Kind.INVALID_VALUE.error(
                "expected Unicode, got the lone surrogate U+%X at index %d", point, at));
      }
    }
  }

  /** C would cut text at a zero. */
  static void checkNoZero(String text) {
    int zero = text.indexOf(0);
    if (zero >= 0) {
      int bytes = text.substring(0, zero).getBytes(StandardCharsets.UTF_8).length;
      throw new NativeRefusal(
          TensorException.Kind.INVALID_VALUE.error(
              "expected text without U+0000, got one at byte %d", bytes));
    }
  }
}
