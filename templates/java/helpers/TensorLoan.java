package dlpack;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;

/**
 * A {@code DLTensor*} for a native function that does not keep it. It belongs to the thread that
 * made it. If it is not closed, it ends after it and its pointer have been collected, unless its
 * memory is from an arena that can be closed.
 *
 * <p>Native memory is not copied. Closing a lent {@link Tensor} takes effect when the loan ends,
 * and the JVM refuses to close a lent arena while a function has the pointer. The Java heap is
 * copied, because the collector may move it: when the loan starts, and unless it is read-only, back
 * when it is closed. Two loans of one array have two copies.
 */
public final class TensorLoan implements AutoCloseable {
  private final Thread thread = Thread.currentThread();
  private final NativeCall call;
  private MemorySegment pointer;

  // Both are null if the pointer has the scope of the memory's own arena, to keep that open.
  private Arena arena;
  private Cleaner.Cleanable cleanable;

  TensorLoan(TensorLike tensor, boolean isWritten) {
    TensorMetadata metadata = tensor.metadata();
    if (isWritten && NativeArguments.isReadOnly(tensor)) {
      throw TensorException.Kind.READ_ONLY.error(
          "expected a writable tensor, got read-only %s: use lendReadOnly", metadata);
    }
    NativeArguments.checkNotPadded(metadata);
    NativeArguments.checkAligned(tensor, TensorData.alignmentOf(metadata.dtype()));
    call = NativeCall.begin(null);
    try {
      pointer = call.lend(tensor, isWritten, TensorExchange.BORROWED);
    } catch (RuntimeException | Error failure) {
      call.close();
      throw failure;
    }
    call.returned();
    if (!TensorSources.isCloseable(pointer)) {
      arena = Arena.ofConfined();
      pointer = TensorNative.in(arena, pointer);
      cleanable = TensorCleanup.register(arena.scope(), call::releaseArguments);
    }
  }

  /**
   * Returns what the function takes, which is valid until the loan is closed. It always has
   * strides.
   *
   * @throws IllegalStateException if the loan is closed
   */
  public MemorySegment pointer() {
    if (pointer == null) {
      throw new IllegalStateException("the loan is closed");
    }
    return pointer;
  }

  /** Ends the loan. Later calls do nothing. */
  @Override
  public void close() {
    if (Thread.currentThread() != thread) {
      throw new WrongThreadException("expected the thread that made the loan, " + thread);
    }
    if (pointer == null) {
      return;
    }
    if (arena != null) {
      arena.close();
    }
    pointer = null;
    try {
      call.close();
    } finally {
      if (cleanable != null) {
        cleanable.clean();
      }
      Reference.reachabilityFence(this);
    }
  }
}
