package dlpack;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Tensors that were closed while a native call or a channel had one of their segments. A wrapper's
 * call retries them as it ends. The JDK does not tell of the end of any other use, so a thread
 * polls for as long as there are any.
 */
final class PendingCloses {
  private static final long POLL_NANOS = 10_000_000;

  private static final List<Tensor> TENSORS = new ArrayList<>();

  /** Each call reads this, which spares it the lock. */
  private static volatile boolean isPolling;

  private PendingCloses() {}

  static void add(Tensor tensor) {
    synchronized (TENSORS) {
      TENSORS.add(tensor);
      if (!isPolling) {
        Thread.ofPlatform()
            .name("tensor closes")
            .daemon()
            .inheritInheritableThreadLocals(false)
            .start(PendingCloses::poll);
        isPolling = true;
      }
    }
    // The call may have ended just before it could see this tensor.
    retry();
  }

  /** Releases the tensors whose segments are no longer in use. */
  static void retry() {
    if (isPolling) {
      takeUnused().forEach(Tensor::release);
    }
  }

  private static List<Tensor> takeUnused() {
    List<Tensor> unused = new ArrayList<>();
    synchronized (TENSORS) {
      TENSORS.removeIf(tensor -> tensor.tryCloseSegments() && unused.add(tensor));
    }
    return unused;
  }

  private static void poll() {
    while (true) {
      LockSupport.parkNanos(POLL_NANOS);
      retry();
      synchronized (TENSORS) {
        if (TENSORS.isEmpty()) {
          isPolling = false;
          return;
        }
      }
    }
  }
}
