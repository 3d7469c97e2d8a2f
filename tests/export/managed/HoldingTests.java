import static dlpack.TensorException.Kind.*;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import dlpack.*;
import holding.Context;
import holding.Holding;
import holding.Index;
import holding.Stream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Function;

/** Objects that point into their arguments, and arguments that overlap. */
final class HoldingTests extends Check {
  private static final DLDataType FLOAT = DLDataType.of(float.class);

  public static void main(String[] arguments) {
    runTests("Java holds and overlap", HoldingTests.class);
  }

  /** The library counts each use after a release, and each release out of order. */
  private static void nothingIsLeft() {
    collectUntil(() -> Holding.live() == 0);
    check(Holding.faults() == 0, Holding.firstFault());
  }

  private static TensorView strided(MemorySegment memory, long offset, long length, long stride) {
    return TensorView.of(memory, TensorMetadata.of(FLOAT, length).withStrides(stride), offset);
  }

  public static void aResultHoldsItsReceiver() {
    Context context = new Context();
    Context.OpenResult both = context.open();
    context.close();
    raises(IllegalStateException.class, context::stream);
    equal(4L, both.first().size());
    both.first().close();
    try (Tensor exported = Tensor.fromRaw(both.second().toRaw())) {
      both.close();
      equal(new float[] {1, 2, 3, 4}, exported.toArray(float[].class));
    }
    equal(0, Holding.live());

    Stream stream = new Context().stream();
    collect();
    equal(4L, stream.size());
    stream.close();
    nothingIsLeft();
  }

  public static void anIndependentResultAndACopyHoldNothing() {
    Context context = new Context();
    try (Context copy = context.copy();
        Tensor peeked = context.peek()) {
      context.close();
      equal(List.of(1, 4.0, "context"), List.of(Holding.live(), peeked.getDouble(3), copy.name()));
    }
    nothingIsLeft();
  }

  public static void aLongChainIsReleasedInOrder() {
    Stream last = new Context().stream();
    for (int link = 0; link < 50_000; link++) {
      try (Stream earlier = last) {
        last = link % 2 == 0 ? earlier.next() : Holding.join(earlier, link % 4 == 1 ? earlier : null);
      }
    }
    equal(4L, last.size());
    last.close();
    nothingIsLeft();
  }

  public static void aHandleKeepsATensorAStringAndAHandle() {
    try (Index index = new Index(null);
        Context context = new Context()) {
      try (Tensor ones = Holding.ones(3);
          Stream stream = context.stream()) {
        index.add(ones, 0);
        index.attach(stream);
        index.attach(stream);
      }
      refused(FAILED, "returned 5", () -> index.add(Holding.ones(2), 5));
      index.setLabel("caf\u00e9");
      try (Tensor refused = Holding.ones(1)) {
        refused(MISMATCH, "`rows`", () -> index.add(Tensor.fromBuffer(refused.segment(), TensorMetadata.of(FLOAT)), 0));
      }
      collectUntil(() -> Holding.live() == 5);
      equal(List.of(5.0, "caf\u00e9"), List.of(index.sum(), index.label()));
    }
    nothingIsLeft();
  }

  public static void keptMemoryOutlivesItsArena() {
    List<Function<MemorySegment, TensorLike>> forms =
        List.of(
            memory -> TensorView.of(memory, FLOAT),
            memory -> Tensor.fromBuffer(memory, TensorMetadata.of(FLOAT, 2)));
    try (Index index = Holding.build(new Context(), new float[] {1})) {
      for (Arena arena : List.of(Arena.ofConfined(), Arena.ofShared())) {
        MemorySegment memory = arena.allocateFrom(JAVA_FLOAT, 1, 2);
        boolean isShared = memory.isAccessibleBy(new Thread());
        forms.stream().limit(isShared ? 2 : 1).forEach(form -> index.add(form.apply(memory), 0));
        memory.fill((byte) -1);
        arena.close();
      }
      collect();
      equal(10.0, index.sum());
    }
    nothingIsLeft();
  }

