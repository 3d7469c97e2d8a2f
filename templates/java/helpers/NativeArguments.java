package dlpack;

import java.lang.foreign.MemorySegment;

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

  /** The same for a buffer of bytes, which may hold anything. */
  public static TensorLike bytes(Object source) {
    return source == null ? null : TensorView.ofBytes(source);
  }

  /** Returns a raw pointer, or a null pointer for null. */
  public static MemorySegment address(NativeCall call, String name, MemorySegment pointer) {
    try {
      return address(call, pointer);
    } catch (NativeRefusal refusal) {
      throw refusal.ofArgument(name);
    }
  }

  /** Returns the first element of a lent {@code DLTensor}. Only a null pointer gives null. */
  public static MemorySegment elements(String name, MemorySegment tensor) {
    long struct = tensor.address();
    if (struct == 0) {
      return MemorySegment.NULL;
    }
    long offset = TensorNative.longAt(struct + DLTensorLayout.BYTE_OFFSET_OFFSET);
    if (offset != 0) {
      throw TensorException.Kind.UNSUPPORTED.error(
          "argument `%s`: expected an address, got a handle with the byte offset %d", name, offset);
    }
    long data = TensorNative.longAt(struct + DLTensorLayout.DATA_OFFSET);
    // With no elements any address will do, and C functions often refuse null.
    return data == 0 ? tensor : TensorNative.guarding(tensor.scope(), data);
  }

  /** Returns the first item in the cell of a list. Only a null pointer gives null. */
  public static MemorySegment items(MemorySegment list) {
    long cell = list.address();
    return cell == 0 ? MemorySegment.NULL : MemorySegment.ofAddress(TensorNative.longAt(cell));
  }

  /** Refuses two tensors that may share memory, where a function writes to one. Null passes. */
  public static void disjoint(String firstName, TensorLike first, String name, TensorLike second) {
    if (first != null && second != null && TensorOverlap.between(first, second)) {
      throw TensorException.Kind.OVERLAP.error(
          "argument `%s`: may share memory with `%s`, and the function can change one of them",
          name, firstName);
    }
  }

  /** An automatic arena stays until the call is closed. */
  static MemorySegment address(NativeCall call, MemorySegment pointer) {
    if (pointer == null) {
      return MemorySegment.NULL;
    }
    if (!pointer.isNative()) {
      throw new NativeRefusal(
          TensorException.Kind.UNSUPPORTED.error(
              "expected a native segment, got one of the heap, which has no address"));
    }
    if (!pointer.scope().isAlive()) {
      throw new NativeRefusal(new IllegalStateException("the segment's arena is closed"));
    }
    call.hold(pointer);
    return pointer;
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
