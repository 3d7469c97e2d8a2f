package dlpack;

import java.lang.ref.WeakReference;
import java.util.function.Supplier;

/**
 * A scratch value for each thread, which lasts at least while it is in use. It is held weakly,
 * because a plain {@link ThreadLocal} would keep this class's loader for as long as the thread.
 */
final class PerThread<T> {
  private final ThreadLocal<WeakReference<T>> values = new ThreadLocal<>();
  private final Supplier<T> make;

  PerThread(Supplier<T> make) {
    this.make = make;
  }

  T get() {
    WeakReference<T> known = values.get();
    T value = known == null ? null : known.get();
    return value != null ? value : renew();
  }

  private T renew() {
    T value = make.get();
    values.set(new WeakReference<>(value));
    return value;
  }
}
