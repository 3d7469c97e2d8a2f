package dlpack;

import java.lang.foreign.AddressLayout;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/**
 * For generated wrappers: a callback parameter of a plain C library, which any thread may call. It
 * stores the C arguments as cells, for the same kind of body that a {@link NativeCallback} has.
 *
 * <p>Making a C function takes far longer than a call, so each is used again. It serves one call at
 * a time, and therefore needs no user data.
 *
 * @param <F> its functional interface
 */
public final class NativeUpcall<F> {
  /** A parameter of the C function. Each {@code offset} is that of a cell among the arguments. */
  public static final class Parameter {
    private interface Store {
      void run(long arguments, Object value);
    }

    private final MemoryLayout layout;
    private final Store store;

    private Parameter(MemoryLayout layout, Store store) {
      this.layout = layout;
      this.store = store;
    }

    /** The user data. */
    public static Parameter context() {
      return new Parameter(ValueLayout.ADDRESS, (arguments, value) -> {});
    }

    /** A cell by value, or the pointer in that of a list, of bytes or of text. */
    public static Parameter value(MemoryLayout layout, long offset) {
      return new Parameter(layout, (arguments, value) -> store(arguments + offset, layout, value));
    }

    /** A pointer to a cell of so many bytes, which messages call {@code name}. */
    public static Parameter pointer(String name, long offset, long size) {
      return new Parameter(
          ValueLayout.ADDRESS,
          (arguments, value) -> {
            long cell = ((MemorySegment) value).address();
            if (cell == 0) {
              throw NativeReader.nullRefusal().ofCallbackArgument(name);
            }
            TensorNative.at(arguments + offset, size).copyFrom(TensorNative.at(cell, size));
          });
    }

    /** The length in the cell of a list, of bytes or of text. */
    public static Parameter length(ValueLayout layout, boolean isSigned, long offset) {
      long mask = isSigned ? -1 : -1L >>> (Long.SIZE - layout.byteSize() * Byte.SIZE);
      return new Parameter(
          layout,
          (arguments, value) -> {
            long length = value instanceof Character it ? it : ((Number) value).longValue();
            NativeNumber.store(arguments + offset + Long.BYTES, length & mask);
          });
    }

    private static void store(long at, MemoryLayout layout, Object value) {
      if (layout instanceof GroupLayout) {
        TensorNative.at(at, layout.byteSize()).copyFrom((MemorySegment) value);
      } else {
        NativeNumber.store(at, value instanceof MemorySegment it ? it.address() : value);
      }
    }
  }

  /** A C function. If a library calls it after its loan, it only returns {@code onError}. */
  private final class Stub implements Function<Object[], Object> {
    final MemorySegment function = TensorNative.functionFor(this, descriptor);
    volatile Loan loan;

    @Override
    public Object apply(Object[] values) {
      Loan current = loan;
      return current == null ? onError : current.answer(values);
    }
  }

  /** One function of the caller's, for the time of one call. */
  final class Loan {
    private final NativeCall outer;
    private final F callback;
    private final Stub stub;
    private final int[] openLoans;
    private final AtomicBoolean hasThrown = new AtomicBoolean();

    private Loan(NativeCall outer, F callback, Stub stub, int[] openLoans) {
      this.outer = outer;
      this.callback = callback;
      this.stub = stub;
      this.openLoans = openLoans;
    }

    void close() {
      openLoans[0]--;
      stub.loan = null;
      idle.push(stub);
    }

    /** It never throws, because that would end the JVM. */
    private Object answer(Object[] values) {
      try {
        return hasThrown.get() ? onError : run(callback, values);
      } catch (Throwable failure) {
        if (!hasThrown.getAndSet(true)) {
          outer.callbackThrew(failure);
        }
        return onError;
      }
    }
  }

  private static final PerThread<int[]> OPEN_LOANS = new PerThread<>(() -> new int[1]);

  private final String name;
  private final NativeCallback.Body<F> body;
  private final long argumentsSize;
  private final ValueLayout returns;
  private final Object onError;
  private final Parameter[] parameters;
  private final FunctionDescriptor descriptor;
  private final Deque<Stub> idle = new ConcurrentLinkedDeque<>();

  /**
   * Describes a parameter.
   *
   * @param name what messages call it
   * @param argumentsSize the bytes of all cells that the body reads
   * @param returns null for {@code void}
   * @param onError the C result from the first exception on, in the Java type of that layout
   */
  public NativeUpcall(
      String name,
      NativeCallback.Body<F> body,
      long argumentsSize,
      ValueLayout returns,
      Object onError,
      Parameter... parameters) {
    this.name = name;
    this.body = body;
    this.argumentsSize = argumentsSize;
    this.returns = returns;
    this.onError = onError;
    this.parameters = parameters;
    var layouts = Arrays.stream(parameters).map(it -> it.layout).toArray(MemoryLayout[]::new);
    this.descriptor = NativeLibrary.describe(returns, layouts);
  }

  /** Returns a C function that is valid until the call is closed, or a null pointer for null. */
  public MemorySegment lend(NativeCall call, F callback) {
    if (callback == null) {
      return MemorySegment.NULL;
    }
    int[] openLoans = OPEN_LOANS.get();
    TensorUpcall.checkRoom(openLoans[0]);
    Stub known = idle.poll();
    Stub stub = known == null ? new Stub() : known;
    stub.loan = new Loan(call, callback, stub, openLoans);
    call.hold(stub.loan);
    openLoans[0]++;
    return stub.function;
  }

  private Object run(F callback, Object[] values) {
    NativeReader in = new NativeReader();
    try (NativeCall scratch = NativeCall.begin()) {
      long arguments = scratch.reserve(argumentsSize, Long.BYTES);
      long result = scratch.reserve(Long.BYTES, Long.BYTES);
      for (int at = 0; at < values.length; at++) {
        parameters[at].store.run(arguments, values[at]);
      }
      body.run(callback, in, arguments, new NativeWriter(scratch, true), result);
      return returns == null ? null : resultAt(result);
    } catch (NativeRefusal refusal) {
      throw refusal.ofCallbackResult(name);
    } finally {
      in.close();
    }
  }

  private Object resultAt(long at) {
    MemorySegment memory = TensorNative.MEMORY;
    if (returns.equals(NativeLibrary.UINT8)) {
      return Byte.toUnsignedInt(TensorNative.byteAt(at));
    }
    return switch (returns) {
      case ValueLayout.OfBoolean it -> memory.get(it, at);
      case ValueLayout.OfByte it -> memory.get(it, at);
      case ValueLayout.OfShort it -> memory.get(it, at);
      case ValueLayout.OfChar it -> memory.get(it, at);
      case ValueLayout.OfInt it -> memory.get(it, at);
      case ValueLayout.OfLong it -> memory.get(it, at);
      case ValueLayout.OfFloat it -> memory.get(it, at);
      case ValueLayout.OfDouble it -> memory.get(it, at);
      case AddressLayout it -> memory.get(it, at);
    };
  }
}
