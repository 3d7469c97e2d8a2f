package dlpack;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * Java code that native code can call on this thread, until it is closed. All share one C function,
 * because making one takes far longer than a call. They are closed in reverse order.
 */
abstract class TensorUpcall {
  /** Running out of stack under a native caller would end the JVM. */
  private static final int MAX_OPEN = 64;

  private static final PerThread<List<TensorUpcall>> OPEN = new PerThread<>(ArrayList::new);

  private static final ToIntFunction<long[]> DISPATCH =
      words -> OPEN.get().get((int) words[0]).call(words[1], words[2], words[3]);

  /** An {@code int (void *context, void *arguments, void *result, dlpack_error *error)}. */
  static final MemorySegment FUNCTION = TensorNative.callbackFor(DISPATCH);

  private final List<TensorUpcall> open = OPEN.get();
  private final int context = open.size();

  TensorUpcall() {
    checkRoom(context);
    open.add(this);
  }

  /** Refuses another callback on a thread that has so many open. */
  static void checkRoom(int open) {
    if (open == MAX_OPEN) {
      throw TensorException.Kind.TOO_LARGE.error(
          "expected at most %d callbacks inside each other, got more", MAX_OPEN);
    }
  }

  /** It never throws, because that would end the JVM. */
  abstract int call(long arguments, long result, long error);

  /** Returns what {@link #FUNCTION} needs to find this. */
  final long context() {
    return context;
  }

  void close() {
    open.removeLast();
  }
}
