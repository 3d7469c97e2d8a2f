package dlpack;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Optional;

/**
 * For generated wrappers: a native library and its functions. A missing library or function fails
 * at each call, because an error in a static initializer would give its cause only once.
 *
 * <p>Names come between backticks. A tool that relocates a package, as Maven Shade does, also
 * rewrites each string that starts with that package's name.
 */
public final class NativeLibrary {
  /** A {@code uint8_t} argument. The JDK would extend the sign of a {@code JAVA_BYTE}. */
  public static final ValueLayout UINT8 = ValueLayout.JAVA_INT.withName("uint8_t");

  /** A {@code DLDevice} by value. */
  public static final MemoryLayout DEVICE = DLDeviceLayout.LAYOUT;

  /** A {@code DLDataType} by value. */
  public static final MemoryLayout DATA_TYPE = DLDataTypeLayout.LAYOUT;

  private static final int APPLE_INTEGER_REGISTERS = 8;

  private final String name;
  private final SymbolLookup symbols;
  private final String whyMissing;

  private NativeLibrary(String name, SymbolLookup symbols, String whyMissing) {
    this.name = name;
    this.symbols = symbols;
    this.whyMissing = whyMissing;
  }

  /**
   * Loads a library from the resources beside a class, or else from the system, for good.
   *
   * @param name the file's name without {@code lib} and the extension
   * @param revision that of the helpers that the wrapper was generated with
   */
  public static NativeLibrary load(Class<?> wrapper, String name, int revision) {
    try {
      checkRevision(name, revision);
      return new NativeLibrary(name, NativeLoader.load(wrapper, unquoted(name)), null);
    } catch (UnsatisfiedLinkError missing) {
      return new NativeLibrary(name, symbol -> Optional.empty(), missing.getMessage());
    }
  }

  /** Returns the address of a function that the helpers call, or null if there is none. */
  public MemorySegment address(String symbol) {
    return symbols.find(unquoted(symbol)).orElse(MemorySegment.NULL);
  }

  /**
   * Finds a function. If it returns a struct, its handle takes the {@link NativeCall} first.
   *
   * @param returns null for {@code void}
   */
  public NativeFunction bind(String symbol, MemoryLayout returns, MemoryLayout... parameters) {
    MemorySegment address = address(symbol);
    if (address.address() == 0) {
      return missing(symbol + " is not in the library " + name);
    }
    MethodHandle downcall;
    try {
      downcall = TensorNative.downcall(address, describe(returns, packed(parameters)));
    } catch (IllegalArgumentException tooLarge) {
      String reason = "the JVM cannot call " + symbol + ": " + tooLarge.getMessage();
      return new NativeFunction(null, () -> TensorException.Kind.UNSUPPORTED.error("%s", reason));
    }
    var type = describe(returns, parameters).toMethodType();
    if (returns instanceof GroupLayout) {
      type = type.insertParameterTypes(0, NativeCall.class);
    }
    return new NativeFunction(MethodHandles.explicitCastArguments(downcall, type), null);
  }

  /**
   * Finds a function, unless its signature has changed.
   *
   * @param checksum the symbol of a {@code uint32_t} that follows the signature
   * @param expected its value when the wrapper was generated
   */
  public NativeFunction bind(
      String symbol,
      String checksum,
      int expected,
      MemoryLayout returns,
      MemoryLayout... parameters) {
    long found = address(checksum).address();
    if (found == 0 || TensorNative.MEMORY.get(ValueLayout.JAVA_INT, found) != expected) {
      String advice = "generate it again with `dlpack-gen --library`";
      return missing(symbol + " has changed since this wrapper was generated; " + advice);
    }
    return bind(symbol, returns, parameters);
  }

  private static String unquoted(String name) {
    return name.substring(1, name.length() - 1);
  }

  /** Each packed library brings the helpers, and the first on the path serves them all. */
  private static void checkRevision(String name, int revision) {
    if (revision > TensorConvention.REVISION) {
      throw new UnsatisfiedLinkError(
          "%s needs newer helpers than %s: keep only the newest dlpack jar, or put it first"
              .formatted(name, NativeLibrary.class.getResource("NativeLibrary.class")));
    }
  }

  /** Returns a function that fails as stale, unless the whole library is missing. */
  private NativeFunction missing(String reason) {
    return whyMissing == null
        ? new NativeFunction(null, () -> TensorException.Kind.STALE.error("%s", reason))
        : new NativeFunction(null, () -> new UnsatisfiedLinkError(whyMissing));
  }

  static FunctionDescriptor describe(MemoryLayout returns, MemoryLayout[] parameters) {
    return returns == null
        ? FunctionDescriptor.ofVoid(parameters)
        : FunctionDescriptor.of(returns, parameters);
  }

  /** Only on Apple's processors does a byte take less of the stack than an int. */
  private static MemoryLayout[] packed(MemoryLayout[] parameters) {
    MemoryLayout[] layouts = parameters.clone();
    if (NativeLoader.PLATFORM.equals("macos-aarch64")) {
      int integers = 0;
      for (int at = 0; at < layouts.length; at++) {
        MemoryLayout it = layouts[at];
        boolean isFloat = it instanceof ValueLayout.OfFloat || it instanceof ValueLayout.OfDouble;
        if (!isFloat && ++integers > APPLE_INTEGER_REGISTERS && it.equals(UINT8)) {
          layouts[at] = ValueLayout.JAVA_BYTE;
        }
      }
    }
    return layouts;
  }
}
