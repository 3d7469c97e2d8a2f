package dlpack;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** Reads and writes the three structs. */
final class TensorExchange {
  /** Where a struct keeps its tensor and, if it is managed, its deleter. */
  record Form(MemoryLayout layout, long tensorOffset, long deleterOffset) {
    /** Reads the deleter late, because a producer that shuts down may replace it. */
    Runnable releaseOf(MemorySegment pointer) {
      return () -> {
        long deleter = TensorNative.longAt(pointer.address() + deleterOffset);
        TensorNative.delete(MemorySegment.ofAddress(deleter), pointer.address());
        // The struct may be in an automatic arena.
        Reference.reachabilityFence(pointer);
      };
    }
  }

  static final Form BORROWED = new Form(DLTensorLayout.LAYOUT, 0, -1);
  static final Form VERSIONED =
      new Form(
          DLManagedTensorVersionedLayout.LAYOUT,
          DLManagedTensorVersionedLayout.DL_TENSOR_OFFSET,
          DLManagedTensorVersionedLayout.DELETER_OFFSET);
  static final Form LEGACY =
      new Form(
          DLManagedTensorLayout.LAYOUT,
          DLManagedTensorLayout.DL_TENSOR_OFFSET,
          DLManagedTensorLayout.DELETER_OFFSET);

  private TensorExchange() {}

  /** Unless it is {@code writable}, the tensor is read-only whatever its flags say. */
  static Tensor fromRaw(MemorySegment pointer, boolean writable) {
    long struct = TensorNative.addressOf(pointer, VERSIONED.layout());
    TensorOwner owner = ownerOf(VERSIONED, pointer);
    // Each tensor result comes this way, so it does without the lambda that firstTensor takes.
    try {
      long flags = flagsOf(struct);
      boolean readOnly = !writable || (flags & DLPackConstants.FLAG_BITMASK_READ_ONLY) != 0;
      return new Tensor(read(VERSIONED, struct, flags, TensorData.Access.of(readOnly)), owner);
    } catch (RuntimeException | Error failure) {
      owner.release();
      throw failure;
    }
  }

  static Tensor fromLegacyRaw(MemorySegment pointer, boolean writable) {
    long struct = TensorNative.addressOf(pointer, LEGACY.layout());
    TensorData.Access access = writable ? TensorData.Access.WRITABLE : TensorData.Access.UNKNOWN;
    TensorOwner owner = ownerOf(LEGACY, pointer);
    return owner.firstTensor(() -> new Tensor(read(LEGACY, struct, 0, access), owner));
  }

  /** Describes a tensor that another owns. */
  static TensorData readLent(Form form, MemorySegment pointer) {
    long struct = TensorNative.addressOf(pointer, form.layout());
    return read(form, struct, form == VERSIONED ? flagsOf(struct) : 0, TensorData.Access.READ_ONLY);
  }

  static MemorySegment toLegacyRaw(TensorData data, TensorOwner owner) {
    String refusal = "%s is %s, which the legacy form cannot say: use toRaw";
    if (data.metadata().isPadded()) {
      throw TensorException.Kind.UNSUPPORTED.error(refusal, data.metadata(), "padded");
    }
    if (data.access() == TensorData.Access.READ_ONLY) {
      throw TensorException.Kind.READ_ONLY.error(refusal, data.metadata(), "read-only");
    }
    return write(LEGACY, data, owner);
  }

  private static TensorOwner ownerOf(Form form, MemorySegment pointer) {
    return new TensorOwner(form.releaseOf(pointer), TensorExports.claim(pointer), false);
  }

  /** Another major version may keep them elsewhere, so it is refused. */
  private static long flagsOf(long struct) {
    long version = struct + DLManagedTensorVersionedLayout.VERSION_OFFSET;
    int major = TensorNative.intAt(version + DLPackVersionLayout.MAJOR_OFFSET);
    if (major != DLPackConstants.MAJOR_VERSION) {
      throw TensorException.Kind.VERSION.error(
          "expected major version %d, got %s.%s",
          DLPackConstants.MAJOR_VERSION,
          Integer.toUnsignedString(major),
          Integer.toUnsignedString(TensorNative.intAt(version + DLPackVersionLayout.MINOR_OFFSET)));
    }
    return TensorNative.longAt(struct + DLManagedTensorVersionedLayout.FLAGS_OFFSET);
  }

  private static TensorData read(Form form, long struct, long flags, TensorData.Access access) {
    long tensor = struct + form.tensorOffset();
    return new TensorData(
        TensorMetadata.read(tensor, flags),
        TensorNative.longAt(tensor + DLTensorLayout.DATA_OFFSET),
        TensorNative.longAt(tensor + DLTensorLayout.BYTE_OFFSET_OFFSET),
        access);
  }

  /** Fills one block with the struct, and the shape and strides behind it. */
  static MemorySegment write(Form form, TensorData data, TensorOwner owner) {
    long structSize = form.layout().byteSize();
    long listsSize = TensorStructs.listsSize(data.metadata());
    MemorySegment block = TensorNative.allocate(structSize + listsSize).fill((byte) 0);
    TensorStructs structs = TensorStructs.in(block);
    structs.writeTensor((int) form.tensorOffset(), (int) structSize, data);
    if (form == VERSIONED) {
      structs.writeHeader(0, data);
    }
    return TensorExports.register(block, form.deleterOffset(), owner).asSlice(0, structSize);
  }
}
