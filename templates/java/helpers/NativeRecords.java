package dlpack;

import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** For generated wrappers: the methods that records share. Arrays count by their elements. */
public final class NativeRecords {
  private NativeRecords() {}

  /** Closes a value that can be closed, or each item of a list. */
  public static void close(Object value) {
    if (value instanceof List<?> items) {
      items.forEach(NativeRecords::close);
    } else if (value instanceof AutoCloseable resource) {
      try {
        resource.close();
      } catch (Exception failure) {
        throw NativeCall.unchecked(failure);
      }
    }
  }

  /** Returns whether two records have the same components. */
  public static boolean equal(Object[] components, Object[] others) {
    return Arrays.deepEquals(opened(components), opened(others));
  }

  /** Returns the hash code that goes with {@link #equal}. */
  public static int hash(Object[] components) {
    return Arrays.deepHashCode(opened(components));
  }

  /** Returns a record's text in the usual form. */
  public static String text(String record, Object[] components, String... names) {
    StringJoiner text = new StringJoiner(", ", record + "[", "]");
    for (int at = 0; at < names.length; at++) {
      String listed = Arrays.deepToString(opened(new Object[] {components[at]}));
      text.add(names[at] + "=" + listed.substring(1, listed.length() - 1));
    }
    return text.toString();
  }

  /** Turns lists into arrays, which the deep methods of {@link Arrays} look into. */
  private static Object[] opened(Object[] values) {
    return Arrays.stream(values)
        .map(value -> value instanceof List<?> items ? opened(items.toArray()) : value)
        .toArray();
  }
}
