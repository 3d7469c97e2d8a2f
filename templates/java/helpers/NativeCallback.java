package dlpack;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;

/**
 * For generated wrappers: a parameter that is a callback.
 *
 * @param <F> its functional interface
 * @param name what messages call it
 * @param body calls a function of that interface
 */
public record NativeCallback<F>(String name, Body<F> body) {
  /** Reads the arguments, calls a function with them, and writes its result. */
  public interface Body<F> {
    /** Runs once for each call from the library. */
    void run(F callback, NativeReader in, long arguments, NativeWriter out, long result);
  }

  /** Returns a pointer that is valid until the call is closed, or a null pointer for null. */
  public MemorySegment lend(NativeCall call, F callback) {
    if (callback == null) {
      return MemorySegment.NULL;
    }
    long cell = call.reserve(2 * Long.BYTES, Long.BYTES);
    Lent<F> lent = new Lent<>(this, call, callback);
    call.hold(lent);
    NativeWriter.pair(cell, TensorUpcall.FUNCTION.address(), lent.context());
    return MemorySegment.ofAddress(cell);
  }

  /** One function, for the time of one call. */
  static final class Lent<F> extends TensorUpcall {
    private final NativeCallback<F> parameter;
    private final NativeCall outer;
    private final F callback;
    private NativeCall.Frame frame;

    /** Holds the last result, which the library reads after the callback has returned. */
    private NativeCall reply;

    Lent(NativeCallback<F> parameter, NativeCall outer, F callback) {
      this.parameter = parameter;
      this.outer = outer;
      this.callback = callback;
    }

    @Override
    int call(long arguments, long result, long error) {
      try {
        run(arguments, result);
        return 0;
      } catch (Throwable failure) {
        outer.callbackThrew(failure);
        describe(failure, error);
        return 1;
      }
    }

    @Override
    void close() {
      super.close();
      closeReply();
    }

    private void run(long arguments, long result) {
      closeReply();
      frame = frame == null ? outer.newFrame() : frame;
      reply = NativeCall.begin(frame);
      NativeReader in = new NativeReader();
      try {
        parameter.body().run(callback, in, arguments, new NativeWriter(reply, true), result);
        reply.placeHeapCopies();
      } catch (NativeRefusal refusal) {
        throw refusal.ofCallbackResult(parameter.name());
      } finally {
        in.close();
      }
      reply.giveAll();
      reply.returned();
    }

    private void closeReply() {
      if (reply != null) {
        reply.close();
      }
    }

    private static void describe(Throwable failure, long error) {
      try {
        byte[] text = failure.toString().getBytes(StandardCharsets.UTF_8);
        int length = Math.min(text.length, TensorConvention.ERROR_BYTES - 1);
        MemorySegment.copy(text, 0, TensorNative.MEMORY, ValueLayout.JAVA_BYTE, error, length);
        TensorNative.MEMORY.set(ValueLayout.JAVA_BYTE, error + length, (byte) 0);
      } catch (Throwable unprintable) {
        // The library has left an empty message there.
      }
    }
  }
}
