import dlpack.*;
import geom.Geom;
import java.util.Arrays;
import optional.OptionalLibrary;
import optional.Path;
import optional.Sum;
import optional.more.Unit;

/** A tensor goes from one packed library to another, and back. */
class Two {
  public static void main(String[] arguments) throws java.io.IOException {
    try (OptionalLibrary.SplitResult_ parts = OptionalLibrary.split(1f, 2L, (byte) -3)) {
      Tensor numbers = parts.first().orElseThrow();
      Geom.translate(numbers.segment(), 10f);
      try (geom.Index index = new geom.Index();
          Tensor row = index.row(index.add(numbers));
          Sum sum = new Sum(row)) {
        byte[] image = new byte[2];
        OptionalLibrary.paint(TensorView.of(image, 1, -1).as(DLDataTypeScalar.UINT8), 200);
        System.out.println(sum.total() + " " + Unit.name() + " " + Arrays.toString(image));
      }
      awkwardKinds(parts);
    }
    try {
      NativeLibrary.load(Geom.class, "`geom`", Integer.MAX_VALUE).bind("`any`", null).check();
    } catch (Throwable tooOld) {
      expect(tooOld.getMessage().startsWith("`geom` needs newer helpers"));
      return;
    }
    expect(false);
  }

  private static void awkwardKinds(OptionalLibrary.SplitResult_ parts) {
    OptionalLibrary.FlagsArgumentsCallback spoil = (flags, path, object) -> {
      expect(path.class_() == -1 && path.value()[1] == 255);
      flags.segment().fill((byte) 2);
    };
    expect(Arrays.equals(OptionalLibrary.flags(parts, spoil).toArray(int[].class), new int[] {1, 1}));
    RuntimeException own = new RuntimeException();
    try {
      OptionalLibrary.flags(parts, (flags, path, object) -> { throw own; });
      expect(false);
    } catch (RuntimeException thrown) {
      expect(thrown == own);
    }
    Path path = new Path(Tensor.copyOf(TensorView.of(new float[1])), new int[2]);
    try {
      OptionalLibrary.refuse(path);
      expect(false);
    } catch (optional.Error.Path_ error) {
      expect(error.value().class_() == -1 && error.value().toString_().equals(path.toString_()));
    }
    expect(OptionalLibrary.COMMENT.equals("\" /* \\" + "u0022 \r\0") && OptionalLibrary.ADDRESS_ == -1);
  }

  private static void expect(boolean holds) {
    if (!holds) {
      throw new AssertionError();
    }
  }
}
