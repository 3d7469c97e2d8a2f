package dlpack;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.HexFormat;

/**
 * For generated wrappers: a path as bytes. On Unix they need not be in the JVM's encoding, or in
 * any, and only a path's URI shows them as they are.
 */
public final class NativePath {
  private static final boolean IS_UNIX = File.separatorChar == '/';

  private NativePath() {}

  /** Returns the path that the library spells so. */
  public static Path of(String text) {
    return fromBytes(text.getBytes(StandardCharsets.UTF_8));
  }

  static Path fromBytes(byte[] bytes) {
    String text = new String(bytes, StandardCharsets.UTF_8);
    if (!IS_UNIX || isAscii(text)) {
      return Path.of(text);
    }
    Path path = Path.of(text.startsWith("/") ? "/" : "");
    String escaped = HexFormat.of().withPrefix("%").formatHex(bytes);
    for (String name : escaped.split("%2f")) {
      if (!name.isEmpty()) {
        path = path.resolve(Path.of(URI.create("file:///" + name)).getFileName());
      }
    }
    return path;
  }

  static byte[] toBytes(Path path) {
    if (path.getFileSystem() != FileSystems.getDefault()) {
      throw new NativeRefusal(
          TensorException.Kind.UNSUPPORTED.error(
              "expected a path of the default file system, got %s", path.toUri()));
    }
    String text = path.toString();
    if (!IS_UNIX || isAscii(text)) {
      NativeText.checkUnicode(text);
      return text.getBytes(StandardCharsets.UTF_8);
    }
    // The URI of a folder ends in a slash, which no path does.
    String escaped = Path.of("/").resolve(path).toUri().getRawPath().replaceFirst("/$", "");
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int at = path.isAbsolute() ? 0 : 1; at < escaped.length(); ) {
      boolean isEscape = escaped.charAt(at) == '%';
      bytes.write(isEscape ? HexFormat.fromHexDigits(escaped, at + 1, at + 3) : escaped.charAt(at));
      at += isEscape ? 3 : 1;
    }
    return bytes.toByteArray();
  }

  private static boolean isAscii(String text) {
    return text.chars().allMatch(character -> character < 0x80);
  }
}
