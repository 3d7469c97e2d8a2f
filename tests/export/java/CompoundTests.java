import static dlpack.TensorException.Kind.*;
import static fixture.Fixture.*;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import dlpack.*;
import fixture.*;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What only Java has, in lists, records and callbacks. */
final class CompoundTests extends Check {
  private static final TensorView INT = TensorView.of(new int[1]);

  static void run() {
    heapViewsInAListOverlapAsNativeOnesDo();
    longListsKeepEachItem();
    arenasInAListAreChecked();
    anArenaInAListStaysOpen();
    aCallbacksViewEndsWithIt();
    aCallbacksResultMayBeInAnArena();
    whatACallbackThrowsComesBack();
    refusalsNameTheirPlace();
    recordsCompareTheirArrays();
    pathsKeepTheirBytes();
    aSubclassStandsForAResult();
    equal(0L, live());
  }

  private static void heapViewsInAListOverlapAsNativeOnesDo() {
    float[] values = {1, 2, 3, 4};
    MemorySegment heap = MemorySegment.ofArray(values);
    refused(OVERLAP, "`batches[2]`: may share memory with `batches[0]`", () ->
        numberBatches(List.of(Cases.part(heap, 0, 2), Cases.part(heap, 3, 4), Cases.part(heap, 1, 3))));
    refused(OVERLAP, "transfer.source", () ->
        transfer(new Transfer(Cases.part(heap, 0, 2), Cases.part(heap.asReadOnly(), 1, 3))));
    numberBatches(List.of(Cases.part(heap, 2, 4), Cases.part(heap, 0, 1)));
    equal(new float[] {1, 2, 0, 0}, values);
  }

  private static void longListsKeepEachItem() {
    float[][] rows = new float[10_000][1];
    numberBatches(Stream.of(rows).map(TensorView::of).toList());
    check(IntStream.range(0, rows.length).allMatch(at -> rows[at][0] == at), "a write was lost");
    List<String> words = IntStream.range(0, 10_000).mapToObj(at -> "é" + at).toList();
    equal(words, splitLines(List.of(joinTexts(words).replace('|', ' '))).getFirst());
  }

  private static void arenasInAListAreChecked() {
    List<Arena> arenas = Stream.generate(Arena::ofConfined).limit(1025).toList();
    List<TensorView> views = arenas.stream().map(it -> Cases.part(it.allocateFrom(JAVA_FLOAT, 2), 0, 1)).toList();
    refused(TOO_LARGE, "`batches[1024]`: expected memory of at most 1024", () -> sumBatches(views));
    List<TensorView> most = views.subList(0, 1024);
    try (Tensor sums = sumBatches(most)) {
      equal(2.0, sums.getDouble(1023));
    }
    equal(WrongThreadException.class, failureOnAnotherThread(() -> sumBatches(most)));
    arenas.get(500).close();
    raises(IllegalStateException.class, () -> sumBatches(most));
  }

  /** As a wrapper lends it, with a call that tries to close it. */
  private static void anArenaInAListStaysOpen() {
    Arena arena = Arena.ofShared();
    TensorView lent = TensorView.of(arena.allocate(4, 4), DLDataType.of(int.class));
    List<Boolean> wasRefused = new ArrayList<>();
    Runnable release = () -> {
      raises(IllegalStateException.class, arena::close);
      wasRefused.add(true);
    };
    try (NativeCall call = NativeCall.begin()) {
      NativeWriter.lend(call, "lent", lent, 8, (out, at, it) -> out.lentTensor(at, it, false));
      call.guarded(() -> { release.run(); return 0; });
    } catch (Throwable failure) {
      throw new AssertionError(failure);
    }
    equal(List.of(true), wasRefused);
    arena.close();
  }

  private static void aCallbacksViewEndsWithIt() {
    List<TensorView> views = new ArrayList<>();
    List<Tensor> kept = new ArrayList<>();
    MemorySegment[] segment = {null};
    eulerStep(new float[] {1, 2}, (state, change) -> {
      views.add(state);
      segment[0] = change.segment();
      kept.add(choose(change, INT, null).orElseThrow());
      refused(READ_ONLY, "read-only", () -> state.setDouble(new long[] {0}, 0));
      equal(WrongThreadException.class, failureOnAnotherThread(() -> state.getDouble(0)));
      change.setDouble(new long[] {0}, 5);
    });
    raises(IllegalStateException.class, () -> views.getFirst().getDouble(0));
    raises(IllegalStateException.class, () -> dot(views.getFirst(), views.getFirst()));
    raises(IllegalStateException.class, () -> segment[0].get(JAVA_FLOAT, 0));
    equal("float32[2] on cpu: 0 0", Cases.show(kept.getFirst()));
  }

  private static void aCallbacksResultMayBeInAnArena() {
    TensorView view;
    try (Arena arena = Arena.ofConfined()) {
      view = TensorView.of(arena.allocateFrom(JAVA_DOUBLE, 1, 2), DLDataType.of(double.class));
      equal(3.0, sumFrom(() -> view));
    }
    raises(IllegalStateException.class, () -> sumFrom(() -> view));
  }

  private static void whatACallbackThrowsComesBack() {
    for (Throwable own : List.of(new IOException("é".repeat(600)), new AssertionError())) {
      Throwable caught = null;
      try {
        repeat(1, number -> { throw NativeCall.unchecked(own); });
      } catch (Throwable thrown) {
        caught = thrown;
      }
      check(caught == own, "got " + caught);
    }
    refused(TOO_LARGE, "64 callbacks", CompoundTests::recurse);
    equal(2L, CompletableFuture.supplyAsync(() -> repeat(2, it -> true), Thread.ofVirtual()::start).join());
  }

  private static boolean recurse() {
    return repeat(1, number -> recurse()) == 1;
  }

  private static void refusalsNameTheirPlace() {
    refused(MALFORMED, "argument `pairs[0][1]`: expected a number, got null", () ->
        showNested(null, List.of(new Tuple2<>(new byte[0], null))));
    refused(MALFORMED, "the callback `choose`: `result[1].label`: expected text, got null", () ->
        chooseOptions(it -> Arrays.asList(it.getFirst(), it.getFirst().withLabel(null))));
  }

  private static void recordsCompareTheirArrays() {
    equal(RecordCases.sample(200), makeSample());
    equal(RecordCases.sample(200).hashCode(), makeSample().hashCode());
    check(!RecordCases.sample(1).equals(makeSample()), "two tags are the same");
    check(makeSample().toString().contains("position=[1.0, 2.0, 3.0], span="), makeSample().toString());
  }

  private static void pathsKeepTheirBytes() {
    Path latin1 = Path.of(URI.create("file:///d%E9j%E0/a%20b"));
    equal(latin1.resolve("../é"), joinPath(latin1, Path.of("../é")));
    equal(latin1.subpath(0, 2), joinPath(latin1.getName(0), latin1.getName(1)));
  }

  private static void aSubclassStandsForAResult() {
    final class Doubling extends Counter {
      Doubling(Counter counter) {
        super(counter);
      }

      long twice() {
        return add(value());
      }
    }
    try (Doubling counter = new Doubling(Counter.parse("4").orElseThrow())) {
      equal(8L, counter.twice());
      equal(8L, totalOf(List.of(counter)));
    }
  }

  private static Class<?> failureOnAnotherThread(Runnable action) {
    return CompletableFuture.runAsync(action, Thread.ofPlatform()::start)
        .handle((result, failure) -> failure.getCause().getClass()).join();
  }
}
