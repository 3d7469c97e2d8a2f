package dlpack;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * The native copies of one call's heap arguments, which the collector may move. Arguments that
 * overlap share a copy, so the library's checks see them as they are.
 */
final class HeapCopies {
  private final class Copy {
    final TensorView view;
    final long struct;
    final boolean isWritten;
    /** Where in its array the lowest element is, in bytes. */
    final long start;

    MemorySegment memory;

    Copy(TensorView view, long struct, boolean isWritten) {
      this.view = view;
      this.struct = struct;
      this.isWritten = isWritten && !view.isReadOnly();
      this.start = view.startOnHeap();
    }

    long size() {
      return view.metadata().bytesReached();
    }

    boolean overlaps(Copy other) {
      return view.meetsOnHeap(other.view);
    }

    void moveTo(MemorySegment destination) {
      view.copyTo(destination);
      memory = destination;
      TensorMetadata metadata = view.metadata();
      TensorData.Access access = TensorData.Access.of(view.isReadOnly());
      call.write(struct, new TensorData(metadata, memory.address(), metadata.bytesBelow(), access));
    }

    void writeBack() {
      TensorMetadata metadata = view.metadata();
      if (view.booleans() != null) {
        TensorArrays.readBooleans(memory, view.booleans());
      } else if (metadata.byteCount() >= size() || metadata.pitch() % Byte.SIZE != 0) {
        view.reached().copyFrom(memory);
      } else {
        writeElements(view.reached(), 0, metadata.bytesBelow());
      }
    }

    /** Leaves the gaps between elements alone, because another thread may be using them. */
    private void writeElements(MemorySegment array, int axis, long position) {
      TensorMetadata metadata = view.metadata();
      long size = metadata.pitch() / Byte.SIZE;
      if (axis == metadata.ndim()) {
        MemorySegment.copy(memory, position, array, position, size);
      } else if (axis == metadata.ndim() - 1 && metadata.stride(axis) == 1) {
        MemorySegment.copy(memory, position, array, position, size * metadata.extent(axis));
      } else {
        for (long i = 0; i < metadata.extent(axis); i++) {
          writeElements(array, axis + 1, position + i * metadata.stride(axis) * size);
        }
      }
    }
  }

  private final NativeCall call;
  private final List<Copy> copies = new ArrayList<>();
  private boolean hasUnplaced;

  HeapCopies(NativeCall call) {
    this.call = call;
  }

  /** Copies a view, and describes the copy in {@code struct}. */
  void add(TensorView view, long struct, boolean isWritten) {
    Copy added = new Copy(view, struct, isWritten);
    boolean isAlone = true;
    for (Copy copy : copies) {
      isAlone &= !copy.overlaps(added);
    }
    copies.add(added);
    if (isAlone) {
      added.moveTo(call.allocate(added.size(), TensorSources.COPY_ALIGNMENT));
    } else {
      hasUnplaced = true;
      place();
    }
  }

  /** The same, but it leaves the work to {@link #place}, and so takes no time for earlier views. */
  void addLater(TensorView view, long struct, boolean isWritten) {
    copies.add(new Copy(view, struct, isWritten));
    hasUnplaced = true;
  }

  /** Copies each view that has no copy yet, along with those that it overlaps. */
  void place() {
    if (!hasUnplaced) {
      return;
    }
    hasUnplaced = false;
    for (List<Copy> ofArray : byArray()) {
      ofArray.sort(Comparator.comparingLong(copy -> copy.start));
      for (int first = 0, next = 0; first < ofArray.size(); first = next) {
        long end = ofArray.get(first).start;
        do {
          end = Math.max(end, ofArray.get(next).start + ofArray.get(next).size());
        } while (++next < ofArray.size() && ofArray.get(next).start < end);
        place(ofArray.subList(first, next), end);
      }
    }
  }

  /** Brings the function's writes to the heap. */
  void writeBack() {
    for (Copy copy : copies) {
      if (copy.isWritten) {
        copy.writeBack();
      }
    }
  }

  private Iterable<List<Copy>> byArray() {
    List<Copy> written = copies.stream().filter(copy -> copy.isWritten).toList();
    Map<Object, List<Copy>> lists = new IdentityHashMap<>();
    for (Copy copy : copies) {
      Object array = copy.view.array();
      if (array == null) {
        // A read-only segment hides its array, which matters only if a written view has it too.
        var writer = written.stream().filter(copy::overlaps).findAny();
        array = writer.map(it -> it.view.array()).orElse(copy);
      }
      lists.computeIfAbsent(array, key -> new ArrayList<>()).add(copy);
    }
    return lists.values();
  }

  private void place(List<Copy> group, long end) {
    if (group.stream().anyMatch(copy -> copy.memory == null)) {
      long start = group.getFirst().start;
      MemorySegment block = call.allocate(end - start, TensorSources.COPY_ALIGNMENT);
      group.forEach(copy -> copy.moveTo(block.asSlice(copy.start - start, copy.size())));
    }
  }
}
