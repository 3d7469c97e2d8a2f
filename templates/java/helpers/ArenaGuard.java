package dlpack;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;

/**
 * Keeps the arenas of the tensors in lists and records open during a call. The JVM does so only for
 * a downcall's own arguments. So they go to a C function that ignores them and calls back into
 * Java, and the real call is made from there.
 */
final class ArenaGuard {
  private static final int POINTERS_PER_CALL = 32;

  /** Each of those calls takes stack. */
  private static final int MAX_ARENAS = 1024;

  private static final MethodHandle HOLD = bindHold();

  private final Map<MemorySegment.Scope, MemorySegment> pointers = new HashMap<>();

  private final class Holding extends TensorUpcall {
    final Iterator<MemorySegment> unheld = pointers.values().iterator();
    final NativeCall.Invocation invocation;
    Throwable failure;

    Holding(NativeCall.Invocation invocation) {
      this.invocation = invocation;
    }

    @Override
    int call(long arguments, long result, long error) {
      try {
        if (!unheld.hasNext()) {
          return invocation.run();
        }
        MemorySegment[] held = new MemorySegment[POINTERS_PER_CALL];
        Arrays.setAll(held, at -> unheld.hasNext() ? unheld.next() : MemorySegment.NULL);
        return (int) HOLD.invokeExact(context(), held);
      } catch (Throwable thrown) {
        failure = thrown;
        return 0;
      }
    }
  }

  void add(MemorySegment pointer) {
    pointers.putIfAbsent(pointer.scope(), pointer);
    if (pointers.size() > MAX_ARENAS) {
      throw TensorException.Kind.TOO_LARGE.error(
          "expected memory of at most %d confined or shared arenas in one call, got more",
          MAX_ARENAS);
    }
  }

  /** Runs a call, unless an arena is closed or belongs to another thread. */
  int around(NativeCall.Invocation invocation) throws Throwable {
    Holding holding = new Holding(invocation);
    int status = holding.call(0, 0, 0);
    holding.close();
    if (holding.failure != null) {
      throw holding.failure;
    }
    return status;
  }

  /** On every system the caller removes a function's arguments, so there may be too many. */
  private static MethodHandle bindHold() {
    var held = Collections.nCopies(POINTERS_PER_CALL, ValueLayout.ADDRESS);
    FunctionDescriptor type =
        FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_LONG)
            .appendArgumentLayouts(held.toArray(MemoryLayout[]::new));
    return TensorNative.downcall(TensorUpcall.FUNCTION, type)
        .asSpreader(MemorySegment[].class, POINTERS_PER_CALL);
  }
}
