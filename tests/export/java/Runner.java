import static fixture.Fixture.*;

import dlpack.TensorException;
import fixture.*;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Prints the cases of one mode. */
final class Runner extends Cases {
  public static void main(String[] arguments) {
    switch (arguments[0]) {
      case "cases" -> {
        values();
        TensorCases.lent();
        TensorCases.refused();
        TensorCases.owned();
        TensorCases.streams();
        ObjectCases.alone();
        ObjectCases.shared();
        RecordCases.records();
        RecordCases.classes();
        ListCases.values();
        ListCases.resources();
        ListCases.dtypes();
        CallbackCases.run();
        run("nothing_is_left", Fixture::live);
      }
      case "stale" -> {
        run("stale_signature", () -> twice(2));
        run("stale_enum", () -> echoRounding(Rounding.UP));
        run("stale_removed", Fixture::removed);
        run("stale_others", () -> greet("Ada", null));
      }
      case "growth" -> run("million_calls", Runner::staysSmall);
      default -> {
        // The second failure must say as much as the first.
        try {
          echoU8(1);
        } catch (UnsatisfiedLinkError first) {
          run("missing_library", () -> echoU8(1));
        }
      }
    }
  }

  private static void values() {
    long lowest = Long.MIN_VALUE;
    run("signed_limits", () -> all(
        echoI8(Byte.MIN_VALUE), echoI16(Short.MIN_VALUE), echoI32(Integer.MIN_VALUE),
        echoI64(lowest), echoIsize(lowest)));
    run("unsigned_limits_in_long", () -> all(
        echoU8(255), echoU16(65535), echoU32(4294967295L), Long.toUnsignedString(echoU64(-1)),
        echoUsize(Long.MAX_VALUE)));
    run("negative_size", () -> echoUsize(-1));
    run("floats", () -> all(echoF32(1.5f), echoF64(-0.25)));
    run("bools", () -> all(echoBool(true), echoBool(false)));
    run("above_range", () -> echoU8(256));
    run("below_range", () -> echoU32(-1));
    run("text", () -> echoText("naïve 漢字 🦀"));
    run("empty_text", () -> echoText("").length());
    run("optional_text", () -> all(greet("Ada", null), greet("Ada", "hi")));
    run("optional_text_result", () -> all(echoOptionalText("a"), echoOptionalText(null)));
    run("null_text", () -> echoText(null));
    run("zero_in_text", () -> echoText("a\0b").equals("a\0b"));
    run("lone_surrogate", () -> echoText("\ud800"));
    run("zero_in_result", () -> character(0).map(String::length));
    run("enums", () -> all(
        echoRounding(Rounding.DOWN).value(), echoRounding(Rounding.NEAREST).value(),
        echoRounding(Rounding.UP).value()));
    run("optional_scalars", () -> all(
        echoOptionalU8(0), echoOptionalU8(null), echoOptionalBool(false), echoOptionalBool(null),
        echoOptionalRounding(Rounding.UP).map(Rounding::value), echoOptionalRounding(null)));
    run("optional_tuple", () -> all(
        divide(7, 2).map(it -> all(it.first(), it.second())), divide(7, 0)));
    run("mixed_tuple", () -> {
      MixedResult it = mixed();
      return all(
          it.first(), it.second(), it.third(), it.fourth(), it.fifth(), it.sixth().first().value(),
          it.sixth().second());
    });
    runVoid("no_error", () -> fail("x", 0));
    runVoid("own_error", () -> fail("naïve", 1));
    run("long_error", () ->
        Check.raises(TensorException.class, () -> fail("é", 1000)).getMessage().length());
    run("panic", () -> explode("boom"));
    run("keywords", () -> switch_(1, 2, 3, 4, 5, 6, 7, 8, Keyword.NONE));
    run("taken_names", () -> {
      try (Awkward it = new Awkward()) {
        return all(it.close_(), it.dispose(), it.free(), it.delete(1, 3), it.wait_(), it.awkward(), it);
      }
    });
  }

  private static boolean staysSmall() throws IOException {
    float[] points = new float[6];
    Shelf shelf = new Shelf();
    long early = 0;
    for (int calls = 0; calls < 1_000_000; calls += 8) {
      early = calls == 100_000 ? residentKibibytes() : early;
      translate(points, 1);
      echoText("text");
      ramp(1).close();
      new Counter(0).close();
      splitLines(List.of("a b", "c"));
      repeat(1, number -> true);
      Check.raises(ShelfError.Width.class, () -> shelf.put("lengthy"));
      Check.raises(TensorException.class, () -> fail("x", 1));
    }
    return residentKibibytes() - early < 16 << 10;
  }

  private static long residentKibibytes() throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
  }
}
