package dlpack;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * For generated wrappers: a native library and its functions. What cannot be had fails when it is
 * called, each time, because an error in a static initializer gives its cause only once.
 */
public final class NativeLibrary {
  /** A {@code uint8_t} argument. The JDK would extend the sign of a {@code JAVA_BYTE}. */
  public static final ValueLayout UINT8 = ValueLayout.JAVA_INT.withName("uint8_t");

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
   */
  public static NativeLibrary load(Class<?> wrapper, String name) {
    try {
      return new NativeLibrary(name, NativeLoader.load(wrapper, name), null);
    } catch (UnsatisfiedLinkError missing) {
      return new NativeLibrary(name, symbol -> Optional.empty(), missing.getMessage());
    }
  }

  /** Returns the address of a function that the helpers call, or null if there is none. */
  public MemorySegment address(String symbol) {
    return symbols.find(symbol).orElse(MemorySegment.NULL);
  }

  /**
   * Returns a function that gives a {@code dlpack_status}.
   *
   * @param checksum the symbol of a {@code uint32_t} that follows the function's signature
   * @param expected its value when the wrapper was generated
   */
  public MethodHandle bind(
      String symbol, String checksum, int expected, MemoryLayout... parameters) {
    long found = address(checksum).address();
    boolean fits = found != 0 && TensorNative.MEMORY.get(ValueLayout.JAVA_INT, found) == expected;
    String stale =
        "`%s` has changed since this wrapper was generated;"
            + " generate it again with `dlpack-gen --library`";
    return bind(symbol, fits, stale, FunctionDescriptor.of(ValueLayout.JAVA_INT, parameters));
  }

  /**
   * Returns a plain C function.
   *
   * @param returns null for {@code void}
   */
  public MethodHandle bindPlain(String symbol, MemoryLayout returns, MemoryLayout... parameters) {
    String stale = "`%s` is not in the library `" + name + "`";
    return bind(symbol, true, stale, describe(returns, parameters));
  }

  /** The format {@code stale} takes the symbol. */
  private MethodHandle bind(String symbol, boolean fits, String stale, FunctionDescriptor wanted) {
    MethodType type = wanted.toMethodType();
    if (whyMissing != null) {
      return throwing(type, () -> new UnsatisfiedLinkError(whyMissing));
    }
    Optional<MemorySegment> function = symbols.find(symbol);
    if (function.isEmpty() || !fits) {
      return throwing(type, () -> TensorException.Kind.STALE.error(stale, symbol));
    }
    MemoryLayout[] parameters = packed(wanted.argumentLayouts().toArray(MemoryLayout[]::new));
    FunctionDescriptor descriptor = describe(wanted.returnLayout().orElse(null), parameters);
    return MethodHandles.explicitCastArguments(
        TensorNative.downcall(function.get(), descriptor), type);
  }

  private static FunctionDescriptor describe(MemoryLayout returns, MemoryLayout[] parameters) {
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

  private static MethodHandle throwing(MethodType type, Supplier<Throwable> failure) {
    MethodHandle raise;
    try {
      MethodType signature = MethodType.methodType(Object.class, Supplier.class);
      raise = MethodHandles.lookup().findStatic(NativeLibrary.class, "raise", signature);
    } catch (ReflectiveOperationException missing) {
      throw new AssertionError(missing);
    }
    return MethodHandles.dropArguments(raise.bindTo(failure), 0, type.parameterList()).asType(type);
  }

  private static Object raise(Supplier<Throwable> failure) throws Throwable {
    throw failure.get();
  }
}
