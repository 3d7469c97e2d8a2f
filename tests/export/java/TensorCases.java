import static fixture.Fixture.*;

import dlpack.*;
import java.lang.foreign.MemorySegment;

/** Tensors that are lent, given and returned. */
final class TensorCases extends Cases {
  private static final TensorMetadata POINTS = layout("float32", 2, 3);
  private static final DLDevice CUDA = DLDevice.parse("cuda:1");

  private static MemorySegment p() {
    return floats(0, 3, 4, 1, 2, 2);
  }

  private static TensorView view(MemorySegment memory, TensorMetadata metadata) {
    return TensorView.of(memory, metadata, 0);
  }

  static void streams() {
    TensorView vector = TensorView.of(v(), FLOAT32);
    run("stream", () -> all(streamOf(vector, 4096), streamOf(vector)));
    run("stream_keeps_all_bits", () -> streamOf(vector, -1) == -1);
    run("stream_between", () -> all(streamBetween(1, 2, 4096), streamBetween(1, 2)));
    run("stream_with_given", () -> {
      try (Tensor first = ramp(1); Tensor second = ramp(1)) {
        OnStreamResult given = onStream(first, vector, 4096);
        OnStreamResult absent = onStream(second, null);
        return all(given.first(), given.second(), absent.first(), absent.second());
      }
    });
  }

  static void lent() {
    after("translate", p(), it -> translate(it, 1));
    after("translate_strided", p(), it -> translate(view(it, layout("float32", 1, 3).withStrides(6, 2)), 1));
    run("lengths", () -> lengths(p()));
    run("empty_tensor", () -> lengths(new float[0]));
    MemorySegment doubles = MemorySegment.ofArray(new double[] {1, 2, 4, 2.5});
    run("negative_stride", () -> total(TensorView.of(doubles, layout("float64", 3).withStrides(-1), 2)));
    run("rank_zero", () -> total(TensorView.of(doubles, layout("float64"), 3)));
    run("slice", () -> sum(new int[] {1, 2, 3}));
    byte[] bytes = new byte[3];
    run("mutable_slice", () -> { fill(bytes, 9); return bytes; });
    run("optional_tensor", () -> all(countSet(TensorView.of(new boolean[] {true, false, true})), countSet(null)));
    run("read_only_is_read", () -> lengths(p().asReadOnly()));
    run("any_device", () -> {
      try (Tensor tensor = Tensor.fromPointer(64, layout("int64", 4, 2).withDevice(CUDA), null, 0, false)) {
        return describe(tensor);
      }
    });
    after("any_dtype", v(), it -> clear(TensorView.of(it, FLOAT32)));
    after("adjacent", v(), it -> addTo(it.asSlice(0, 8), it.asSlice(8)));
    TensorMetadata everyOther = layout("float32", 2).withStrides(2);
    after("interleaved", v(), it -> addTo(view(it, everyOther), TensorView.of(it, everyOther, 1)));
    MemorySegment vector = v();
    run("shared_twice", () -> dot(vector, vector));
  }

  static void refused() {
    runVoid("wrong_dtype", () -> translate(TensorView.of(new double[6], 2, 3), 1));
    runVoid("wrong_shape", () -> translate(TensorView.of(new float[6], 3, 2), 1));
    runVoid("wrong_rank", () -> translate(TensorView.of(v(), FLOAT32), 1));
    runVoid("wrong_device", () -> translate(view(p(), POINTS.withDevice(CUDA)), 1));
    runVoid("read_only", () -> translate(p().asReadOnly(), 1));
    runVoid("read_only_any", () -> clear(TensorView.of(v().asReadOnly(), FLOAT32)));
    runVoid("misaligned", () -> translate(floats(new float[7]).asSlice(1, 24), 1));
    run("not_contiguous", () -> sum(view(v(), layout("int32", 2).withStrides(2))));
    run("invalid_bool", () -> countSet(TensorView.of(new byte[] {1, 2}).as(DLDataTypeScalar.BOOL)));
    runVoid("repeated_element", () -> translate(view(p(), POINTS.withStrides(0, 1)), 1));
    runVoid("null_tensor", () -> translate((float[]) null, 1));
    run("released_tensor", () -> lengths(released()));
    after("overlap", v(), it -> addTo(it.asSlice(0, 12), it.asSlice(4)));
  }

  static void owned() {
    run("result_is_released", () -> {
      Tensor tensor = ramp(2);
      long before = live();
      return all(show(tensor), before, live());
    });
    run("result_is_lent", () -> {
      try (Tensor points = ramp(1); Tensor lengths = lengths(points)) {
        return Math.round(Math.pow(lengths.getDouble(0), 2));
      }
    });
    run("optional_result", () -> all(countTo(3), countTo(0)));
    run("broken_result", () -> brokenRamps());
    run("given", () -> all(chosen(TensorView.of(new int[] {1})), live()));
    run("given_then_refused", () -> chosen(TensorView.of(new float[1])));
    run("given_then_panic", () -> chosen(TensorView.of(new int[] {2})));
    run("given_beside_released", () -> {
      try (Tensor first = ramp(1)) {
        return choose(first, new int[] {0}, released());
      }
    });
  }

  private static Object chosen(TensorView index) {
    try (Tensor first = ramp(1); Tensor second = ramp(2)) {
      return choose(first, index, second);
    }
  }

  private static Tensor released() {
    Tensor tensor = ramp(1);
    tensor.close();
    return tensor;
  }
}
