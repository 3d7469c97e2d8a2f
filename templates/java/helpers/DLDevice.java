package dlpack;

import java.util.OptionalInt;

/**
 * Where a tensor's elements live.
 *
 * @param deviceType a {@link DLDeviceType}; one without a name is valid too
 * @param deviceId which device of that kind
 */
public record DLDevice(int deviceType, int deviceId) {
  /** Ordinary host memory. */
  public static final DLDevice CPU = new DLDevice(DLDeviceType.CPU, 0);

  /**
   * Reads a name such as {@code cpu} or {@code cuda:1}.
   *
   * @throws IllegalArgumentException if the text names no device
   */
  public static DLDevice parse(String text) {
    String[] parts = text.split(":", 2);
    OptionalInt type = DLDeviceType.fromShortName(parts[0]);
    int id = parts.length == 1 ? 0 : TensorText.parseNumber(parts[1]);
    if (type.isEmpty() || id < 0) {
      throw new IllegalArgumentException(
          "expected a device such as cpu or cuda:1, got \"" + text + "\"");
    }
    return new DLDevice(type.getAsInt(), id);
  }

  // A record's own equals leaves its class in a cache of the JDK's, which keeps the class loader.
  @Override
  public boolean equals(Object object) {
    return object instanceof DLDevice other
        && deviceType == other.deviceType
        && deviceId == other.deviceId;
  }

  @Override
  public int hashCode() {
    return 31 * deviceType + deviceId;
  }

  /** Returns the name, as in {@code cpu} or {@code cuda:1}, or else {@code device(type):id}. */
  @Override
  public String toString() {
    String name = DLDeviceType.shortName(deviceType).orElse("device(" + deviceType + ")");
    return equals(CPU) ? name : name + ":" + deviceId;
  }
}