  public static void aKeptTensorThatIsWrittenIsNeverACopy() {
    MemorySegment memory = Arena.ofAuto().allocateFrom(JAVA_FLOAT, 1, 2);
    try (Tensor view = Holding.view(memory.asSlice(4))) {
      view.setDouble(new long[] {0}, 7);
    }
    equal(new float[] {1, 7}, memory.toArray(JAVA_FLOAT));
    refused(UNSUPPORTED, "argument `rows`: the library keeps", () -> Holding.view(TensorView.of(new float[1])));
    try (Arena arena = Arena.ofShared()) {
      refused(UNSUPPORTED, "Tensor.copyOf", () -> Holding.view(arena.allocate(JAVA_FLOAT)));
    }
    Tensor ones = Holding.ones(2);
    try (Tensor view = Holding.view(ones.segment())) {
      ones.close();
      equal(new float[] {1, 1}, view.toArray(float[].class));
    }
    nothingIsLeft();
  }

  public static void overlapWithAWrittenTensorIsRefused() {
    float[] values = {1, 2, 3, 4};
    for (var memory : List.of(MemorySegment.ofArray(values), Arena.ofAuto().allocateFrom(JAVA_FLOAT, values))) {
      MemorySegment head = memory.asSlice(0, 8);
      String message = "argument `sum`: may share memory with `right`";
      refused(OVERLAP, message, () -> Holding.add(head, memory.asSlice(4, 8), memory.asSlice(8)));
      refused(OVERLAP, "`left`", () -> Holding.add(strided(memory, 3, 2, -2), strided(memory, 0, 1, 1), strided(memory, 1, 1, 1)));
      refused(OVERLAP, "an element twice", () -> Holding.fill(strided(memory, 0, 2, 0), 0));
      equal(new float[] {1, 2, 3, 4}, memory.toArray(JAVA_FLOAT));

      Holding.add(head, head, memory.asSlice(8));
      Holding.add(strided(memory, 0, 2, 2), strided(memory, 0, 2, 0), strided(memory, 3, 2, -2));
      Holding.add(memory, memory, memory.asSlice(4, 0));
      Holding.negate(memory, memory);
      equal(new float[] {-1, -3, -2, -2}, memory.toArray(JAVA_FLOAT));
    }
    try (Tensor ones = Holding.ones(2)) {
      TensorView same = TensorView.of(ones.segment(), FLOAT);
      refused(OVERLAP, "`left`", () -> Holding.add(ones, TensorView.of(values), same));
    }
    Holding.add(values, values, new float[4]);
    nothingIsLeft();
  }

  public static void carelessUseReleasesEverythingOnceAndInOrder() {
    var contexts = new Careless.Slots<Context>();
    var streams = new Careless.Slots<Stream>();
    var indexes = new Careless.Slots<Index>();
    var ones = new Careless.Slots<Tensor>();
    Careless.run("Java holds", List.of(
        random -> contexts.put(random, new Context()),
        random -> ones.put(random, Holding.ones(2)),
        random -> contexts.use(random, it -> streams.put(random, it.stream())),
        random -> streams.use(random, it -> streams.use(random, other -> streams.put(random, Holding.join(it, other)))),
        random -> ones.use(random, it -> ones.put(random, Holding.view(it))),
        random -> contexts.use(random, it -> ones.use(random, rows -> indexes.put(random, Holding.build(it, rows)))),
        random -> indexes.use(random, it -> streams.use(random, stream -> {
          synchronized (it) {
            it.attach(stream);
          }
        })),
        random -> contexts.use(random, it -> equal(new float[] {1, 2, 3, 4}, Careless.floats(it.values()))),
        random -> contexts.use(random, it -> equal(4.0, it.peek().getDouble(3))),
        random -> streams.use(random, it -> equal(4L, it.size())),
        random -> indexes.use(random, it -> equal(2.0, it.sum())),
        random -> ones.use(random, it -> equal(new float[] {1, 1}, Careless.floats(it))),
        random -> contexts.use(random, Context::close),
        random -> streams.use(random, Stream::close),
        random -> indexes.use(random, Index::close),
        random -> ones.use(random, Tensor::close)));
    List.of(contexts, streams, indexes, ones).forEach(Careless.Slots::forgetAll);
    nothingIsLeft();
  }
}
