package dlpack;

import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * A tensor's dtype, device, shape and strides: checked, immutable, and readable on any device.
 * Whatever makes one throws {@link TensorException} if it describes no tensor or a size overflows.
 */
public final class TensorMetadata {
  /** The most axes that a tensor may have. */
  public static final int MAX_NDIM = 64;

  /** Results mostly repeat a few layouts, and comparing one costs less than checking it. */
  private static final TensorMetadata[] RECENT = new TensorMetadata[64];

  private final DLDataType dtype;
  private final DLDevice device;
  private final long[] shape;
  private final long[] strides;
  private final boolean padded;
  private final long elementCount;
  private final long byteCount;
  private final long bytesBelow;
  private final long bytesReached;

  /** Keeps the arrays that it is given. Null strides mean C order. */
  private TensorMetadata(
      DLDataType dtype, DLDevice device, long[] shape, long[] strides, boolean padded) {
    checkNdim(shape.length);
    this.dtype = dtype;
    this.device = Objects.requireNonNull(device, "device");
    this.shape = shape;
    this.padded = padded && dtype.width() % Byte.SIZE != 0;
    checkWellFormed(strides);
    try {
      boolean empty = false;
      long product = 1;
      long[] compact = new long[shape.length];
      for (int axis = shape.length - 1; axis >= 0; axis--) {
        empty |= shape[axis] == 0;
        compact[axis] = product;
        product = Math.multiplyExact(product, Math.max(shape[axis], 1));
      }
      long compactBytes = bytesOf(product);
      this.strides = strides == null ? compact : strides;
      elementCount = empty ? 0 : product;
      byteCount = empty ? 0 : compactBytes;
      boolean isFilled = strides == null || empty;
      bytesBelow = isFilled ? 0 : bytesOf(reach(-1));
      bytesReached =
          isFilled ? byteCount : Math.addExact(bytesBelow, bytesOf(Math.addExact(reach(1), 1)));
    } catch (ArithmeticException overflow) {
      throw tooLarge(strides);
    }
  }

  /** Describes compact elements in C order on the CPU. No extents mean one element. */
  public static TensorMetadata of(DLDataType dtype, long... shape) {
    return compact(dtype, shape.clone());
  }

  /** The same, but it keeps the array. */
  static TensorMetadata compact(DLDataType dtype, long[] shape) {
    return new TensorMetadata(dtype, DLDevice.CPU, shape, null, false);
  }

  /**
   * Checks and copies the metadata of a tensor that someone else owns. Its data is not touched.
   *
   * @param tensor a pointer to a {@code DLTensor}, which the caller vouches for
   * @param flags those of the versioned struct that holds it, or 0
   */
  public static TensorMetadata fromRaw(MemorySegment tensor, long flags) {
    try {
      return read(TensorNative.addressOf(tensor, DLTensorLayout.LAYOUT), flags);
    } finally {
      Reference.reachabilityFence(tensor);
    }
  }

  /** The same, for the address of a {@code DLTensor}. */
  static TensorMetadata read(long tensor, long flags) {
    int ndim = TensorNative.intAt(tensor + DLTensorLayout.NDIM_OFFSET);
    checkNdim(ndim);
    long shape = TensorNative.longAt(tensor + DLTensorLayout.SHAPE_OFFSET);
    if (ndim > 0 && shape == 0) {
      throw malformed("expected a shape of %d extents, got a null shape", ndim);
    }
    long strides = TensorNative.longAt(tensor + DLTensorLayout.STRIDES_OFFSET);
    DLDataType dtype = readDtype(tensor + DLTensorLayout.DTYPE_OFFSET);
    DLDevice device = readDevice(tensor + DLTensorLayout.DEVICE_OFFSET);
    boolean padded = (flags & DLPackConstants.FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED) != 0;
    int slot = slotOf(dtype, shape, ndim);
    TensorMetadata known = RECENT[slot];
    if (known != null
        && known.dtype.equals(dtype)
        && known.device.equals(device)
        && known.padded == padded
        && known.hasAxes(ndim, shape, strides)) {
      return known;
    }
    long[] steps = strides == 0 ? null : longs(strides, ndim);
    return RECENT[slot] = new TensorMetadata(dtype, device, longs(shape, ndim), steps, padded);
  }

  /** Returns the same with other strides, in elements. */
  public TensorMetadata withStrides(long... strides) {
    return new TensorMetadata(dtype, device, shape, strides.clone(), padded);
  }

