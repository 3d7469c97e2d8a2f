package dlpack;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;

/**
 * An owned tensor. Its memory is released once, when it is closed and all its exports are deleted.
 * One that nobody closes is released after it and all its segments have been collected, and a
 * collection is requested when such memory piles up.
 *
 * <p>Any thread may use it or close it. Afterwards it and its segments throw {@link
 * IllegalStateException}. A request that it cannot meet throws {@link TensorException}, and indices
 * that name no element throw {@link IndexOutOfBoundsException}.
 *
 * <p>The release runs on the thread that lets go last, which may be a native one. An exception from
 * it goes to the {@link System.Logger} named after this class, and no further. Reading the elements
 * needs memory that the CPU can read, and does not wait for work queued on a device.
 */
public final class Tensor implements TensorLike, AutoCloseable {
  /** So many holds of the memory take about as long as closing a shared arena. */
  private static final int MAX_HOLDS = 2048;

  private final TensorData data;
  private final TensorOwner owner;
  // An import or a pointer goes on as it came.
  private final boolean needsAlignment;
  private final Cleaner.Cleanable cleanable;
  private final Object lock = new Object();
  private volatile boolean closed;

  // Made only when needed, because closing a shared arena interrupts every thread.
  private Arena views;
  private volatile TensorElements elements;

  // Set before open() reads `closed`, so a close() that finds it unset needs no lock.
  private volatile boolean mayHaveSegments;

  // It need not be exact, so threads may lose each other's updates.
  private int holds;

  /** The elements during one method. Unless an arena guards them, their owner is held. */
  private record Use(TensorElements elements, TensorOwner held) implements AutoCloseable {
    @Override
    public void close() {
      if (held != null) {
        held.release();
      }
    }
  }

  Tensor(TensorData data, TensorOwner owner) {
    this(data, owner, false, data.metadata().bytesReached());
  }

  /** The release frees about {@code ownedBytes}. */
  Tensor(TensorData data, TensorOwner owner, boolean needsAlignment, long ownedBytes) {
    this.data = data;
    this.owner = owner;
    this.needsAlignment = needsAlignment;
    this.cleanable = TensorCleanup.register(this, owner::release, data.pointer(), ownedBytes);
  }

  /** Shares what remains in a direct buffer, as one axis of the buffer's own type. */
  public static Tensor fromBuffer(Buffer buffer) {
    return fromBuffer(buffer, TensorSources.describe(buffer));
  }

  /** Shares what remains in a direct buffer, which must have the machine's byte order. */
  public static Tensor fromBuffer(Buffer buffer, TensorMetadata metadata) {
    return fromBuffer(TensorSources.segmentOf(buffer, metadata.dtype()), metadata);
  }

  /**
   * Like {@link #fromBuffer(MemorySegment, TensorMetadata, long, Runnable)} with no offset and no
   * release. A contiguous layout must fill the segment.
   */
  public static Tensor fromBuffer(MemorySegment segment, TensorMetadata metadata) {
    TensorSources.checkFilled(segment, metadata);
    return fromBuffer(segment, metadata, 0, null);
  }

  /**
   * Shares a native segment without a copy. The tensor is read-only if the segment is. An automatic
   * arena is kept alive, and so is another tensor's memory. Heap memory and confined arenas are
   * refused: see {@link #copyOf}.
   *
   * <p>Once a shared arena is closed, every tensor over it throws {@link IllegalStateException}.
   * Native code that keeps such a tensor gets a copy, unless there is a release. With one, such as
   * {@code arena::close}, it shares the memory, and the arena belongs to the tensor until the
   * release. Closing an arena waits for the native calls that are using those tensors' segments, so
   * a callback from one of those calls cannot close it.
   *
   * @param offset where in the segment the element whose indices are all 0 is, in elements
   * @param release runs once, on any thread, when the segment is free again or this call fails; may
   *     be null
   */
  public static Tensor fromBuffer(
      MemorySegment segment, TensorMetadata metadata, long offset, Runnable release) {
    return TensorSources.share(segment, metadata, offset, release);
  }

  /** Copies any segment, such as {@code MemorySegment.ofArray(floats)}, into a writable tensor. */
  public static Tensor copyOf(MemorySegment segment, TensorMetadata metadata) {
    return TensorSources.copy(segment, metadata);
  }

  /** Copies a view, such as {@code TensorView.of(floats, 2, 3)}, to memory aligned to 64 bytes. */
  public static Tensor copyOf(TensorView view) {
    return TensorSources.copy(view.metadata(), view::copyTo);
  }

  /**
   * Takes over native memory on any device. The caller vouches that it holds every element.
   *
   * @param data an address or a handle
   * @param release runs once, on any thread, when the memory is free again or this call fails; may
   *     be null
   * @param byteOffset from {@code data} to the element whose indices are all 0
   */
  public static Tensor fromPointer(
      long data, TensorMetadata metadata, Runnable release, long byteOffset, boolean readOnly) {
    TensorData.Access access = TensorData.Access.of(readOnly);
    TensorOwner owner = new TensorOwner(release);
    return owner.firstTensor(
        () -> new Tensor(new TensorData(metadata, data, byteOffset, access), owner));
  }

