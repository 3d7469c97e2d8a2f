import static java.lang.foreign.ValueLayout.*;

import dlpack.*;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;

/** Exchanges one row in one form with a library that has the functions of peer.h. */
final class Driver extends Check {
  private static final List<String> FORMS = List.of("versioned", "legacy", "read_only");

  private final Library peer;
  private final int form;
  private final int index;
  private final LayoutCase row;
  private final MemorySegment line;

  private Driver(Library peer, int form, int index, LayoutCase row) {
    this.peer = peer;
    this.form = form;
    this.index = index;
    this.row = row;
    this.line = Arena.ofAuto().allocateFrom(row.line);
  }

  public static void main(String[] arguments) throws IOException {
    List<String> lines = LayoutCase.lines(System.getenv("MATRIX_CASES"));
    for (String name : List.of("c", "rust")) {
      String path = System.getenv("MATRIX_PEER_" + name.toUpperCase(Locale.ROOT));
      if (path == null || path.isEmpty()) {
        continue;
      }
      Library peer = new Library(path);
      for (int form = 0; form < FORMS.size(); form++) {
        for (int index = 0; index < lines.size(); index++) {
          Driver driver = new Driver(peer, form, index, new LayoutCase(lines.get(index)));
          driver.report(name + "\tjava", driver::consume);
          driver.report("java\t" + name, driver::produce);
        }
      }
    }
  }

  private void report(String pair, Runnable exchange) {
    String verdict = "ok";
    try {
      exchange.run();
    } catch (RuntimeException | AssertionError failure) {
      verdict = failure.toString().replace('\n', ' ');
    }
    System.out.println(String.join("\t", "cell", pair, FORMS.get(form), row.name, verdict));
  }

  private long peerReleased() {
    return (long) peer.call(JAVA_LONG, "peer_released");
  }

  @SuppressWarnings("restricted")
  private void succeeds(String function, Object... arguments) {
    MemorySegment message = (MemorySegment) peer.call(ADDRESS, function, arguments);
    if (message.address() != 0) {
      throw new AssertionError(message.reinterpret(Integer.MAX_VALUE).getString(0));
    }
  }

  private void consume() {
    long before = peerReleased();
    use(before);
    collectUntil(() -> peerReleased() != before);
    equal(before + 1, peerReleased());
  }

  private void use(long before) {
    MemorySegment first = Arena.ofAuto().allocate(ADDRESS);
    MemorySegment managed = (MemorySegment) peer.call(ADDRESS, "peer_produce", line, form, first);
    Tensor tensor = form == 1 ? Tensor.fromLegacyRaw(managed) : Tensor.fromRaw(managed);
    System.gc();
    row.checkValues(tensor);
    check(row.elementCount == 0 || first.get(ADDRESS, 0).address() == tensor.data(), "address");
    equal(before, peerReleased());
    equal(List.of(form != 0, DLDevice.CPU), List.of(tensor.isReadOnly(), tensor.device()));
    if (index % 2 == 0) {
      tensor.close();
      equal(before + 1, peerReleased());
      tensor.close();
    }
  }

  private void produce() {
    AtomicInteger released = new AtomicInteger();
    MemorySegment[] exported = export(released);
    System.gc();
    succeeds("peer_consume", exported[0], form, line, exported[1]);
    System.gc();
    equal(0, released.get());
    succeeds("peer_finish", index % 2);
    equal(1, released.get());
    System.gc();
    equal(1, released.get());
  }

  /** Returns the struct and the first element's address. Takes turns with each kind of memory. */
  private MemorySegment[] export(AtomicInteger released) {
    Arena shared = Arena.ofShared();
    long size = row.length * row.size;
    MemorySegment buffer =
        switch (index % 3) {
          case 0 -> shared.allocate(size, 8);
          case 1 -> Arena.ofAuto().allocate(size, 8);
          default -> MemorySegment.ofBuffer(ByteBuffer.allocateDirect((int) size));
        };
    row.fill(buffer);
    long offset = (row.data == null ? 0 : row.data) + row.byteOffset / row.size;
    var metadata = TensorMetadata.of(row.dtype, row.extents()).withStrides(row.expectedStrides);
    Runnable release =
        () -> {
          released.incrementAndGet();
          shared.close();
        };
    MemorySegment source = form == 2 ? buffer.asReadOnly() : buffer;
    try (Tensor tensor = Tensor.fromBuffer(source, metadata, offset, release)) {
      return new MemorySegment[] {
        form == 1 ? tensor.toLegacyRaw() : tensor.toRaw(),
        MemorySegment.ofAddress(buffer.address() + offset * row.size)
      };
    }
  }
}
