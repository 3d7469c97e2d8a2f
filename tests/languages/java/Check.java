import dlpack.DLDataType;
import dlpack.Tensor;
import dlpack.TensorException;
import dlpack.TensorMetadata;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Test classes extend this, because the default package allows no static imports. */
class Check {
  /** Runs each public method that has no parameters, and exits. */
  static void runTests(String title, Class<?>... classes) {
    List<Method> tests =
        Stream.of(classes)
            .flatMap(type -> Stream.of(type.getDeclaredMethods()))
            .filter(method -> Modifier.isPublic(method.getModifiers()))
            .filter(method -> method.getParameterCount() == 0)
            .toList();
    long failed = tests.stream().filter(test -> !passes(test)).count();
    System.out.println(title + ": " + (tests.size() - failed) + " passed, " + failed + " failed");
    System.exit(failed == 0 && !tests.isEmpty() ? 0 : 1);
  }

  private static boolean passes(Method test) {
    try {
      test.invoke(null);
      return true;
    } catch (ReflectiveOperationException failure) {
      System.out.print("FAILED " + test.getName() + ": ");
      failure.getCause().printStackTrace(System.out);
      return false;
    }
  }

  static void check(boolean holds, String what) {
    if (!holds) {
      throw new AssertionError(what);
    }
  }

  static void equal(Object expected, Object found) {
    if (!Objects.deepEquals(expected, found)) {
      throw new AssertionError(
          "expected, found: " + Arrays.deepToString(new Object[] {expected, found}));
    }
  }

  static <T extends Throwable> T raises(Class<T> type, Runnable action) {
    try {
      action.run();
    } catch (RuntimeException error) {
      if (!type.isInstance(error)) {
        throw error;
      }
      return type.cast(error);
    }
    throw new AssertionError("expected " + type);
  }

  static void refused(TensorException.Kind kind, String words, Runnable action) {
    TensorException error = raises(TensorException.class, action);
    check(error.kind() == kind && error.getMessage().contains(words), error.kind() + " " + error);
  }

  /** Collects until something has happened. Only a failure takes long. */
  static void collectUntil(BooleanSupplier done) {
    long deadline = System.nanoTime() + 30_000_000_000L;
    do {
      check(System.nanoTime() < deadline, "it was never collected");
      System.gc();
      for (int waits = 0; waits < 100 && !done.getAsBoolean(); waits++) {
        LockSupport.parkNanos(200_000);
      }
    } while (!done.getAsBoolean());
  }

  /** Collects, and waits until the library's cleaner has worked through what that found. */
  static void collect() {
    var cleaner = new AtomicReference<Thread>();
    System.gc();
    var nothing = TensorMetadata.of(DLDataType.of(int.class), 0);
    Tensor.fromPointer(0, nothing, () -> cleaner.set(Thread.currentThread()), 0, false);
    // Its queue has no order, so it is done only when it waits for more, or has ended.
    var idle = Set.of(Thread.State.WAITING, Thread.State.TERMINATED);
    collectUntil(() -> cleaner.get() != null && idle.contains(cleaner.get().getState()));
  }
}
