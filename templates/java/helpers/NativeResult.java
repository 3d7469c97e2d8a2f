package dlpack;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * For generated wrappers: reads the parts of a function's result. A part that is refused is null
 * until the call is closed, so that the others get an owner too.
 */
public final class NativeResult {
  private final List<Runnable> closers = new ArrayList<>();
  private RuntimeException refusal;

  NativeResult() {}

  /** Takes over a {@code DLManagedTensorVersioned*} in the result. */
  public Tensor takeTensor(MemorySegment managed) {
    return own(managed, () -> Tensor.fromRaw(managed));
  }

  /** Copies a {@code char*} in the result. */
  public String copyText(MemorySegment text) {
    return read(text, () -> TensorNative.MEMORY.getString(text.address()));
  }

  /** The same, and then passes it to the function {@code release}. */
  public String takeText(MemorySegment text, MemorySegment release) {
    try {
      return copyText(text);
    } finally {
      if (text.address() != 0 && canRelease(release)) {
        TensorNative.delete(release, text.address());
      }
    }
  }

  /** Takes over a handle in the result, which the function {@code release} closes. */
  public NativeHandle takeHandle(MemorySegment handle, MemorySegment release) {
    NativeHandle taken = read(handle, () -> new NativeHandle(handle.address(), release));
    if (taken != null && canRelease(release)) {
      closers.add(taken::close);
    }
    return taken;
  }

  /** Returns the constant for a number in the result, which may have none. */
  public <E> E constant(int value, IntFunction<E> fromValue) {
    try {
      return fromValue.apply(value);
    } catch (IllegalArgumentException unknown) {
      return refuse(TensorException.Kind.INVALID_VALUE.error("%s", unknown.getMessage()));
    }
  }

  /** If a part was refused, closes the others. */
  void closeIfRefused() {
    if (refusal != null) {
      closers.forEach(Runnable::run);
    }
  }

  /** Throws if a part was refused. */
  void check() {
    if (refusal != null) {
      throw refusal;
    }
  }

  /** Reads a pointer in the result, or returns null if that fails. */
  <T> T read(MemorySegment pointer, Supplier<T> read) {
    if (pointer.address() == 0) {
      return refuse(TensorException.Kind.MALFORMED.error("expected a value, got null"));
    }
    try {
      return read.get();
    } catch (RuntimeException failure) {
      return refuse(failure);
    }
  }

  /** The same for a tensor, which is closed if any part of the result is refused. */
  Tensor own(MemorySegment pointer, Supplier<Tensor> read) {
    Tensor tensor = read(pointer, read);
    if (tensor != null) {
      closers.add(tensor::close);
    }
    return tensor;
  }

  private <T> T refuse(RuntimeException failure) {
    if (refusal == null) {
      refusal =
          failure instanceof TensorException it
              ? it.kind().error("the result: %s", it.getMessage())
              : failure;
    }
    return null;
  }

  private boolean canRelease(MemorySegment release) {
    if (release.address() == 0) {
      refuse(TensorException.Kind.STALE.error("its release function is not in the library"));
    }
    return release.address() != 0;
  }
}
