package dlpack;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Reads and writes the three structs. */
final class TensorExchange {
  /** Where a struct keeps its tensor and, if it is managed, its deleter. */
  record Form(MemoryLayout layout, long tensorOffset, long deleterOffset) {
    /** Reads the deleter late, because a producer that shuts down may replace it. */
    Runnable releaseOf(MemorySegment struct) {
      return () -> {
        MemorySegment unconfined = TensorNative.at(struct.address(), layout.byteSize());
        TensorNative.delete(unconfined.get(ValueLayout.ADDRESS, deleterOffset), struct.address());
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
    MemorySegment struct = TensorNative.struct(pointer, VERSIONED.layout());
    TensorOwner owner = ownerOf(VERSIONED, struct);
    return owner.firstTensor(
        () -> {
          long flags = flagsOf(struct);
          boolean readOnly = !writable || (flags & DLPackConstants.FLAG_BITMASK_READ_ONLY) != 0;
          return new Tensor(read(VERSIONED, struct, flags, TensorData.Access.of(readOnly)), owner);
        });
  }

  static Tensor fromLegacyRaw(MemorySegment pointer, boolean writable) {
    MemorySegment struct = TensorNative.struct(pointer, LEGACY.layout());
    TensorData.Access access = writable ? TensorData.Access.WRITABLE : TensorData.Access.UNKNOWN;
    TensorOwner owner = ownerOf(LEGACY, struct);
    return owner.firstTensor(() -> new Tensor(read(LEGACY, struct, 0, access), owner));
  }

  /** Describes a tensor that another owns. */
  static TensorData readLent(Form form, MemorySegment pointer) {
    MemorySegment struct = TensorNative.struct(pointer, form.layout());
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

  private static TensorOwner ownerOf(Form form, MemorySegment struct) {
    return new TensorOwner(form.releaseOf(struct), TensorExports.claim(struct), false);
  }

  /** Another major version may keep them elsewhere, so it is refused. */
  private static long flagsOf(MemorySegment struct) {
    MemorySegment version = DLManagedTensorVersionedLayout.version(struct);
    if (DLPackVersionLayout.major(version) != DLPackConstants.MAJOR_VERSION) {
      throw TensorException.Kind.VERSION.error(
          "expected major version %d, got %s.%s",
          DLPackConstants.MAJOR_VERSION,
          Integer.toUnsignedString(DLPackVersionLayout.major(version)),
          Integer.toUnsignedString(DLPackVersionLayout.minor(version)));
    }
    return DLManagedTensorVersionedLayout.flags(struct);
  }

  private static TensorData read(
      Form form, MemorySegment struct, long flags, TensorData.Access access) {
    MemorySegment tensor = struct.asSlice(form.tensorOffset());
    return new TensorData(
        TensorMetadata.fromRaw(tensor, flags),
        DLTensorLayout.data(tensor).address(),
        DLTensorLayout.byteOffset(tensor),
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
