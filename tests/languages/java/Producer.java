import static java.lang.foreign.ValueLayout.*;

import dlpack.*;
import java.lang.foreign.*;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A foreign tensor. After its deleter, touching the struct, shape or data ends the process. */
@SuppressWarnings("restricted")
final class Producer {
  /** The functions of managed_probe.c. */
  static final Library PROBE = new Library(System.getProperty("probe"));

  private static final Map<Long, Producer> BY_ADDRESS = new ConcurrentHashMap<>();
  private static final MemorySegment DELETER = deleter();

  final MemorySegment description = Arena.ofAuto().allocate(DLTensorLayout.LAYOUT);
  final AtomicInteger deletions = new AtomicInteger();
  private final List<MemorySegment> blocks = new ArrayList<>();

  Producer(DLDataType dtype, int ndim, long[] shape) {
    DLTensorLayout.ndim(description, ndim);
    DLTensorLayout.shape(description, list(shape));
    with(dtype).on(DLDevice.CPU);
  }

  /** Of int32 values 0, 1, 2, ... */
  static Producer counting(long... shape) {
    Producer producer = new Producer(DLDataType.of(int.class), shape.length, shape);
    long count = Arrays.stream(shape).reduce(1, Math::multiplyExact);
    MemorySegment data = producer.allocate(count * Integer.BYTES);
    for (int i = 0; i < count; i++) {
      data.setAtIndex(JAVA_INT, i, i);
    }
    DLTensorLayout.data(producer.description, data);
    return producer;
  }

  static MemorySegment pages(long size) {
    return ((MemorySegment) PROBE.call(ADDRESS, "probe_allocate", size)).reinterpret(size);
  }

  /** Deletes an export of either form, on a thread that the JVM has never seen. */
  static void deleteNatively(MemorySegment managed) {
    boolean isLegacy = managed.byteSize() == DLManagedTensorLayout.LAYOUT.byteSize();
    long offset =
        isLegacy
            ? DLManagedTensorLayout.DELETER_OFFSET
            : DLManagedTensorVersionedLayout.DELETER_OFFSET;
    PROBE.call(null, "probe_delete_on_thread", managed, managed.asSlice(offset));
  }

  Producer with(DLDataType dtype) {
    MemorySegment field = DLTensorLayout.dtype(description);
    DLDataTypeLayout.code(field, dtype.code());
    DLDataTypeLayout.bits(field, dtype.bits());
    DLDataTypeLayout.lanes(field, dtype.lanes());
    return this;
  }

  Producer on(DLDevice device) {
    DLDeviceLayout.deviceType(DLTensorLayout.device(description), device.deviceType());
    DLDeviceLayout.deviceId(DLTensorLayout.device(description), device.deviceId());
    return this;
  }

  MemorySegment allocate(long size) {
    blocks.add(pages(size));
    return blocks.getLast();
  }

  MemorySegment list(long[] numbers) {
    return numbers == null
        ? MemorySegment.NULL
        : allocate(numbers.length * 8L).copyFrom(MemorySegment.ofArray(numbers));
  }

  /** The start of a versioned struct, in front of a forbidden page. */
  MemorySegment prefix(int major, long size) {
    MemorySegment managed = allocate(size);
    DLPackVersionLayout.major(DLManagedTensorVersionedLayout.version(managed), major);
    DLPackVersionLayout.minor(DLManagedTensorVersionedLayout.version(managed), 99);
    DLManagedTensorVersionedLayout.deleter(managed, DELETER);
    BY_ADDRESS.put(managed.address(), this);
    return managed;
  }

  MemorySegment versioned(long flags) {
    MemorySegment managed = prefix(1, DLManagedTensorVersionedLayout.LAYOUT.byteSize());
    DLManagedTensorVersionedLayout.flags(managed, flags);
    DLManagedTensorVersionedLayout.dlTensor(managed).copyFrom(description);
    return managed;
  }

  MemorySegment legacy() {
    MemorySegment managed = allocate(DLManagedTensorLayout.LAYOUT.byteSize());
    DLManagedTensorLayout.dlTensor(managed).copyFrom(description);
    DLManagedTensorLayout.deleter(managed, DELETER);
    BY_ADDRESS.put(managed.address(), this);
    return MemorySegment.ofAddress(managed.address());
  }

  Tensor tensor() {
    return Tensor.fromRaw(versioned(0));
  }

  private static void delete(MemorySegment managed) {
    Producer producer = BY_ADDRESS.get(managed.address());
    producer.blocks.forEach(block -> PROBE.call(null, "probe_forbid", block, block.byteSize()));
    producer.deletions.incrementAndGet();
  }

  private static MemorySegment deleter() {
    MethodType type = MethodType.methodType(void.class, MemorySegment.class);
    try {
      var target = MethodHandles.lookup().findStatic(Producer.class, "delete", type);
      return Linker.nativeLinker()
          .upcallStub(target, FunctionDescriptor.ofVoid(ADDRESS), Arena.global());
    } catch (ReflectiveOperationException missing) {
      throw new AssertionError(missing);
    }
  }
}
