package dlpack;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Consumer;

/** Decides which of Java's memory a consumer can be given, and checks layouts against it. */
final class TensorSources {
  /** Some consumers share memory only if it has this alignment. */
  static final long COPY_ALIGNMENT = 64;

  /** No arena is confined to it, so it can reach just what every thread can. */
  private static final Thread STRANGER =
      Thread.ofPlatform().inheritInheritableThreadLocals(false).unstarted(() -> {});

  /** A scope does not say whether its arena can be closed, but its class goes with that. */
  private static final Class<?> SHARED_SCOPE = Arena.ofShared().scope().getClass();

  /** For the scope of a tensor's segments, that tensor's owner. */
  private static final Map<MemorySegment.Scope, Reference<TensorOwner>> LENDERS =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** For the scope of a user's arena, the tensors that have segments over its memory. */
  private static final Map<MemorySegment.Scope, Set<Tensor>> BORROWERS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private TensorSources() {}

  static TensorMetadata describe(Buffer buffer) {
    return TensorMetadata.of(ElementTypes.of(buffer), buffer.remaining());
  }

  /** Returns whether a program can close the arena of a segment. */
  static boolean isCloseable(MemorySegment segment) {
    return isShared(segment.scope()) || isConfined(segment);
  }

  static boolean isConfined(MemorySegment segment) {
    return !segment.isAccessibleBy(STRANGER);
  }

  static MemorySegment segmentOfArray(Object array) {
    return switch (array) {
      case byte[] it -> MemorySegment.ofArray(it);
      case short[] it -> MemorySegment.ofArray(it);
      case char[] it -> MemorySegment.ofArray(it);
      case int[] it -> MemorySegment.ofArray(it);
      case long[] it -> MemorySegment.ofArray(it);
      case float[] it -> MemorySegment.ofArray(it);
      case double[] it -> MemorySegment.ofArray(it);
      default ->
          throw TensorException.Kind.UNSUPPORTED.error(
              "expected an array of numbers, got %s", array.getClass().getTypeName());
    };
  }

  static MemorySegment segmentOf(Buffer buffer, DLDataType dtype) {
    ElementTypes.check(buffer, dtype);
    ByteOrder order =
        switch (buffer) {
          case ByteBuffer it -> it.order();
          case FloatBuffer it -> it.order();
          case DoubleBuffer it -> it.order();
          case IntBuffer it -> it.order();
          case LongBuffer it -> it.order();
          case ShortBuffer it -> it.order();
          case CharBuffer it -> it.order();
        };
    if (dtype.bits() > Byte.SIZE && order != ByteOrder.nativeOrder()) {
      throw TensorException.Kind.UNSUPPORTED.error(
          "expected %s in a %s buffer, got %s: fill it after order(ByteOrder.nativeOrder())",
          dtype, ByteOrder.nativeOrder(), order);
    }
    return MemorySegment.ofBuffer(buffer);
  }

  static Tensor share(MemorySegment segment, TensorMetadata metadata, long offset, Runnable done) {
    // A null segment fails further down, where the release still runs.
    MemorySegment.Scope scope = segment == null ? TensorOwner.NO_ARENA : segment.scope();
    Reference<TensorOwner> known = LENDERS.get(scope);
    TensorOwner lender = known == null ? null : known.get();
    boolean isLent = lender != null && lender.tryAcquire();
    Runnable letGo = isLent ? lender::release : () -> Reference.reachabilityFence(segment);
    Runnable release =
        () -> {
          try {
            if (done != null) {
              done.run();
            }
          } finally {
            letGo.run();
          }
        };
    TensorOwner owner =
        isLent
            ? new TensorOwner(release, lender.source(), lender.mayCloseEarly())
            : new TensorOwner(release, scope, done == null && isShared(scope));
    return owner.firstTensor(
        () -> {
          if (!segment.isNative() || isConfined(segment)) {
            throw TensorException.Kind.UNSUPPORTED.error(
                "expected native memory that any thread can use, got %s: use copyOf",
                segment.isNative() ? "a confined arena's" : "heap memory");
          }
          if (!scope.isAlive()) {
            throw new IllegalStateException("the arena of " + metadata + " is closed");
          }
          long first = firstByte(segment, metadata, offset);
          TensorData.Access access = TensorData.Access.of(segment.isReadOnly());
          TensorData data = new TensorData(metadata, segment.address(), first, access);
          return new Tensor(data, owner, true, done == null ? 0 : metadata.bytesReached());
        });
  }

