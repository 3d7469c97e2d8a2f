package dlpack;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * For generated wrappers: the arguments of a plain C function that an object goes on pointing to,
 * and the arguments that are such objects. Each is known by the index of its parameter. What is
 * held is released only after its holder. A null argument holds nothing, and is not held.
 */
public final class NativeHolds {
  private final NativeCall call;
  private TensorOwner[] arguments = new TensorOwner[2];

  NativeHolds(NativeCall call) {
    this.call = call;
  }

  /** Like {@link NativeCall#handle(String, NativeHandle)}. */
  public MemorySegment handle(int index, String name, NativeHandle handle) {
    if (handle != null) {
      put(index, handle.acquire(name));
    }
    return call.handle(handle);
  }

  /** Like {@link NativeCall#text}, in memory that can outlast the call. */
  public MemorySegment text(int index, String name, String text) {
    if (text == null) {
      return MemorySegment.NULL;
    }
    MemorySegment passing = call.text(name, text);
    MemorySegment lasting = TensorNative.allocate(passing.byteSize()).copyFrom(passing);
    put(index, ownerOf(lasting));
    return lasting;
  }

  /** Makes one argument hold another. */
  public void byArgument(int holder, int held) {
    if (get(holder) != null) {
      hold(get(holder), held);
    }
  }

  /** Makes an object in the result hold arguments, and returns it. */
  public NativeHandle byResult(NativeHandle holder, int... held) {
    if (holder != null) {
      hold(holder.owner(), held);
    }
    return holder;
  }

  /** Makes a tensor in the result hold arguments, and returns it. */
  public Tensor byResult(Tensor holder, int... held) {
    if (holder != null) {
      hold(holder.owner(), held);
    }
    return holder;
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
    MemorySegment struct = TensorNative.allocate(TensorStructs.lentSize(data.metadata()));
    put(index, ownerOf(struct));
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

  private static TensorOwner ownerOf(MemorySegment block) {
    return new TensorOwner(() -> TensorNative.free(block.address()));
  }

  private void hold(TensorOwner holder, int... held) {
    for (int index : held) {
      if (get(index) != null) {
        holder.hold(get(index));
      }
    }
  }

  /** The call takes over the caller's use of the owner. */
  private void put(int index, TensorOwner owner) {
    call.hold(owner);
    arguments = index < arguments.length ? arguments : Arrays.copyOf(arguments, index + 1);
    arguments[index] = owner;
  }

  private TensorOwner get(int index) {
    return index < arguments.length ? arguments[index] : null;
  }
}
