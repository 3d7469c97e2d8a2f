package dlpack;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Fills structs in a block of native memory. It writes through a buffer, because a dozen writes to
 * a segment use up what the JIT compiler will inline into one call.
 *
 * @param start the block's address
 */
record TensorStructs(ByteBuffer block, long start) {
  private static final long VERSIONED_SIZE = DLManagedTensorVersionedLayout.LAYOUT.byteSize();

  /** A lent struct is versioned, with room for a legacy one around the same {@code DLTensor}. */
  private static final long LENT_SIZE =
      offsetInLent(DLManagedTensorLayout.DL_TENSOR_OFFSET)
          + DLManagedTensorLayout.LAYOUT.byteSize();

  static TensorStructs in(MemorySegment block) {
    return new TensorStructs(block.asByteBuffer().order(ByteOrder.nativeOrder()), block.address());
  }

  /** Returns the bytes that the shape and the strides take. */
  static long listsSize(TensorMetadata metadata) {
    return 2L * metadata.ndim() * Long.BYTES;
  }

  /** Returns the bytes that {@link #writeLent} takes. */
  static long lentSize(TensorMetadata metadata) {
    return LENT_SIZE + listsSize(metadata);
  }

  /** Returns the address of one form in a lent struct. A legacy one has no context or deleter. */
  static long lentAs(TensorExchange.Form form, long lent) {
    if (form == TensorExchange.LEGACY) {
      TensorNative.at(lent + VERSIONED_SIZE, LENT_SIZE - VERSIONED_SIZE).fill((byte) 0);
    }
    return lent + offsetInLent(form.tensorOffset());
  }

  /** Returns where a lent struct holds one that has its {@code DLTensor} at this offset. */
  private static long offsetInLent(long tensorOffset) {
    return DLManagedTensorVersionedLayout.DL_TENSOR_OFFSET - tensorOffset;
  }

  /** Writes a versioned struct with no deleter, and the shape and strides behind it. */
  void writeLent(int at, TensorData data) {
    writeHeader(at, data);
    block.putLong(at + (int) DLManagedTensorVersionedLayout.MANAGER_CTX_OFFSET, 0);
    block.putLong(at + (int) DLManagedTensorVersionedLayout.DELETER_OFFSET, 0);
    int tensor = at + (int) DLManagedTensorVersionedLayout.DL_TENSOR_OFFSET;
    writeTensor(tensor, at + (int) LENT_SIZE, data);
  }

  /** Writes the version and the flags of a versioned struct. */
  void writeHeader(int at, TensorData data) {
    int version = at + (int) DLManagedTensorVersionedLayout.VERSION_OFFSET;
    block.putInt(version + (int) DLPackVersionLayout.MAJOR_OFFSET, DLPackConstants.MAJOR_VERSION);
    block.putInt(version + (int) DLPackVersionLayout.MINOR_OFFSET, DLPackConstants.MINOR_VERSION);
    long flags = data.isReadOnly() ? DLPackConstants.FLAG_BITMASK_READ_ONLY : 0;
    flags |= data.metadata().isPadded() ? DLPackConstants.FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED : 0;
    block.putLong(at + (int) DLManagedTensorVersionedLayout.FLAGS_OFFSET, flags);
  }

  /** Writes a {@code DLTensor}, and from {@code shape} on, the shape and the strides. */
  void writeTensor(int at, int shape, TensorData data) {
    TensorMetadata metadata = data.metadata();
    int ndim = metadata.ndim();
    int strides = shape + ndim * Long.BYTES;
    int device = at + (int) DLTensorLayout.DEVICE_OFFSET;
    int dtype = at + (int) DLTensorLayout.DTYPE_OFFSET;
    DLDataType type = metadata.dtype();
    block
        .putLong(at + (int) DLTensorLayout.DATA_OFFSET, data.pointer())
        .putInt(device + (int) DLDeviceLayout.DEVICE_TYPE_OFFSET, metadata.device().deviceType())
        .putInt(device + (int) DLDeviceLayout.DEVICE_ID_OFFSET, metadata.device().deviceId())
        .putInt(at + (int) DLTensorLayout.NDIM_OFFSET, ndim)
        .put(dtype + (int) DLDataTypeLayout.CODE_OFFSET, (byte) type.code())
        .put(dtype + (int) DLDataTypeLayout.BITS_OFFSET, (byte) type.bits())
        .putShort(dtype + (int) DLDataTypeLayout.LANES_OFFSET, (short) type.lanes())
        .putLong(at + (int) DLTensorLayout.SHAPE_OFFSET, start + shape)
        .putLong(at + (int) DLTensorLayout.STRIDES_OFFSET, start + strides)
        .putLong(at + (int) DLTensorLayout.BYTE_OFFSET_OFFSET, data.byteOffset());
    for (int axis = 0; axis < ndim; axis++) {
      block.putLong(shape + axis * Long.BYTES, metadata.extent(axis));
      block.putLong(strides + axis * Long.BYTES, metadata.stride(axis));
    }
  }
}