  /**
   * Takes over a {@code DLManagedTensorVersioned*}, which the caller vouches for. Its deleter runs
   * once, at once if the tensor is refused.
   */
  public static Tensor fromRaw(MemorySegment managed) {
    return TensorExchange.fromRaw(managed, true);
  }

  /** Like {@link #fromRaw}, for a {@code DLManagedTensor*}. The tensor is read-only. */
  public static Tensor fromLegacyRaw(MemorySegment managed) {
    return fromLegacyRaw(managed, false);
  }

  /** The same, for a caller who knows whether the producer allows writing. */
  public static Tensor fromLegacyRaw(MemorySegment managed, boolean writable) {
    return TensorExchange.fromLegacyRaw(managed, writable);
  }

  /**
   * Returns a {@code DLManagedTensorVersioned*} for a consumer, which must call the deleter once,
   * from any thread. This object stays usable, and still needs closing. A buffer whose address does
   * not suit the dtype is refused. A shared arena's memory is copied, unless {@code fromBuffer} was
   * given a release.
   *
   * <p>Each struct is for one consumer, and a second import throws {@link IllegalStateException}.
   * Do not keep the pointer, because a later export may have its address. At JVM shutdown the
   * deleter becomes C's {@code free}, so that a native destructor can still call it, and the
   * tensor's release does not run.
   */
  public MemorySegment toRaw() {
    return toRaw(TensorExchange.VERSIONED);
  }

  /** Like {@link #toRaw}, in a form that cannot say read-only or padded. */
  public MemorySegment toLegacyRaw() {
    return export(TensorExchange::toLegacyRaw);
  }

  @Override
  public TensorMetadata metadata() {
    return live().metadata();
  }

  /** Returns the type of each element. */
  public DLDataType dtype() {
    return metadata().dtype();
  }

  /** Returns where the elements live. */
  public DLDevice device() {
    return metadata().device();
  }

  /** Returns the extent of each axis. */
  public long[] shape() {
    return metadata().shape();
  }

  /** Returns the step along each axis, in elements. */
  public long[] strides() {
    return metadata().strides();
  }

  /** Returns whether writing is refused. */
  public boolean isReadOnly() {
    return live().isReadOnly();
  }

  /**
   * Returns the address of the element whose indices are all 0, or a handle on devices that have no
   * addresses. The number does not keep the tensor alive: a {@code try} around its use does.
   */
  public long data() {
    return live().pointer();
  }

  /** Returns the distance from {@link #data} to that element: 0 unless it is a handle. */
  public long byteOffset() {
    return live().byteOffset();
  }

  /** Returns the bytes of a C-contiguous tensor, in place. */
  public MemorySegment segment() {
    return elements().contiguous();
  }

  /** Returns the same in the machine's byte order, which {@code segment().asByteBuffer()} lacks. */
  public ByteBuffer asByteBuffer() {
    return segment().asByteBuffer().order(ByteOrder.nativeOrder());
  }

  /** Returns the bytes of one element, in place, for any dtype that is not packed. */
  public MemorySegment element(long... indices) {
    return elements().element(indices);
  }

  /** Reads a bool. Any byte but 0 is true. */
  public boolean getBoolean(long... indices) {
    try (Use use = use()) {
      return use.elements().getBoolean(indices);
    }
  }

  /** Writes a bool. */
  public void setBoolean(long[] indices, boolean value) {
    try (Use use = use()) {
      use.elements().setBoolean(indices, value);
    }
  }

  /** Reads an integer of 8 to 64 bits. A uint64 that a long cannot hold is refused. */
  public long getLong(long... indices) {
    try (Use use = use()) {
      return use.elements().getLong(indices);
    }
  }

  /** Writes an integer, which must fit the dtype. */
  public void setLong(long[] indices, long value) {
    try (Use use = use()) {
      use.elements().setLong(indices, value);
    }
  }

  /** Reads a float16, bfloat16, float32 or float64. */
  public double getDouble(long... indices) {
    try (Use use = use()) {
      return use.elements().getDouble(indices);
    }
  }

  /** Writes the nearest float16, bfloat16, float32 or float64. */
  public void setDouble(long[] indices, double value) {
    try (Use use = use()) {
      use.elements().setDouble(indices, value);
    }
  }

  /**
   * Copies the elements, last axis fastest, as in {@code toArray(float[].class)}. No value changes.
   * The array may be wider than the dtype, up to {@code BigInteger[]} for integers. An integer that
   * it cannot hold, such as a uint8 of 200 for a {@code byte[]}, is refused: {@link #copyTo} gives
   * the bits. An array of arrays, such as {@code float[][]}, has a level for each axis.
   */
  public <A> A toArray(Class<A> arrayType) {
    try (Use use = use()) {
      return TensorArrays.copy(use.elements(), arrayType);
    }
  }

