package dlpack;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;

/**
 * For generated wrappers: a tensor parameter or result, with the checks that the library leaves to
 * its caller.
 */
public final class NativeTensor {
  /** With none of these, it is a {@code DLTensor} that is only read and has any strides. */
  public enum Trait {
    /** It is a {@code DLManagedTensor}. */
    LEGACY,
    /** It is a {@code DLManagedTensorVersioned}. */
    VERSIONED,
    /** The side that receives it may write to it. */
    WRITABLE,
    /** Its elements lie side by side in C order. */
    CONTIGUOUS,
    /** It may be absent. */
    OPTIONAL
  }

  /** A {@code DLManagedTensorVersioned} in a result that the library has checked. */
  public static final NativeTensor ANY =
      new NativeTensor(null, "a tensor", null, null, null, 1, Trait.VERSIONED, Trait.WRITABLE);

  private final String name;
  private final String expected;
  private final DLDataType dtype;
  private final long[] shape;
  private final DLDevice device;
  private final int alignment;
  private final Set<Trait> traits = EnumSet.noneOf(Trait.class);
  private final TensorExchange.Form form;

  /**
   * Describes a parameter or a result.
   *
   * @param name what messages call the argument, or null for a result or a cell
   * @param expected the other parameters in words
   * @param dtype a name, or null for any
   * @param shape with -1 for any extent, or null for any shape
   * @param device the name of a type of device, or null for any
   * @param alignment what the address of an argument's first element is a multiple of
   */
  public NativeTensor(
      String name,
      String expected,
      String dtype,
      long[] shape,
      String device,
      int alignment,
      Trait... traits) {
    this.name = name;
    this.expected = expected;
    this.dtype = dtype == null ? null : DLDataType.parse(dtype);
    this.shape = shape;
    this.device = device == null ? null : DLDevice.parse(device);
    this.alignment = alignment;
    this.traits.addAll(Arrays.asList(traits));
    this.form =
        has(Trait.LEGACY)
            ? TensorExchange.LEGACY
            : has(Trait.VERSIONED) ? TensorExchange.VERSIONED : TensorExchange.BORROWED;
  }

  /** Checks a tensor, and returns a pointer that is valid until the call is closed. */
  public MemorySegment lend(NativeCall call, TensorLike tensor) {
    checkArgument(tensor, true);
    return call.lend(tensor, has(Trait.WRITABLE), form);
  }

  /** The same for a parameter that something goes on holding: see {@link NativeHolds}. */
  public MemorySegment lendToHold(NativeCall call, int index, TensorLike tensor) {
    checkArgument(tensor, true);
    try {
      return tensor == null
          ? MemorySegment.NULL
          : call.holds().tensor(index, tensor, has(Trait.WRITABLE), form);
    } catch (TensorException refusal) {
      throw NativeArguments.named(name, refusal);
    }
  }

  /** Checks a tensor, and then does as {@link NativeCall#export}. */
  public MemorySegment export(NativeCall call, TensorLike tensor) {
    checkArgument(tensor, false);
    return call.export(name, tensor, form);
  }

  /** Takes over a result, and checks it. If it is refused, it is released. */
  public Tensor take(MemorySegment result) {
    NativeResult.checkNotNull(result);
    Tensor tensor = null;
    try {
      tensor =
          form == TensorExchange.LEGACY
              ? Tensor.fromLegacyRaw(result, has(Trait.WRITABLE))
              : TensorExchange.fromRaw(result, has(Trait.WRITABLE));
      check(tensor.metadata());
      return tensor;
    } catch (TensorException refusal) {
      if (tensor != null) {
        tensor.close();
      }
      throw NativeResult.refusal(refusal.kind(), refusal.getMessage());
    }
  }

  /** Checks a result that the library keeps, and copies it. */
  public Tensor copy(MemorySegment result) {
    NativeResult.checkNotNull(result);
    try {
      return checkedCopy(result);
    } catch (TensorException refusal) {
      throw NativeResult.refusal(refusal.kind(), refusal.getMessage());
    }
  }

  /**
   * Returns a zeroed struct for the library to fill in.
   *
   * @param index what {@link NativeHolds} knows it by, which no argument has
   */
  public MemorySegment reserve(NativeCall call, int index) {
    return call.holds().allocate(index, form.layout().byteSize()).fill((byte) 0);
  }

  /** Like {@link #take}, for such a struct. That lasts until its deleter has run. */
  public Tensor takeFilled(NativeCall call, int index, MemorySegment struct) {
    Tensor tensor = take(struct);
    call.holds().keep(index, tensor);
    return tensor;
  }

  Tensor checkedCopy(MemorySegment struct) {
    TensorData data = TensorExchange.readLent(form, struct);
    check(data.metadata());
    return TensorSources.compactCopy(data);
  }

  TensorExchange.Form form() {
    return form;
  }

  boolean has(Trait trait) {
    return traits.contains(trait);
  }

  private void checkArgument(TensorLike tensor, boolean isLent) {
    try {
      checkValue(tensor, isLent);
    } catch (TensorException refusal) {
      throw NativeArguments.named(name, refusal);
    }
  }

  void checkValue(TensorLike tensor, boolean isLent) {
    if (tensor == null) {
      if (!has(Trait.OPTIONAL)) {
        throw TensorException.Kind.MALFORMED.error("expected %s, got null", expected);
      }
      return;
    }
    TensorMetadata metadata = tensor.metadata();
    check(metadata);
    if (has(Trait.WRITABLE) && NativeArguments.isReadOnly(tensor)) {
      throw TensorException.Kind.READ_ONLY.error(
          "expected a writable tensor, got read-only %s", metadata);
    }
    if (has(Trait.WRITABLE) && !has(Trait.CONTIGUOUS) && TensorOverlap.within(metadata)) {
      throw TensorException.Kind.OVERLAP.error(
          "expected a writable tensor, got %s with strides %s, which may reach an element twice",
          metadata, Arrays.toString(metadata.strides()));
    }
    if (!has(Trait.VERSIONED)) {
      NativeArguments.checkNotPadded(metadata);
    }
    // A view that is given is copied, and a copy is aligned.
    if (isLent || tensor instanceof Tensor) {
      NativeArguments.checkAligned(tensor, alignment);
    }
  }

  private void check(TensorMetadata metadata) {
    boolean fits = dtype == null || dtype.equals(metadata.dtype());
    fits &= shape == null || shape.length == metadata.ndim();
    for (int axis = 0; fits && shape != null && axis < shape.length; axis++) {
      fits = shape[axis] == -1 || shape[axis] == metadata.extent(axis);
    }
    if (!fits) {
      throw TensorException.Kind.MISMATCH.error("expected %s, got %s", expected, metadata);
    }
    if (device != null && device.deviceType() != metadata.device().deviceType()) {
      throw TensorException.Kind.WRONG_DEVICE.error("expected %s, got %s", expected, metadata);
    }
    if (has(Trait.CONTIGUOUS) && !metadata.isCContiguous()) {
      throw TensorException.Kind.NOT_CONTIGUOUS.error(
          "expected %s, got %s with strides %s",
          expected, metadata, Arrays.toString(metadata.strides()));
    }
  }
}