  /** Returns the same on another device. */
  public TensorMetadata withDevice(DLDevice device) {
    return new TensorMetadata(dtype, device, shape, strides, padded);
  }

  /** Returns the same with elements that are padded to whole bytes, or else packed. */
  public TensorMetadata withPadded(boolean padded) {
    return new TensorMetadata(dtype, device, shape, strides, padded);
  }

  /** Returns the type of each element. */
  public DLDataType dtype() {
    return dtype;
  }

  /** Returns where the elements live. */
  public DLDevice device() {
    return device;
  }

  /** Returns the number of axes. */
  public int ndim() {
    return shape.length;
  }

  /** Returns the extent of each axis. */
  public long[] shape() {
    return shape.clone();
  }

  /** Returns the step along each axis, in elements: those of C order if none were given. */
  public long[] strides() {
    return strides.clone();
  }

  /** Returns whether elements that do not fill whole bytes are padded to them, not packed. */
  public boolean isPadded() {
    return padded;
  }

  /** Returns the product of the extents. */
  public long elementCount() {
    return elementCount;
  }

  /** Returns the size of a compact copy. */
  public long byteCount() {
    return byteCount;
  }

  /** Returns whether the elements lie side by side, last axis fastest. */
  public boolean isCContiguous() {
    return isCompact(shape.length - 1, -1);
  }

  /** Returns whether the elements lie side by side, first axis fastest. */
  public boolean isFContiguous() {
    return isCompact(0, 1);
  }

  /**
   * Throws {@link TensorException} unless each part that is not null matches. An extent of -1
   * matches any.
   */
  public void check(DLDataType dtype, long[] shape, DLDevice device) {
    DLDataType type = Objects.requireNonNullElse(dtype, this.dtype);
    long[] extents = Objects.requireNonNullElse(shape, this.shape);
    DLDevice place = Objects.requireNonNullElse(device, this.device);
    boolean fits =
        type.equals(this.dtype)
            && extents.length == ndim()
            && axes().allMatch(i -> extents[i] == -1 || extents[i] == extent(i));
    if (!fits || !place.equals(this.device)) {
      Object pattern = Arrays.stream(extents).mapToObj(n -> n == -1 ? "?" : "" + n).toList();
      var kind = fits ? TensorException.Kind.WRONG_DEVICE : TensorException.Kind.MISMATCH;
      throw kind.error("expected %s%s on %s, got %s", type, pattern, place, this);
    }
  }

  /**
   * Returns how many elements lie from the first one to the one at these indices. It may be
   * negative.
   *
   * @throws IndexOutOfBoundsException if the indices name no element
   */
  public long offsetOf(long... indices) {
    long offset = 0;
    boolean fits = indices.length == shape.length;
    for (int axis = 0; fits && axis < shape.length; axis++) {
      long index = indices[axis];
      fits = index >= 0 && index < shape[axis];
      offset += index * strides[axis];
    }
    if (!fits) {
      throw new IndexOutOfBoundsException(this + " has no element at " + Arrays.toString(indices));
    }
    return offset;
  }

  /** Returns whether all is the same, except for strides that lead to no other element. */
  @Override
  public boolean equals(Object object) {
    return object instanceof TensorMetadata other
        && dtype.equals(other.dtype)
        && device.equals(other.device)
        && padded == other.padded
        && Arrays.equals(shape, other.shape)
        && axes().allMatch(axis -> !isStepped(axis) || strides[axis] == other.strides[axis]);
  }

  @Override
  public int hashCode() {
    return Objects.hash(dtype, device, Arrays.hashCode(shape));
  }

  /** Returns a description such as {@code float32[4, 2] on cuda:0}. */
  @Override
  public String toString() {
    return dtype + Arrays.toString(shape) + " on " + device;
  }

  long extent(int axis) {
    return shape[axis];
  }

  long stride(int axis) {
    return strides[axis];
  }

  /** Returns the bits from one element to the next in a compact tensor. */
  int pitch() {
    return padded ? Math.ceilDiv(dtype.width(), Byte.SIZE) * Byte.SIZE : dtype.width();
  }

  /** Returns how far negative strides reach below the first element. */
  long bytesBelow() {
    return bytesBelow;
  }

  /** Returns the distance from the lowest element to the end of the highest. */
  long bytesReached() {
    return bytesReached;
  }