  /**
   * Copies the bytes of the elements, last axis fastest. Packed ones must be C-contiguous, and an
   * array's type must suit the dtype, as for a {@link TensorView}.
   */
  public void copyTo(MemorySegment destination) {
    ElementTypes.check(destination, dtype());
    try (Use use = use()) {
      use.elements().copyTo(destination);
    }
  }

  /**
   * Ends the use of this object and its segments. Its exports stay valid. Later calls do nothing.
   * If a native call or a channel is using one of its segments, they and the memory last until that
   * ends.
   */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    // Two threads may both get here, and the release still runs once.
    closed = true;
    if (!mayHaveSegments || tryCloseSegments()) {
      release();
    } else {
      PendingCloses.add(this);
    }
  }

  /** Returns a description such as {@code float32[4, 2] on cuda:0}. */
  @Override
  public String toString() {
    return data.metadata() + (closed ? " (closed)" : "");
  }

  /** Holds the memory, even if this tensor is closed, until the caller releases the owner. */
  TensorOwner acquire() {
    live();
    boolean isHeld = owner.tryAcquire();
    Reference.reachabilityFence(this);
    if (!isHeld) {
      throw closedError();
    }
    return owner;
  }

  TensorOwner owner() {
    return owner;
  }

  /** Exports it, for a caller that has dealt with the flags that the form may lack. */
  MemorySegment toRaw(TensorExchange.Form form) {
    return export((data, owner) -> TensorExchange.write(form, data, owner));
  }

  /** Returns what was true when the tensor was made. */
  TensorData description() {
    return data;
  }

  /** Closes the segments, waiting for native calls that use them: their memory is about to go. */
  void awaitSegments() {
    while (!tryCloseSegments()) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  /** Closes the segments, unless a native call or a channel is using one. */
  boolean tryCloseSegments() {
    synchronized (lock) {
      try {
        if (views != null) {
          views.close();
          views = null;
        }
        return true;
      } catch (IllegalStateException inUse) {
        return false;
      }
    }
  }

  /** Lets go of the memory. Call it with no lock held: a deleter may wait for the producer's. */
  void release() {
    cleanable.clean();
  }

  /** Returns whether whoever keeps the memory needs a copy, because its arena may be closed. */
  boolean needsCopyToKeep() {
    return owner.mayCloseEarly();
  }

  /** Returns that copy, which has the same layout and is read-only if this is. */
  Tensor copyToKeep() {
    TensorMetadata metadata = data.metadata();
    if (metadata.device().deviceType() != DLDeviceType.CPU) {
      throw TensorException.Kind.UNSUPPORTED.error(
          "the arena of %s may close while native code keeps it: give fromBuffer a release",
          metadata);
    }
    return TensorSources.copy(metadata, data.access(), copy -> copy.copyFrom(elements().memory()));
  }

  private TensorData live() {
    if (closed) {
      throw closedError();
    }
    if (!owner.source().isAlive()) {
      throw new IllegalStateException("the arena of " + this + " is closed");
    }
    return data;
  }

  private IllegalStateException closedError() {
    return new IllegalStateException(data.metadata() + " is closed");
  }

  private MemorySegment export(BiFunction<TensorData, TensorOwner, MemorySegment> write) {
    if (needsCopyToKeep()) {
      try (Tensor copy = copyToKeep()) {
        return copy.export(write);
      }
    }
    acquire();
    try {
      if (needsAlignment) {
        data.checkAligned(TensorData.alignmentOf(data.metadata().dtype()));
      }
      return write.apply(data, owner);
    } catch (RuntimeException | Error failure) {
      owner.release();
      throw failure;
    }
  }

  /**
   * Opens the elements for a method that gives out no segment. Holding the memory spares a tensor
   * that is read a few times its arena. With the arena, each of many reads is cheaper.
   */
  private Use use() {
    if (elements != null || holds >= MAX_HOLDS || owner.source() != TensorOwner.NO_ARENA) {
      return new Use(elements(), null);
    }
    holds++;
    live().checkCpuReadable();
    MemorySegment memory = TensorNative.at(data.lowest(), data.metadata().bytesReached());
    return new Use(elementsIn(memory), acquire());
  }

  private TensorElements elementsIn(MemorySegment memory) {
    return new TensorElements(data.metadata(), data.isReadOnly() ? memory.asReadOnly() : memory);
  }

  private TensorElements elements() {
    live();
    TensorElements known = elements;
    return known != null ? known : open();
  }

  private TensorElements open() {
    // First, so that an arena which closes from here on finds this tensor, or fails its check.
    TensorSources.closeWith(owner.source(), this);
    mayHaveSegments = true;
    synchronized (lock) {
      TensorMetadata metadata = metadata();
      data.checkCpuReadable();
      if (elements == null) {
        views = Arena.ofShared();
        TensorSources.lend(views.scope(), owner);
        elements = elementsIn(TensorNative.at(data.lowest(), metadata.bytesReached(), views, this));
      }
      return elements;
    }
  }
}
