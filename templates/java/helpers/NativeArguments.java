package dlpack;

/** For generated wrappers: the checks of arguments that the library does not make. */
public final class NativeArguments {
  private NativeArguments() {}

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
}
