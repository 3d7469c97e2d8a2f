package dlpack;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.lang.reflect.UndeclaredThrowableException;

/**
 * For generated wrappers: one call of a native function, on one thread. It makes the pointers that
 * the function takes, and holds what they point to until it is closed. A null argument becomes a
 * null pointer.
 */
public final class NativeCall implements SegmentAllocator, AutoCloseable {
  private static final long ERROR_SIZE = 512;
  private static final long FRAME_SIZE = 4096;

  /** A platform thread uses one frame again and again, so most calls need no {@code malloc}. */
  private static final PerThread<Frame> FRAMES =
      new PerThread<>(() -> new Frame(Arena.ofAuto().allocate(FRAME_SIZE, Long.BYTES)));

  /** Memory for the error's message, and then for whatever fits. */
  static final class Frame {
    final MemorySegment memory;
    final TensorStructs structs;
    final long start;
    boolean isInUse;

    Frame(MemorySegment memory) {
      this.memory = memory;
      structs = TensorStructs.in(memory);
      start = memory.address();
    }
  }

  /** A list of what must outlive the function. */
  private record Held(Object object, Held earlier) {}

  /** A tensor for the function to keep, which is ours to delete until the function has it. */
  private record Export(long struct, boolean needsSuccess) {}

  /** Memory from {@code malloc}, which unlike a confined arena's can be freed on any thread. */
  private record Block(long address) {}

  private Frame frame;
  private long next;
  private Held held;
  private HeapCopies heap;
  private NativeResult parts;
  private NativeHolds holds;
  private boolean hasRun;
  private boolean hasFailed;

  private NativeCall(Frame frame) {
    this.frame = frame;
    frame.isInUse = true;
    next = frame.start + ERROR_SIZE;
  }

  /** Starts a call. */
  public static NativeCall begin() {
    // A program may have millions of virtual threads, and a deleter may make a call inside another.
    return begin(Thread.currentThread().isVirtual() ? null : FRAMES.get());
  }

  /** Starts a call in a frame of its own if this one is null or in use. */
  static NativeCall begin(Frame frame) {
    if (frame != null && !frame.isInUse) {
      return new NativeCall(frame);
    }
    NativeCall call = new NativeCall(new Frame(TensorNative.allocate(FRAME_SIZE)));
    call.hold(new Block(call.frame.start));
    return call;
  }

  /** Returns or throws what a method handle threw, which for a downcall is never checked. */
  public static RuntimeException unchecked(Throwable failure) {
    if (failure instanceof Error error) {
      throw error;
    }
    return failure instanceof RuntimeException known
        ? known
        : new UndeclaredThrowableException(failure);
  }

  /** Returns memory that is not cleared, and is valid until the call is closed. */
  @Override
  public MemorySegment allocate(long size, long alignment) {
    return TensorNative.MEMORY.asSlice(reserve(size, alignment), size);
  }

  /**
   * Returns a {@code const DLManagedTensorVersioned*} with no deleter. Its arena is that of the
   * elements, so that cannot be closed while a native function has the pointer.
   */
  public MemorySegment lend(TensorLike tensor) {
    return lend(tensor, false, TensorExchange.VERSIONED);
  }

  /** The same for a function that writes, after which a copy of heap memory is copied back. */
  public MemorySegment lendWritable(TensorLike tensor) {
    return lend(tensor, true, TensorExchange.VERSIONED);
  }

  MemorySegment lend(TensorLike tensor, boolean isWritten, TensorExchange.Form form) {
    MemorySegment.Scope scope = TensorOwner.NO_ARENA;
    long struct = 0;
    if (tensor instanceof Tensor owned) {
      scope = holdMemory(owned);
      struct = describe(owned.description());
    } else if (tensor instanceof TensorView view && view.isNative()) {
      scope = view.segment().scope();
      // It is what keeps a direct buffer from being collected.
      hold(scope);
      struct = describe(view.data());
    } else if (tensor instanceof TensorView view) {
      struct = reserve(TensorStructs.lentSize(view.metadata()), Long.BYTES);
      heap = heap == null ? new HeapCopies(this) : heap;
      heap.add(view, struct, isWritten);
    }
    if (form != TensorExchange.VERSIONED && struct != 0) {
      struct = TensorStructs.lentAs(form, struct);
    }
    return TensorNative.guarding(scope, struct);
  }

  /**
   * Returns a {@code DLManagedTensorVersioned*} for the function to keep. It shares the memory of a
   * {@link Tensor} as {@link Tensor#toRaw} does, and has a copy of a {@link TensorView}.
   */
  public MemorySegment give(String name, TensorLike tensor) {
    return give(name, tensor, TensorExchange.VERSIONED, false);
  }

  MemorySegment give(String name, TensorLike tensor, TensorExchange.Form form, boolean onSuccess) {
    if (tensor == null) {
      return MemorySegment.NULL;
    }
    try {
      if (tensor instanceof Tensor owned) {
        return TensorNative.guarding(holdMemory(owned), export(owned, form, onSuccess));
      }
      try (Tensor copy = Tensor.copyOf((TensorView) tensor)) {
        return MemorySegment.ofAddress(export(copy, form, onSuccess));
      }
    } catch (TensorException refusal) {
      throw NativeArguments.named(name, refusal);
    }
  }

  /** Returns a {@code const char*} in UTF-8. */
  public MemorySegment text(String name, String text) {
    if (text == null) {
      return MemorySegment.NULL;
    }
    NativeArguments.checkText(name, text);
    return allocateFrom(text);
  }

