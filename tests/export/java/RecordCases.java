import static fixture.Fixture.*;

import dlpack.*;
import fixture.*;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/** Records, constants, properties and errors. */
final class RecordCases extends Cases {
  static Sample sample(int tag) {
    Options options = new Options(3, Rounding.UP, "é", 1.5);
    return new Sample(tag, -0.5, new float[] {1, 2, 3}, new Tuple2<>((short) -2, 1L << 40), options)
        .withIsSet(false)
        .withLimit(0);
  }

  @SuppressWarnings("deprecation")
  static void records() {
    run("record_defaults", () -> showOptions(new Options()));
    run("record_argument", () -> showSample(sample(200)));
    run("record_result", () -> {
      Sample it = makeSample();
      Options options = it.options();
      return all(
          it.tag(), it.weight(), it.isSet(), it.position(), it.span().first(), it.span().second(),
          it.limit(), options.leafSize(), options.rounding().value(), options.label(), options.radius());
    });
    run("optional_record", () -> all(
        echoOptionalOptions(new Options().withLeafSize(2)).map(Options::leafSize), echoOptionalOptions()));
    run("record_with_tensor", () -> {
      Neighbours it = neighbours(2);
      return all(it.ids(), it.labels());
    });
    run("record_goes_back", () -> {
      try (Neighbours two = neighbours(2); Neighbours none = neighbours(0)) {
        return all(showNeighbours(two), showNeighbours(none));
      }
    });
    run("record_with_objects", () -> {
      String open;
      try (Bundle it = bundle(4, true)) {
        open = all(it.counter().value(), it.spare().value(), live());
      }
      return all(open, live());
    });
    after("record_with_views", v(), it -> {
      try (Counter factor = new Counter(2)) {
        transfer(new Transfer(part(it, 0, 2), part(it, 2, 4), factor));
      }
    });
    after("overlap_in_record", v(), it -> transfer(new Transfer(part(it, 0, 2), part(it, 1, 3))));
    run("wrong_field", () -> showNeighbours(new Neighbours(Tensor.copyOf(part(v(), 0, 1)), List.of())));
    run("field_out_of_range", () -> showSample(sample(256)));
    run("null_record", () -> showOptions(null));
    var pair = new Tuple2<>(1, "a");
    short[] corner = {2, -3};
    run("tuples_and_arrays", () -> all(showPair(pair, corner, new Tuple2<>(4L, 5L)), showPair(pair, corner)));
    run("short_array", () -> showPair(pair, new short[] {2}));
    run("blob", () -> {
      byte[] bytes = reverseBlob(new byte[] {1, 0, -1});
      return all(Byte.toUnsignedInt(bytes[0]), bytes[1], bytes[2], reverseBlob(new byte[0]).length);
    });
    run("path", () -> joinPath(Path.of("données"), Path.of("a.bin")));
    run("defaults", () -> all(withDefaults(true), withDefaults(false, 2)));
    run("constants", () -> all(
        MOST_NEIGHBOURS, USUAL_ROUNDING.value(), TENTH == 0.1f, HIGHEST == -1,
        GREETING.equals("\"naïve\" \\ 🦀\n")));
    run("deprecated_and_hidden", () -> {
      Check.check(Fixture.class.getMethod("outdated").isAnnotationPresent(Deprecated.class), "no mark");
      return all(outdated(), unlisted());
    });
  }

  private static void withShelf(String name, Function<Shelf, Object> body) {
    run(name, () -> {
      try (Shelf shelf = new Shelf()) {
        shelf.put("ab");
        shelf.put("c");
        return body.apply(shelf);
      }
    });
  }

  private static String variantOf(ShelfError error) {
    Check.equal(TensorException.Kind.FAILED, error.kind());
    return error.getClass().getSimpleName();
  }

  static void classes() {
    withShelf("properties", it -> {
      try (Shelf other = new Shelf(9, new Options().withLeafSize(2))) {
        return all(it.width(), it.size(), it, other.options().map(Options::leafSize));
      }
    });
    withShelf("saved", it -> {
      try (Shelf loaded = Shelf.fromBytes(it.toBytes())) {
        return all(loaded, loaded.width());
      }
    });
    withShelf("error_message", it -> { it.put("lengthy"); return "done"; });
    withShelf("error_fields", it -> {
      var width = Check.raises(ShelfError.Width.class, () -> it.put("lengthy"));
      var missing = Check.raises(ShelfError.Missing.class, () -> it.find("x"));
      return all(variantOf(width), width.expected(), width.got(), variantOf(missing), missing.value());
    });
    run("error_without_fields", () -> {
      try (Shelf empty = new Shelf()) {
        return all(
            variantOf(Check.raises(ShelfError.class, () -> empty.find("x"))),
            variantOf(Check.raises(ShelfError.class, () -> Shelf.fromBytes(new byte[0]))));
      }
    });
    withShelf("error_with_tensor", it -> {
      String fields;
      try (var taken = Check.raises(ShelfError.Taken.class, () -> it.put("c"))) {
        fields = all(taken.message(), taken.status() + ":", taken.status().toArray(float[].class));
      }
      return all(fields, live());
    });
    withShelf("untyped_beside_typed", it -> { it.close(); it.put("a"); return "done"; });
  }
}
