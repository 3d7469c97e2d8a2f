package dlpack;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** The structs that consumers hold, and their deleter, which reads none of their fields. */
final class TensorExports {
  private record Export(MemorySegment deleterField, TensorOwner owner, boolean isImported) {}

  /** Its scope marks the pointers that we hand out, which shows a deleted one for what it is. */
  private static final Arena MARK = Arena.ofAuto();

  /** By address. This is also what keeps buffers and automatic arenas from being collected. */
  private static final Map<Long, Export> LIVE = new HashMap<>();

  private static final Consumer<MemorySegment> DELETE = TensorExports::delete;

  /**
   * It is registered only while there are exports. That keeps this class loaded for their deleter,
   * and lets it be unloaded afterwards.
   */
  private static final Thread SHUTDOWN_HOOK =
      Thread.ofPlatform()
          .name("tensor exports")
          .inheritInheritableThreadLocals(false)
          .unstarted(TensorExports::detach);

  private static MemorySegment deleter = TensorNative.deleterFor(DELETE);

  /** Lets an import skip the lock. Whoever has one of these structs got it after this was set. */
  private static volatile boolean hasExports;

  private TensorExports() {}

  /** Sets the deleter of a block from {@code malloc}. It will free that and release the owner. */
  static synchronized MemorySegment register(
      MemorySegment block, long deleterOffset, TensorOwner owner) {
    if (LIVE.isEmpty()) {
      watchShutdown(true);
    }
    MemorySegment deleterField = block.asSlice(deleterOffset, ValueLayout.ADDRESS);
    deleterField.set(ValueLayout.ADDRESS, 0, deleter);
    LIVE.put(block.address(), new Export(deleterField, owner, false));
    hasExports = true;
    return TensorNative.in(MARK, block);
  }

  /**
   * Refuses the second import of one of these structs, which would be deleted twice. Returns the
   * source of the struct's memory.
   */
  static MemorySegment.Scope claim(MemorySegment struct) {
    boolean mayBeOurs = hasExports || struct.scope().equals(MARK.scope());
    return mayBeOurs ? claimIfOurs(struct) : TensorOwner.NO_ARENA;
  }

  private static synchronized MemorySegment.Scope claimIfOurs(MemorySegment struct) {
    Export export = LIVE.get(struct.address());
    if (export == null && !struct.scope().equals(MARK.scope())) {
      return TensorOwner.NO_ARENA;
    }
    if (export == null || export.isImported()) {
      throw new IllegalStateException(
          "expected an unused export, got one that was imported or deleted already: export again");
    }
    LIVE.put(struct.address(), new Export(export.deleterField(), export.owner(), true));
    return export.owner().source();
  }

  static void delete(MemorySegment block) {
    Export export;
    synchronized (TensorExports.class) {
      export = LIVE.remove(block.address());
      if (LIVE.isEmpty()) {
        hasExports = false;
        watchShutdown(false);
      }
    }
    if (export != null) {
      TensorNative.free(block.address());
      export.owner().release();
    }
  }

  private static void watchShutdown(boolean isNeeded) {
    try {
      if (isNeeded) {
        Runtime.getRuntime().addShutdownHook(SHUTDOWN_HOOK);
      } else {
        Runtime.getRuntime().removeShutdownHook(SHUTDOWN_HOOK);
      }
    } catch (IllegalStateException shuttingDown) {
      detach();
    }
  }

  /**
   * Native destructors run after the JVM has gone, when a call into it crashes. From here on the
   * deleter is C's {@code free}, and owners are leaked.
   */
  private static synchronized void detach() {
    deleter = TensorNative.FREE;
    for (Export export : LIVE.values()) {
      export.deleterField().set(ValueLayout.ADDRESS, 0, deleter);
    }
  }
}
