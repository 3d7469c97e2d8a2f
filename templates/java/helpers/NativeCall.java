package dlpack;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicReference;

/**
 * For generated wrappers: one call of a native function, on one thread. It makes the pointers that
 * the function takes, and holds what they point to until it is closed. A null argument becomes a
 * null pointer.
 */
public final class NativeCall implements SegmentAllocator, AutoCloseable {
  private static final long FRAME_SIZE = 4096;

  /** A platform thread uses one frame again and again, so most calls need no {@code malloc}. */
  private static final PerThread<Frame> FRAMES =
      new PerThread<>(() -> new Frame(Arena.ofAuto().allocate(FRAME_SIZE, Long.BYTES)));

  /** Once the frame is full, small values share blocks of this size. */
  private static final long BLOCK_SIZE = 32 << 10;

  /** What {@code malloc} gives on a 64-bit system, and so what C functions may rely on. */
  private static final long MALLOC_ALIGNMENT = 16;

  /** The downcall of an exported function. */
  public interface Invocation {
    /** Returns the function's status. */
    int run() throws Throwable;
  }

  /** The downcall of a function with any other result. */
  public interface Computation<T> {
    /** Returns the function's result. */
    T run() throws Throwable;
  }

  /** Memory for the error's message, a pointer to a thrown error, and then whatever fits. */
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

  /** A tensor for the function to keep. The call deletes it unless it was given. */
  private static final class Export {
    final long struct;
    boolean isGiven;

    Export(long struct) {
      this.struct = struct;
    }
  }

  /** Memory from {@code malloc}, which unlike a confined arena's can be freed on any thread. */
  private record Block(long address) {}

  private Frame frame;
  private long next;
  private long end;
  private Held held;
  private HeapCopies heap;
  private NativeResult results;
  private NativeHolds holds;
  private ArenaGuard arenas;
  private volatile Throwable callbackFailure;
  private boolean givesAll;
  private boolean hasRun;

  private NativeCall(Frame frame) {
    this.frame = frame;
    frame.isInUse = true;
    next = frame.start + TensorConvention.ERROR_BYTES + Long.BYTES;
    end = frame.start + FRAME_SIZE;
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

  /**
   * Throws a failure as it is. Only a callback's can be checked, as when that is written in Kotlin.
   */
  @SuppressWarnings("unchecked")
  public static <T extends Throwable> RuntimeException unchecked(Throwable failure) throws T {
    throw (T) failure;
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
      scope = view.memory().scope();
      // It is what keeps a direct buffer from being collected.
      hold(scope);
      struct = describe(view.data());
    } else if (tensor instanceof TensorView view) {
      struct = reserve(TensorStructs.lentSize(view.metadata()), Long.BYTES);
      heap().add(view, struct, isWritten);
    }
    if (form != TensorExchange.VERSIONED && struct != 0) {
      struct = TensorStructs.lentAs(form, struct);
    }
    return TensorNative.guarding(scope, struct);
  }

  /** Returns the address of a struct for one of many views, which {@link #placeHeapCopies} fills. */
  long lendHeapLater(TensorView view, boolean isWritten) {
    long struct = reserve(TensorStructs.lentSize(view.metadata()), Long.BYTES);
    heap().addLater(view, struct, isWritten);
    return struct;
  }

  void placeHeapCopies() {
    if (heap != null) {
      heap.place();
    }
  }

  /**
   * Returns a {@code DLManagedTensorVersioned*} for the function to keep. It shares the memory of a
   * {@link Tensor} as {@link Tensor#toRaw} does, and has a copy of a {@link TensorView}. Without
   * {@link #give}, closing the call deletes it.
   */
  public MemorySegment export(String name, TensorLike tensor) {
    return export(name, tensor, TensorExchange.VERSIONED);
  }

  MemorySegment export(String name, TensorLike tensor, TensorExchange.Form form) {
    try {
      return export(tensor, form);
    } catch (TensorException refusal) {
      throw NativeArguments.named(name, refusal);
    }
  }

  MemorySegment export(TensorLike tensor, TensorExchange.Form form) {
    if (tensor == null) {
      return MemorySegment.NULL;
    }
    if (tensor instanceof Tensor owned) {
      return TensorNative.guarding(holdMemory(owned), exportStruct(owned, form));
    }
    try (Tensor copy = Tensor.copyOf((TensorView) tensor)) {
      return MemorySegment.ofAddress(exportStruct(copy, form));
    }
  }

  /**
   * Leaves an export to the library. That takes effect only if the function runs, since the JVM
   * refuses a call when an argument's arena is closed.
   */
  public void give(MemorySegment struct) {
    for (Held it = held; it != null; it = it.earlier()) {
      if (it.object() instanceof Export export && export.struct == struct.address()) {
        export.isGiven = true;
        return;
      }
    }
  }

  /** The same for every export, as for those in a list. */
  public void giveAll() {
    givesAll = true;
  }

  /** Calls a function whose lists or records have tensors, and keeps their arenas open. */
  public int guarded(Invocation invocation) throws Throwable {
    return arenas == null ? invocation.run() : arenas.around(invocation);
  }

