package dlpack;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * For generated wrappers: the arguments that an object or a tensor goes on pointing to after the
 * call. Each is known by the index of its parameter, and is released only after its holder. A null
 * argument holds nothing, and is not held.
 */
public final class NativeHolds {
  private final NativeCall call;
  private TensorOwner[] arguments = new TensorOwner[2];

  NativeHolds(NativeCall call) {
    this.call = call;
  }

  /** Makes an object hold an argument. */
  public void keep(int index, NativeHandle holder) {
    if (holder != null && get(index) != null) {
      holder.owner().hold(get(index));
    }
  }

  /** Makes a tensor in the result hold an argument. */
  public void keep(int index, Tensor holder) {
    if (holder != null && get(index) != null) {
      holder.owner().hold(get(index));
    }
  }

  /** Adds an argument whose owner the caller has acquired. Closing the call releases that. */
  void add(int index, TensorOwner owner) {
    call.hold(owner);
    arguments = index < arguments.length ? arguments : Arrays.copyOf(arguments, index + 1);
    arguments[index] = owner;
  }

  /** Returns memory for an argument, which lasts as long as the call or any holder. */
  MemorySegment allocate(int index, long size) {
    MemorySegment block = TensorNative.allocate(size);
    add(index, new TensorOwner(() -> TensorNative.free(block.address())));
    return block;
  }

  /**
   * Lends a tensor in a struct that can outlast the call. Memory that could move or be freed
   * meanwhile is copied, or refused if it is written, because the writes would go to the copy.
   */
  MemorySegment tensor(int index, TensorLike tensor, boolean isWritten, TensorExchange.Form form) {
    if (tensor instanceof TensorView view) {
      try (Tensor made = view.isShareable() ? view.share() : copyOf(view, isWritten)) {
        return tensor(index, made, isWritten, form);
      }
    }
    Tensor owned = (Tensor) tensor;
    if (owned.needsCopyToKeep()) {
      try (Tensor copy = copyOf(owned, isWritten)) {
        return tensor(index, copy, isWritten, form);
      }
    }
    TensorData data = owned.description();
    MemorySegment.Scope scope = call.holdMemory(owned);
    MemorySegment struct = allocate(index, TensorStructs.lentSize(data.metadata()));
    get(index).hold(owned.owner());
    TensorStructs.in(struct).writeLent(0, data);
    return TensorNative.guarding(scope, TensorStructs.lentAs(form, struct.address()));
  }

  private static Tensor copyOf(TensorLike tensor, boolean isWritten) {
    if (isWritten) {
      throw TensorException.Kind.UNSUPPORTED.error(
          "the library keeps %s and writes to it, but its memory may move or be freed:"
              + " pass a direct buffer, or a tensor from Tensor.copyOf",
          tensor.metadata());
    }
    return switch (tensor) {
      case Tensor owned -> owned.copyToKeep();
      case TensorView view -> Tensor.copyOf(view);
    };
  }

  private TensorOwner get(int index) {
    return index < arguments.length ? arguments[index] : null;
  }
}
