package dlpack;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * For generated wrappers: the arguments that outlast the call, because an object or a tensor goes
 * on pointing to them or because the function takes them over. Each is known by the index of its
 * parameter, and is released only after its holder. A null argument holds nothing, and is not held.
 */
public final class NativeHolds {
  /** It stands for a library that lends an object without saying for how long. */
  private static final TensorOwner FOREVER = new TensorOwner(null);

  /** All that is in one argument. */
  private static final class Argument {
    final List<NativeHandle> objects = new ArrayList<>();
    final List<NativeHandle.Claim> claims = new ArrayList<>();
    final List<Long> blocks = new ArrayList<>();

    /** It frees the blocks and holds the tensors. It is null until there are any. */
    TensorOwner memory;

    void passTo(TensorOwner holder) {
      objects.forEach(object -> object.keepers().forEach(holder::hold));
      claims.forEach(claim -> claim.held().forEach(holder::hold));
      if (memory != null) {
        holder.hold(memory);
      }
    }
  }

  private final NativeCall call;
  private final Map<Integer, Argument> arguments = new HashMap<>();

  /** The objects in each output that is a struct or a list. */
  private final Map<Integer, List<NativeHandle>> results = new HashMap<>();

  NativeHolds(NativeCall call) {
    this.call = call;
  }

  /** Makes an object hold an argument. */
  public void keep(int index, NativeHandle holder) {
    if (holder != null) {
      get(index).passTo(holder.owner());
    }
  }

  /** Makes a tensor in the result hold an argument. */
  public void keep(int index, Tensor holder) {
    if (holder != null) {
      get(index).passTo(holder.owner());
    }
  }

  /** Makes each object in an output's struct or list hold an argument. */
  public void keepInEach(int index, int output) {
    results.getOrDefault(output, List.of()).forEach(holder -> keep(index, holder));
  }

  /**
   * Holds an argument for as long as the library has an object. A borrowed one outlives its handle,
   * so the objects that it came from become the holders.
   */
  public void keepInLibrary(int index, NativeHandle holder) {
    if (holder != null) {
      List<TensorOwner> keepers = holder.keepers();
      (keepers.isEmpty() ? List.of(FOREVER) : keepers).forEach(get(index)::passTo);
    }
  }

  /** Leaves the objects in an argument to the library, provided that the function runs. */
  public void give(int index) {
    get(index).claims.forEach(claim -> claim.isGiven = true);
  }

  /** Adds an object that the call is using. */
  void add(int index, NativeHandle object) {
    get(index).objects.add(object);
  }

  void add(int index, NativeHandle.Claim claim) {
    get(index).claims.add(claim);
  }

  void addResult(int output, NativeHandle object) {
    results.computeIfAbsent(output, key -> new ArrayList<>()).add(object);
  }

  /** Returns memory for an argument, which lasts as long as the call or any holder. */
  MemorySegment allocate(int index, long size) {
    Argument argument = get(index);
    List<Long> blocks = argument.blocks;
    if (argument.memory == null) {
      argument.memory = new TensorOwner(() -> blocks.forEach(TensorNative::free));
      call.hold(argument.memory);
    }
    // For no bytes, malloc may return null.
    MemorySegment block = TensorNative.allocate(Math.max(size, 1));
    blocks.add(block.address());
    return block.asSlice(0, size);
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
    get(index).memory.hold(owned.owner());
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

  private Argument get(int index) {
    return arguments.computeIfAbsent(index, key -> new Argument());
  }
}