  /** Returns a pointer to a copy of a boxed primitive. */
  public MemorySegment optional(Object value) {
    return switch (value) {
      case null -> MemorySegment.NULL;
      case Boolean it -> allocateFrom(ValueLayout.JAVA_BYTE, (byte) (it ? 1 : 0));
      case Byte it -> allocateFrom(ValueLayout.JAVA_BYTE, it);
      case Short it -> allocateFrom(ValueLayout.JAVA_SHORT, it);
      case Character it -> allocateFrom(ValueLayout.JAVA_CHAR, it);
      case Integer it -> allocateFrom(ValueLayout.JAVA_INT, it);
      case Long it -> allocateFrom(ValueLayout.JAVA_LONG, it);
      case Float it -> allocateFrom(ValueLayout.JAVA_FLOAT, it);
      default -> allocateFrom(ValueLayout.JAVA_DOUBLE, (Double) value);
    };
  }

  /** Returns an object's handle, which the collector leaves open until the call is closed. */
  public MemorySegment handle(NativeHandle handle) {
    hold(handle);
    return handle == null ? MemorySegment.NULL : handle.value();
  }

  /** The same for a plain C function. The object is not released until the call is closed. */
  public MemorySegment handle(String name, NativeHandle handle) {
    if (handle != null) {
      hold(handle.acquire(name));
    }
    return handle(handle);
  }

  /** Returns a {@code dlpack_error*}. */
  public MemorySegment error() {
    return MemorySegment.ofAddress(frame.start);
  }

  /**
   * Takes the function's {@code dlpack_status}, and throws unless that is 0.
   *
   * @param wholeMessage the library's function that gives an error's text without a cut
   */
  public void check(int status, MemorySegment wholeMessage) {
    hasRun = true;
    if (status != 0) {
      throw TensorException.ofStatus(status, TensorNative.message(wholeMessage, frame.start));
    }
  }

  /** Notes that a plain C function has run. */
  public void returned() {
    hasRun = true;
  }

  /**
   * Notes that a plain C function has failed, and returns its error.
   *
   * @param result what it returned, or null for a null pointer
   * @param message the function that gives the text, or null
   */
  public TensorException failure(String symbol, Long result, MethodHandle message)
      throws Throwable {
    hasFailed = true;
    MemorySegment text = MemorySegment.NULL;
    if (message != null && message.type().parameterCount() == 0) {
      text = (MemorySegment) message.invokeExact();
    } else if (message != null) {
      MethodType wide = MethodType.methodType(MemorySegment.class, long.class);
      text = (MemorySegment) MethodHandles.explicitCastArguments(message, wide).invoke(result);
    }
    String reason = text.address() == 0 ? "" : TensorNative.MEMORY.getString(text.address());
    return reason.isEmpty()
        ? TensorException.Kind.FAILED.error("`%s` returned %d", symbol, result)
        : TensorException.Kind.FAILED.error("%s", reason);
  }

  /** Returns the reader of the function's result. What it has refused, {@link #close} throws. */
  public NativeResult parts() {
    return parts == null ? parts = new NativeResult() : parts;
  }

  /** Returns the means to pass arguments that hold others, or are held after the call. */
  public NativeHolds holds() {
    return holds == null ? holds = new NativeHolds(this) : holds;
  }

  /** Copies writes back to the heap, even after a failure, and lets go of the arguments. */
  @Override
  public void close() {
    if (frame == null) {
      return;
    }
    try {
      // First, because the parts of a result may point into the arguments.
      if (parts != null) {
        parts.closeIfRefused();
      }
      if (heap != null && hasRun) {
        heap.writeBack();
      }
    } finally {
      letGoOfAll();
    }
    if (parts != null) {
      parts.check();
    }
  }

  /** Lets go of the arguments, unless that has been done, and writes nothing back. */
  void letGoOfAll() {
    if (frame != null) {
      frame.isInUse = false;
      frame = null;
      for (; held != null; held = held.earlier()) {
        letGo(held.object());
      }
      PendingCloses.retry();
    }
  }

  private long reserve(long size, long alignment) {
    long address = (next + alignment - 1) & -alignment;
    if (size >= 0 && size <= frame.start + FRAME_SIZE - address) {
      next = address + size;
      return address;
    }
    long block = TensorNative.allocate(Math.addExact(size, alignment)).address();
    hold(new Block(block));
    return (block + alignment - 1) & -alignment;
  }

  private long describe(TensorData data) {
    long struct = reserve(TensorStructs.lentSize(data.metadata()), Long.BYTES);
    write(struct, data);
    return struct;
  }

  /** Fills a struct that was reserved for lending. */
  void write(long struct, TensorData data) {
    long offset = struct - frame.start;
    if (offset >= 0 && offset < FRAME_SIZE) {
      frame.structs.writeLent((int) offset, data);
    } else {
      long size = TensorStructs.lentSize(data.metadata());
      TensorStructs.in(TensorNative.at(struct, size)).writeLent(0, data);
    }
  }

  private long export(Tensor tensor, TensorExchange.Form form, boolean needsSuccess) {
    long struct = tensor.toRaw(form).address();
    hold(new Export(struct, needsSuccess));
    return struct;
  }

  /** Holds a tensor until the call is closed, and returns the scope of its arena. */
  MemorySegment.Scope holdMemory(Tensor tensor) {
    TensorOwner owner = tensor.acquire();
    hold(owner);
    return owner.source();
  }

  void hold(Object object) {
    held = new Held(object, held);
  }

  private void letGo(Object object) {
    if (object instanceof TensorOwner owner) {
      owner.release();
    } else if (object instanceof Block block) {
      TensorNative.free(block.address());
    } else if (object instanceof Export it && (!hasRun || (hasFailed && it.needsSuccess()))) {
      TensorExports.delete(MemorySegment.ofAddress(it.struct()));
    }
    Reference.reachabilityFence(object);
  }
}
