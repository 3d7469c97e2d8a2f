import static fixture.Fixture.*;

import dlpack.*;
import fixture.*;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/** Lists, and functions for several dtypes. */
final class ListCases extends Cases {
  private static final TensorView INT = TensorView.of(new int[1]);

  static void values() {
    run("list_of_text", () -> all(joinTexts(List.of("a", "", "é")), joinTexts(List.of()).length()));
    run("zero_in_list", () -> splitLines(List.of("a\0b")).getFirst().getFirst().length());
    run("nested_result", () -> {
      List<List<String>> lines = splitLines(List.of("a b", "", "c"));
      return all(lines.stream().map(List::size).toList(), lines.stream().flatMap(List::stream).toList());
    });
    run("nested_argument", () -> all(
        showNested(
            List.of(Arrays.asList(Rounding.UP, null), List.of()),
            List.of(new Tuple2<>(new byte[] {1, 2}, (byte) -1))),
        showNested(null, List.of())));
    run("optional_items", () -> {
      var both = reverseOptions(Arrays.asList(new Options().withLeafSize(2), null)).orElseThrow();
      return all(
          both.first().stream().map(it -> it == null ? null : it.leafSize()).toList(), both.second(),
          reverseOptions(List.of()).orElseThrow().second(), reverseOptions());
    });
    run("null_item", () -> joinTexts(Arrays.asList("a", null)));
    run("bad_text_in_list", () -> joinTexts(List.of("a", "\ud800")));
    run("too_many_items", () -> joinTexts(Collections.nCopies(100_000_001, "")));
  }

  static void resources() {
    MemorySegment vector = v();
    run("list_of_views", () -> sumBatches(List.of(part(vector, 0, 1), part(vector, 1, 4), part(vector, 0, 4))));
    run("wrong_item", () -> sumBatches(List.of(part(vector, 0, 4), INT)));
    after("list_of_written", v(), it -> numberBatches(List.of(part(it, 2, 4), part(it, 0, 2))));
    after("overlap_in_list", v(), it -> numberBatches(List.of(part(it, 0, 2), part(it, 3, 4), part(it, 1, 3))));
    run("list_of_tensors", () -> {
      List<Tensor> ramps = ramps(2);
      String open = all(ramps.size(), ramps.getFirst());
      ramps.forEach(Tensor::close);
      return all(open, live());
    });
    run("broken_item", Fixture::rampsWithABrokenOne);
    run("given_in_list", () -> {
      Tensor last;
      try (Tensor two = ramp(2); Tensor one = ramp(1)) {
        last = lastGiven(List.of(new Tuple2<>(two, INT), new Tuple2<>(one, INT))).orElseThrow();
      }
      return all(last, live());
    });
    run("given_in_refused_list", () -> lastGivenAround(ramp(1), part(vector, 0, 1)));
    run("given_before_released", () -> {
      Tensor released = ramp(1);
      released.close();
      return lastGivenAround(released, INT);
    });
    withCounters("list_of_objects", 3, it -> {
      incrementAll(it);
      return all(totalOf(List.of(it.get(0), it.get(2), it.get(2))), live());
    });
    withCounters("object_twice_in_list", 2, it -> {
      incrementAll(List.of(it.get(0), it.get(1), it.get(0)));
      return "done";
    });
    withCounters("closed_in_list", 2, it -> { it.get(1).close(); return totalOf(it); });
    run("nothing_of_lists_is_left", Fixture::live);
  }

  static void dtypes() {
    MemorySegment floats = v();
    int[] ints = {1, 2};
    run("each_dtype", () -> all(
        scale(part(floats, 0, 4), TensorView.of(new float[] {2})), floats,
        scale(TensorView.of(ints), TensorView.of(new int[] {3})), ints));
    TensorView doubles = TensorView.of(new double[1]);
    TensorView bytes = TensorView.of(new byte[1]).as(DLDataTypeScalar.UINT8);
    TensorView longs = TensorView.of(new long[1]);
    run("two_dtypes", () -> {
      WidthsResult wide = widths(List.of(doubles), INT);
      WidthsResult narrow = widths(List.of(bytes), longs);
      return all(wide.first(), wide.second(), narrow.first(), narrow.second());
    });
    run("no_such_dtype", () -> scale(longs, TensorView.of(new long[1])));
    run("mixed_dtypes", () -> widths(List.of(doubles, bytes), INT));
  }

  private static Object lastGivenAround(Tensor middle, TensorView beside) {
    try (middle; Tensor first = ramp(1); Tensor last = ramp(1)) {
      return lastGiven(List.of(new Tuple2<>(first, INT), new Tuple2<>(middle, beside), new Tuple2<>(last, INT)));
    }
  }

  private static void withCounters(String name, int count, Function<List<Counter>, Object> body) {
    List<Counter> counters = counters(count);
    run(name, () -> body.apply(counters));
    counters.forEach(Counter::close);
  }
}
