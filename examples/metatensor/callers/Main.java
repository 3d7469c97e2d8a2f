import dlpack.Tensor;
import dlpack.TensorException;
import dlpack.TensorView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;
import metatensor.Labels;
import metatensor.Metatensor;

class Main {
  public static void main(String[] arguments) throws IOException {
    try (Labels first = new Labels("first.mts");
        Labels second = Metatensor.labelsFromBytes(Files.readAllBytes(Path.of("second.mts")));
        Tensor rows = first.values()) {
      long[] places = new long[(int) rows.shape()[0]];
      try (Labels common = first.intersection(second, TensorView.of(places), null)) {
        Metatensor.save("both.mts", common);
      }

      try (Labels both = new Labels("both.mts");
          Tensor values = both.values();
          Tensor selected = first.select(both, places.length)) {
        System.out.println(String.join(" ", both.names()));
        for (int[] row : values.toArray(int[][].class)) {
          System.out.printf("%d %d is row %d of the second%n", row[0], row[1], second.position(row));
        }
        System.out.println("places: " + joined(places));
        System.out.println("selected: " + joined(selected.toArray(long[].class)));
      }

      first.position(new int[] {1});
    } catch (TensorException error) {
      System.out.println(error.getMessage());
    }
  }

  private static String joined(long[] numbers) {
    return Arrays.stream(numbers).mapToObj(Long::toString).collect(Collectors.joining(" "));
  }
}
