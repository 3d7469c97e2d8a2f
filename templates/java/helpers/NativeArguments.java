package dlpack;

/** For generated wrappers: the checks of arguments that the library does not make. */
public final class NativeArguments {
  private NativeArguments() {}

  /** Returns a number for an unsigned type, unless it is negative or above {@code max}. */
  public static long unsigned(String name, long value, long max) {
    if (value < 0 || value > max) {
      throw TensorException.Kind.INVALID_VALUE.error(
          "argument `%s`: expected 0 to %d, got %d", name, max, value);
    }
    return value;
  }

  /** Returns a constant of an enum, unless it is null. */
  public static <E extends Enum<E>> E constant(String name, E value) {
    if (value == null) {
      throw TensorException.Kind.MALFORMED.error(
          "argument `%s`: expected a constant of an enum, got null", name);
    }
    return value;
  }

  /** Returns text or an object, unless it is null. */
  public static <T> T required(String name, T value) {
    if (value == null) {
      throw TensorException.Kind.MALFORMED.error("argument `%s`: expected a value, got null", name);
    }
    return value;
  }

  /**
   * Views a segment, a buffer, or an array whose elements have the dtype's width, as {@link
   * TensorView} does. Null stays null.
   */
  public static TensorLike view(String name, Object source, DLDataType dtype, long... shape) {
    try {
      return source == null ? null : TensorView.from(source, dtype, shape);
    } catch (TensorException refusal) {
      throw named(name, refusal);
    }
  }

  /** Refuses two tensors that may share memory, where a function writes to one. Null passes. */
  public static void disjoint(String firstName, TensorLike first, String name, TensorLike second) {
    if (first != null && second != null && TensorOverlap.between(first, second)) {
      throw TensorException.Kind.OVERLAP.error(
          "argument `%s`: may share memory with `%s`, and the function can change one of them",
          name, firstName);
    }
  }

  static TensorException named(String name, TensorException refusal) {
    return refusal.kind().error("argument `%s`: %s", name, refusal.getMessage());
  }

  static boolean isReadOnly(TensorLike tensor) {
    return tensor instanceof Tensor owned ? owned.isReadOnly() : ((TensorView) tensor).isReadOnly();
  }

  static void checkNotPadded(TensorMetadata metadata) {
    if (metadata.isPadded()) {
      throw TensorException.Kind.UNSUPPORTED.error(
          "%s is padded, which a struct without flags cannot say", metadata);
    }
  }

  /** Describes a tensor's native memory, or returns null if it is on the heap. */
  static TensorData nativeData(TensorLike tensor) {
    return switch (tensor) {
      case Tensor owned -> owned.description();
      case TensorView view -> view.isNative() ? view.data() : null;
    };
  }

  /** Heap memory passes, because its copy is aligned. */
  static void checkAligned(TensorLike tensor, int alignment) {
    TensorData data = nativeData(tensor);
    if (data != null && data.isCpuReadable()) {
      data.checkAligned(alignment);
    }
  }

  /** C would cut text at a zero, and the JDK would write {@code ?} for half a surrogate pair. */
  static void checkText(String name, String text) {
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
