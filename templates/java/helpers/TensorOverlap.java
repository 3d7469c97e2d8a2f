package dlpack;

/**
 * Whether elements may share memory, by the rules that an exported Rust function applies. They
 * never miss an overlap, and they pass slices, transposes and interleaved channels.
 */
final class TensorOverlap {
  private TensorOverlap() {}

  /** Returns whether two indices may reach one element. */
  static boolean within(TensorMetadata tensor) {
    if (tensor.isCContiguous()) {
      return false;
    }
    for (int axis = 0; axis < tensor.ndim(); axis++) {
      if (tensor.extent(axis) > 1 && Math.abs(tensor.stride(axis)) <= finerReach(tensor, axis)) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether the two may have a byte in common. */
  static boolean between(TensorLike left, TensorLike right) {
    TensorMetadata first = left.metadata();
    TensorMetadata second = right.metadata();
    if (first.elementCount() == 0 || second.elementCount() == 0) {
      return false;
    }
    TensorData firstData = NativeArguments.nativeData(left);
    TensorData secondData = NativeArguments.nativeData(right);
    long distance;
    if (firstData != null && secondData != null && isSameSpace(firstData, secondData)) {
      distance = secondData.lowest() - firstData.lowest();
    } else if (left instanceof TensorView a && right instanceof TensorView b && a.meetsOnHeap(b)) {
      distance = b.startOnHeap() - a.startOnHeap();
    } else {
      return false;
    }
    return distance < first.bytesReached()
        && distance > -second.bytesReached()
        && !interleave(first, second, distance)
        && !interleave(second, first, -distance);
  }

  /** Returns how many elements the axes with smaller strides span. The earlier wins a tie. */
  private static long finerReach(TensorMetadata tensor, int axis) {
    long stride = Math.abs(tensor.stride(axis));
    long reach = 0;
    for (int other = 0; other < tensor.ndim(); other++) {
      long step = Math.abs(tensor.stride(other));
      if (step < stride || (step == stride && other < axis)) {
        reach += step * (tensor.extent(other) - 1);
      }
    }
    return reach;
  }

  /** Addresses can be compared on one device, and offsets within one handle. */
  private static boolean isSameSpace(TensorData left, TensorData right) {
    if (left.isCpuReadable() && right.isCpuReadable()) {
      return true;
    }
    DLDevice device = left.metadata().device();
    return device.equals(right.metadata().device())
        && (DLDeviceType.isAddressable(device.deviceType()) || left.pointer() == right.pointer());
  }

  /**
   * Returns whether one of the first tensor's steps is a period within which each tensor keeps to a
   * window of its own. The second starts {@code distance} bytes after the first.
   */
  private static boolean interleave(TensorMetadata first, TensorMetadata second, long distance) {
    for (int axis = 0; axis < first.ndim() && !isPacked(first); axis++) {
      long period = step(first, axis);
      if (period != 0) {
        long gap = Math.floorMod(distance, period);
        if (window(first, period) <= gap && window(second, period) <= period - gap) {
          return true;
        }
      }
    }
    return false;
  }

  /** Returns how many bytes the elements reach, once whole periods are left out. */
  private static long window(TensorMetadata tensor, long period) {
    if (isPacked(tensor)) {
      return tensor.bytesReached();
    }
    long window = tensor.pitch() / Byte.SIZE;
    for (int axis = 0; axis < tensor.ndim(); axis++) {
      long step = step(tensor, axis);
      window += step % period == 0 ? 0 : step * (tensor.extent(axis) - 1);
    }
    return window;
  }

  /** Returns the bytes between neighbours along an axis, or 0 if it has none. */
  private static long step(TensorMetadata tensor, int axis) {
    long size = tensor.pitch() / Byte.SIZE;
    return tensor.extent(axis) > 1 ? Math.abs(tensor.stride(axis)) * size : 0;
  }

  private static boolean isPacked(TensorMetadata tensor) {
    return tensor.pitch() % Byte.SIZE != 0;
  }
}
