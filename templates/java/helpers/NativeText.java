package dlpack;

import java.lang.foreign.MemorySegment;

/** For generated wrappers: passes and takes text, as a {@code char*} in UTF-8. */
public final class NativeText {
  private NativeText() {}

  /** Returns a copy that is valid until the call is closed, or a null pointer for null. */
  public static MemorySegment lend(NativeCall call, String name, String text) {
    if (text == null) {
      return MemorySegment.NULL;
    }
    check(name, text);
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

  /** Copies text in a result. */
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

  /** C would cut text at a zero, and the JDK would write {@code ?} for half a surrogate pair. */
  private static void check(String name, String text) {
    long bytes = 0;
    for (int at = 0, point; at < text.length(); at += Character.charCount(point)) {
      point = text.codePointAt(at);
      if (point == 0) {
        throw TensorException.Kind.INVALID_VALUE.error(
            "argument `%s`: expected text without U+0000, got one at byte %d", name, bytes);
      }
      if (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE) {
        throw TensorException.Kind.INVALID_VALUE.error(
            "argument `%s`: expected Unicode, got the lone surrogate U+%X at index %d",
            name, point, at);
      }
      bytes += point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    }
  }
}
