package dlpack;

import com.sun.management.OperatingSystemMXBean;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The size of this process, which is the only sign of how large a library's objects are. */
final class ProcessMemory {
  private static final Pattern RESIDENT = Pattern.compile("VmRSS:\\s*(\\d+) kB");
  private static final boolean IS_LINUX = System.getProperty("os.name").equals("Linux");

  private ProcessMemory() {}

  /** Returns the resident bytes on Linux, the committed ones elsewhere, or 0 if it cannot tell. */
  static long size() {
    return IS_LINUX ? resident() : committed();
  }

  private static long resident() {
    try (InputStream status = new FileInputStream("/proc/self/status")) {
      Matcher line = RESIDENT.matcher(new String(status.readAllBytes(), StandardCharsets.UTF_8));
      return line.find() ? Long.parseLong(line.group(1)) * 1024 : 0;
    } catch (IOException unreadable) {
      return 0;
    }
  }

  private static long committed() {
    try {
      var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
      return Math.max(system.getCommittedVirtualMemorySize(), 0);
    } catch (NoClassDefFoundError noManagementModule) {
      return 0;
    }
  }
}
