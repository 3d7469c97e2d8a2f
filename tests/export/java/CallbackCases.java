import static fixture.Fixture.*;

import dlpack.*;
import fixture.Counter;
import java.util.ArrayList;
import java.util.List;

/** Callbacks. */
final class CallbackCases extends Cases {
  static void run() {
    List<Long> seen = new ArrayList<>();
    run("callback", () -> all(seen, repeat(10, number -> seen.add(number) && number != 2)));
    var own = new ArithmeticException("no");
    run("callback_throws", () ->
        Check.raises(RuntimeException.class, () -> repeat(3, number -> { throw own; })) == own);
    run("exception_is_swallowed", () -> all(swallow(() -> {}), swallow(() -> { throw own; })));
    run("optional_callback", () -> all(
        renameAll(List.of("a", "b"), (word, at) -> at == 0 ? null : word + at), renameAll(List.of("a", "b"))));
    run("null_callback", () -> repeat(1, null));
    run("callback_with_records", () -> chooseOptions(List::reversed));
    after("callback_with_views", v(), it -> eulerStep(it, (state, change) -> {
      for (long at = 0; at < state.shape()[0]; at++) {
        change.setDouble(new long[] {at}, 2 * state.getDouble(at));
      }
    }));
    run("callback_with_resources", () -> {
      List<Object> got = new ArrayList<>();
      Tensor traded = trade((counter, ramp) -> {
        try (counter) {
          got.addAll(List.of(counter.value(), ramp));
          return ramp;
        }
      });
      ((Tensor) got.get(1)).close();
      return all(all(got.get(0), traded), live());
    });
    run("callback_gives_tensor", () -> sumFrom(() -> TensorView.of(new double[] {1, 2})));
    run("callback_gives_wrong_dtype", () -> sumFrom(() -> part(v(), 0, 4)));
    run("callback_reenters", () -> repeat(2, outer -> repeat(3, inner -> true) == 3));
    run("callback_meets_busy_object", () -> {
      try (Counter counter = new Counter(0)) {
        return counter.addFrom(counter::value);
      }
    });
    after("callback_meets_lent_tensor", v(), it -> eulerStep(it, (state, change) -> dot(it, it)));
    run("callback_closes_object", () -> {
      Counter counter = new Counter(1);
      return all(counter.addFrom(() -> { counter.close(); return live(); }), live());
    });
  }
}
