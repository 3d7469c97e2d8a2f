package dlpack;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;

/** Finds a library's file: in its jar, on {@code java.library.path}, or where the system looks. */
final class NativeLoader {
  /** Such as {@code linux-x86_64}. */
  static final String PLATFORM = system() + "-" + architecture();

  private NativeLoader() {}

  /** Throws {@link UnsatisfiedLinkError} with the file's name and the places that were tried. */
  static SymbolLookup load(Class<?> wrapper, String name) {
    String file = System.mapLibraryName(name);
    String folder = wrapper.getPackageName().replace('.', '/') + "/native/" + PLATFORM;
    String resource = folder + "/" + file;
    String tried = "the resource " + resource;
    try (InputStream packed = wrapper.getResourceAsStream("/" + resource)) {
      if (packed != null) {
        return extract(packed, file);
      }
    } catch (IOException | IllegalArgumentException failure) {
      tried +=
          " through java.io.tmpdir (%s, which must allow programs: %s)"
              .formatted(System.getProperty("java.io.tmpdir"), failure);
    }

    String folders = System.getProperty("java.library.path", "");
    String found =
        Arrays.stream(folders.split(File.pathSeparator))
            .filter(entry -> !entry.isEmpty())
            .map(entry -> new File(entry, file))
            .filter(File::isFile)
            .map(File::getAbsolutePath)
            .findFirst()
            .orElse(file);
    try {
      return TensorNative.load(found);
    } catch (IllegalArgumentException refused) {
      throw new UnsatisfiedLinkError(
          found.equals(file)
              ? "cannot load %s: tried %s, java.library.path (%s) and the system"
                  .formatted(file, tried, folders)
              : "cannot load %s: expected a library for %s, and all that it links to"
                  .formatted(found, PLATFORM));
    }
  }

  /**
   * The folder is new and only its owner may enter it, so no other user can swap the file and no
   * other process shares it. A loaded library needs its file no more, but Windows keeps it.
   */
  private static SymbolLookup extract(InputStream packed, String file) throws IOException {
    Path folder = Files.createTempDirectory("dlpack-");
    Path path = folder.resolve(file).toAbsolutePath();
    try {
      Files.copy(packed, path);
      return TensorNative.load(path.toString());
    } finally {
      path.toFile().delete();
      folder.toFile().delete();
    }
  }

  private static String system() {
    String name = System.getProperty("os.name");
    if (name.startsWith("Windows")) {
      return "windows";
    }
    if (name.equals("Linux")) {
      SymbolLookup libc = Linker.nativeLinker().defaultLookup();
      return libc.find("gnu_get_libc_version").isPresent() ? "linux" : "linux-musl";
    }
    return name.startsWith("Mac") ? "macos" : name.toLowerCase(Locale.ROOT);
  }

  private static String architecture() {
    String name = System.getProperty("os.arch");
    return name.equals("amd64") ? "x86_64" : name;
  }
}
