import dlpack.*;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.*;

/** Runs a case, and prints it as the table has it. */
class Cases {
  static final DLDataType FLOAT32 = DLDataType.of(float.class);

  static void run(String name, Callable<Object> body) {
    String outcome;
    try {
      outcome = "OK\t" + show(body.call());
    } catch (TensorException error) {
      outcome = error.kind() + "\t" + error.getMessage();
    } catch (IllegalStateException closed) {
      outcome = "RELEASED\t" + closed.getMessage();
    } catch (UnsatisfiedLinkError missing) {
      outcome = "MISSING\t" + missing.getMessage();
    } catch (Exception other) {
      throw new AssertionError(name, other);
    }
    System.out.println(name + "\t" + outcome);
  }

  static void runVoid(String name, Runnable body) {
    run(name, () -> { body.run(); return "done"; });
  }

  static String all(Object... values) {
    return show(values);
  }

  /** Closes the tensors that it shows. */
  static String show(Object value) {
    return switch (value) {
      case null -> "none";
      case List<?> it -> show(it.toArray());
      case Optional<?> it -> it.map(Cases::show).orElse("none");
      case OptionalInt it -> it.isPresent() ? show(it.getAsInt()) : "none";
      case OptionalLong it -> it.isPresent() ? show(it.getAsLong()) : "none";
      case Float it -> show(it.doubleValue());
      case Double it -> BigDecimal.valueOf(it).stripTrailingZeros().toPlainString();
      case MemorySegment it -> show(it.toArray(ValueLayout.JAVA_FLOAT));
      case Tensor it -> {
        try (it) {
          Class<?> type = it.dtype().equals(FLOAT32) ? float[].class : BigInteger[].class;
          yield (it + ": " + show(it.toArray(type))).strip();
        }
      }
      case Object it when it.getClass().isArray() ->
          IntStream.range(0, Array.getLength(it))
              .mapToObj(at -> show(Array.get(it, at)))
              .collect(Collectors.joining(" "));
      default -> value.toString();
    };
  }

  static MemorySegment floats(float... values) {
    return Arena.ofAuto().allocateFrom(ValueLayout.JAVA_FLOAT, values);
  }

  /** The table's V. */
  static MemorySegment v() {
    return floats(1, 2, 3, 4);
  }

  /** Views the floats from one index up to another. */
  static TensorView part(MemorySegment floats, int from, int to) {
    return TensorView.of(floats.asSlice(from * 4L, (to - from) * 4L), FLOAT32);
  }

  /** Prints the memory after a change. */
  static void after(String name, MemorySegment memory, Consumer<MemorySegment> change) {
    run(name, () -> { change.accept(memory); return memory; });
  }

  static TensorMetadata layout(String dtype, long... shape) {
    return TensorMetadata.of(DLDataType.parse(dtype), shape);
  }

  static void inParallel(Runnable... bodies) throws InterruptedException {
    for (Thread thread : Stream.of(bodies).map(Thread.ofPlatform()::start).toList()) {
      thread.join();
    }
  }
}