  private void checkWellFormed(long[] strides) {
    if (dtype.width() == 0) {
      throw malformed("expected a dtype with bits and lanes, got %s", dtype);
    }
    if (strides != null && strides.length != shape.length) {
      throw malformed("expected %d strides for %s, got %d", shape.length, this, strides.length);
    }
    for (long extent : shape) {
      if (extent < 0) {
        throw malformed("expected no negative extent, got shape %s", Arrays.toString(shape));
      }
    }
  }

  private TensorException tooLarge(long[] strides) {
    String steps = strides == null ? "" : " with strides " + Arrays.toString(strides);
    return TensorException.Kind.TOO_LARGE.error("the size of %s%s overflows 64 bits", this, steps);
  }

  private static void checkNdim(int ndim) {
    if (ndim < 0) {
      throw malformed("expected no negative ndim, got %d", ndim);
    }
    if (ndim > MAX_NDIM) {
      throw TensorException.Kind.TOO_LARGE.error(
          "expected at most %d axes, got %d", MAX_NDIM, ndim);
    }
  }

  private static TensorException malformed(String format, Object... arguments) {
    return TensorException.Kind.MALFORMED.error(format, arguments);
  }

  private static int slotOf(DLDataType dtype, long shape, int ndim) {
    int hash = dtype.hashCode();
    for (int axis = 0; axis < ndim; axis++) {
      hash = (hash + (int) TensorNative.longAt(shape + (long) axis * Long.BYTES)) * 0x9E3779B9;
    }
    // A product's low bits would be the same for all extents that are multiples of 64.
    return (hash >>> 24) % RECENT.length;
  }

  /** Returns whether the lists at these addresses are its own, even strides that lead nowhere. */
  private boolean hasAxes(int ndim, long shapeAt, long stridesAt) {
    boolean isSame = ndim == shape.length;
    long compact = 1;
    for (int axis = ndim - 1; isSame && axis >= 0; axis--) {
      long offset = (long) axis * Long.BYTES;
      long stride = stridesAt == 0 ? compact : TensorNative.longAt(stridesAt + offset);
      isSame = TensorNative.longAt(shapeAt + offset) == shape[axis] && stride == strides[axis];
      compact *= Math.max(shape[axis], 1);
    }
    return isSame;
  }

  private static long[] longs(long address, int count) {
    long[] values = new long[count];
    for (int i = 0; i < count; i++) {
      values[i] = TensorNative.longAt(address + (long) i * Long.BYTES);
    }
    return values;
  }

  static DLDataType readDtype(long address) {
    return new DLDataType(
        Byte.toUnsignedInt(TensorNative.byteAt(address + DLDataTypeLayout.CODE_OFFSET)),
        Byte.toUnsignedInt(TensorNative.byteAt(address + DLDataTypeLayout.BITS_OFFSET)),
        Short.toUnsignedInt(TensorNative.shortAt(address + DLDataTypeLayout.LANES_OFFSET)));
  }

  static DLDevice readDevice(long address) {
    return new DLDevice(
        TensorNative.intAt(address + DLDeviceLayout.DEVICE_TYPE_OFFSET),
        TensorNative.intAt(address + DLDeviceLayout.DEVICE_ID_OFFSET));
  }

  /** Returns how many elements the strides of one sign lead away from the first. */
  private long reach(int sign) {
    long elements = 0;
    for (int axis = 0; axis < shape.length; axis++) {
      long last = Math.multiplyExact(shape[axis] - 1, strides[axis]);
      elements = Math.addExact(elements, Math.max(Math.multiplyExact(last, sign), 0));
    }
    return elements;
  }

  /** Counts by eights, because the number of bits may overflow where that of bytes does not. */
  private long bytesOf(long elements) {
    if (pitch() % Byte.SIZE == 0) {
      return Math.multiplyExact(elements, pitch() / Byte.SIZE);
    }
    long rest = Math.ceilDiv(elements % Byte.SIZE * pitch(), Byte.SIZE);
    return Math.addExact(Math.multiplyExact(elements / Byte.SIZE, pitch()), rest);
  }

  private IntStream axes() {
    return IntStream.range(0, shape.length);
  }

  private boolean isStepped(int axis) {
    return shape[axis] > 1 && elementCount != 0;
  }

  private boolean isCompact(int fastestAxis, int direction) {
    long expected = 1;
    for (int axis = fastestAxis; axis >= 0 && axis < shape.length; axis += direction) {
      if (isStepped(axis) && strides[axis] != expected) {
        return false;
      }
      expected *= shape[axis];
    }
    return true;
  }
}