  /** Lets a tensor over one of these segments hold the memory, whatever becomes of the segment. */
  static void lend(MemorySegment.Scope segments, TensorOwner owner) {
    LENDERS.put(segments, new WeakReference<>(owner));
  }

  /** Makes a tensor's segments close with the arena that its memory comes from. */
  static void closeWith(MemorySegment.Scope source, Tensor tensor) {
    if (isShared(source)) {
      BORROWERS.computeIfAbsent(source, TensorSources::watch).add(tensor);
    }
  }

  private static boolean isShared(MemorySegment.Scope scope) {
    return scope.getClass() == SHARED_SCOPE;
  }

  /** One action serves all tensors, because an arena keeps each action for as long as it lives. */
  private static Set<Tensor> watch(MemorySegment.Scope source) {
    Set<Tensor> tensors =
        Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    TensorNative.onClose(source, () -> new ArrayList<>(tensors).forEach(Tensor::awaitSegments));
    return tensors;
  }

  static Tensor copy(MemorySegment segment, TensorMetadata metadata) {
    ElementTypes.check(segment, metadata.dtype());
    checkFilled(segment, metadata);
    firstByte(segment, metadata, 0);
    return copy(metadata, copy -> MemorySegment.copy(segment, 0, copy, 0, copy.byteSize()));
  }

  /** Makes a tensor of new memory, from its lowest element on, which {@code fill} must write. */
  static Tensor copy(TensorMetadata metadata, Consumer<MemorySegment> fill) {
    return copy(metadata, TensorData.Access.WRITABLE, fill);
  }

  static Tensor copy(
      TensorMetadata metadata, TensorData.Access access, Consumer<MemorySegment> fill) {
    if (metadata.device().deviceType() != DLDeviceType.CPU) {
      throw TensorException.Kind.WRONG_DEVICE.error("expected a copy on cpu, got %s", metadata);
    }
    Arena arena = Arena.ofShared();
    TensorOwner owner = new TensorOwner(arena::close);
    return owner.firstTensor(
        () -> {
          MemorySegment copy = arena.allocate(metadata.bytesReached(), COPY_ALIGNMENT);
          fill.accept(copy);
          return new Tensor(
              new TensorData(metadata, copy.address(), metadata.bytesBelow(), access), owner);
        });
  }

  /** Copies native elements that another owns into C order. */
  static Tensor compactCopy(TensorData data) {
    data.checkCpuReadable();
    TensorMetadata metadata = data.metadata();
    MemorySegment memory = TensorNative.at(data.lowest(), metadata.bytesReached());
    TensorMetadata compact = TensorMetadata.of(metadata.dtype(), metadata.shape());
    return copy(
        compact.withPadded(metadata.isPadded()), new TensorElements(metadata, memory)::copyTo);
  }

  /** A compact layout that leaves part of its segment unused most likely has the wrong shape. */
  static void checkFilled(MemorySegment segment, TensorMetadata metadata) {
    boolean compact = metadata.isCContiguous() || metadata.isFContiguous();
    if (compact && metadata.byteCount() != segment.byteSize()) {
      throw TensorException.Kind.OUT_OF_BOUNDS.error(
          "%s takes %d bytes, but its buffer has %d",
          metadata, metadata.byteCount(), segment.byteSize());
    }
  }

  /** Returns where the first element is, having checked that all lie in the segment. */
  static long firstByte(MemorySegment segment, TensorMetadata metadata, long offset) {
    long size = segment.byteSize();
    int pitch = metadata.pitch();
    boolean fits = offset >= 0 && offset <= Long.MAX_VALUE / pitch;
    long first = offset * pitch / Byte.SIZE;
    long lowest = first - metadata.bytesBelow();
    if (!fits || lowest < 0 || metadata.bytesReached() > size - lowest) {
      throw TensorException.Kind.OUT_OF_BOUNDS.error(
          "%s with strides %s and offset %d reaches outside its buffer of %d bytes",
          metadata, Arrays.toString(metadata.strides()), offset, size);
    }
    if (offset * pitch % Byte.SIZE != 0) {
      throw TensorException.Kind.UNSUPPORTED.error(
          "expected %s to start on a whole byte, got offset %d", metadata, offset);
    }
    return first;
  }
}