  /** The same for a result of any type. */
  public <T> T guardedValue(Computation<T> computation) throws Throwable {
    AtomicReference<T> value = new AtomicReference<>();
    guarded(
        () -> {
          value.setPlain(computation.run());
          return 0;
        });
    return value.getPlain();
  }

  /** Returns a {@code dlpack_error*}, with room for a pointer after it. */
  public MemorySegment error() {
    return MemorySegment.ofAddress(frame.start);
  }

  /** Notes that the function has run. */
  public void returned() {
    hasRun = true;
  }

  /**
   * Returns the exception for a {@code dlpack_status} other than 0, or throws the last one that a
   * callback threw.
   *
   * @param wholeMessage the library's function that gives an error's text without a cut
   */
  public RuntimeException failure(int status, MemorySegment wholeMessage) {
    checkCallbacks();
    return TensorException.ofStatus(status, TensorNative.message(wholeMessage, frame.start));
  }

  /** The same for a function with an error enum, which the function {@code release} frees. */
  public RuntimeException failure(
      int status,
      MemorySegment wholeMessage,
      MemorySegment release,
      NativeReader.Variants variants) {
    long thrown = TensorNative.longAt(frame.start + TensorConvention.ERROR_BYTES);
    if (thrown != 0
        && callbackFailure == null
        && failure(status, wholeMessage) instanceof TensorException plain) {
      return NativeReader.takeError(thrown, release, variants, plain);
    }
    try {
      return failure(status, wholeMessage);
    } finally {
      TensorNative.delete(release, thrown);
    }
  }

  /** Throws what a callback has thrown, if any has. */
  public void checkCallbacks() {
    if (callbackFailure != null) {
      throw unchecked(callbackFailure);
    }
  }

  /** The same, but it leaves that to {@link NativeResult#check}, which closes the results. */
  public void checkCallbacksLater() {
    if (callbackFailure != null) {
      results().failWith(callbackFailure);
    }
  }

  void callbackThrew(Throwable failure) {
    callbackFailure = failure;
  }

  ArenaGuard arenas() {
    return arenas == null ? arenas = new ArenaGuard() : arenas;
  }

  /** Returns a frame that lasts as long as this call, for the results of a callback. */
  Frame newFrame() {
    return new Frame(allocate(FRAME_SIZE, Long.BYTES));
  }

  /** Returns what takes a result of several parts. */
  public NativeResult results() {
    return results == null ? results = new NativeResult() : results;
  }

  /** Returns the arguments that are held after the call. */
  public NativeHolds holds() {
    return holds == null ? holds = new NativeHolds(this) : holds;
  }

  /** Copies writes back to the heap, even after a failure, and releases the arguments. */
  @Override
  public void close() {
    if (frame == null) {
      return;
    }
    try {
      if (heap != null && hasRun) {
        heap.writeBack();
      }
    } finally {
      releaseArguments();
    }
  }

  /** Releases the arguments, unless that has been done, and writes nothing back. */
  void releaseArguments() {
    if (frame != null) {
      frame.isInUse = false;
      frame = null;
      for (; held != null; held = held.earlier()) {
        release(held.object());
      }
      PendingCloses.retry();
    }
  }

  /** Returns the address of what {@link #allocate} would give. */
  long reserve(long size, long alignment) {
    long address = (next + alignment - 1) & -alignment;
    if (size >= 0 && size <= end - address) {
      next = address + size;
      return address;
    }
    return reserveInNewBlock(size, alignment);
  }

  /** Like {@link #allocate}, but the memory is cleared. */
  MemorySegment allocateZeroed(long size) {
    if (size < FRAME_SIZE) {
      return allocate(size, MALLOC_ALIGNMENT).fill((byte) 0);
    }
    MemorySegment block = TensorNative.allocateZeroed(size);
    hold(new Block(block.address()));
    return block;
  }

  private long reserveInNewBlock(long size, long alignment) {
    long needed = Math.addExact(size, alignment);
    boolean isShared = size >= 0 && needed < FRAME_SIZE;
    long block = TensorNative.allocate(isShared ? BLOCK_SIZE : needed).address();
    hold(new Block(block));
    long address = (block + alignment - 1) & -alignment;
    if (isShared) {
      next = address + size;
      end = block + BLOCK_SIZE;
    }
    return address;
  }

  private HeapCopies heap() {
    return heap == null ? heap = new HeapCopies(this) : heap;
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

  private long exportStruct(Tensor tensor, TensorExchange.Form form) {
    long struct = tensor.toRaw(form).address();
    hold(new Export(struct));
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

  private void release(Object object) {
    if (object instanceof TensorOwner owner) {
      owner.release();
    } else if (object instanceof Block block) {
      TensorNative.free(block.address());
    } else if (object instanceof Export it && !(hasRun && (it.isGiven || givesAll))) {
      TensorExports.delete(MemorySegment.ofAddress(it.struct));
    } else if (object instanceof TensorUpcall callback) {
      callback.close();
    } else if (object instanceof NativeUpcall<?>.Loan callback) {
      callback.close();
    } else if (object instanceof NativeHandle.Claim claim) {
      claim.end(hasRun);
    }
    Reference.reachabilityFence(object);
  }
}
