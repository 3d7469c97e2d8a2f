package optional.more;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** A hand-written class in a package of its own, with a resource. */
public final class Unit {
  private Unit() {}

  /** Returns the resource's text. */
  public static String name() throws IOException {
    try (InputStream text = Unit.class.getResourceAsStream("unit.txt")) {
      return new String(text.readAllBytes(), StandardCharsets.UTF_8).strip();
    }
  }
}
