import dlpack.TensorView;
import java.util.List;
import neighbours.Found;
import neighbours.Index;
import neighbours.KnnError;
import neighbours.Metric;
import neighbours.Options;

class Main {
  public static void main(String[] arguments) {
    byte[] saved;
    try (Index index = new Index(2, new Options().withMetric(Metric.MANHATTAN))) {
      float[] points = {0, 0, 3, 4, 1, 1};
      index.add(TensorView.of(points, 3, 2), List.of("home", "shop", "park"));
      System.out.println(index);

      try (Found found = index.search(new double[2], 2, (id, label) -> !label.equals("home"))) {
        double[] distances = found.distances().toArray(double[].class);
        for (int at = 0; at < distances.length; at++) {
          System.out.printf("%s is %.0f away%n", found.labels().get(at), distances[at]);
        }
      }
      saved = index.toBytes();
    }

    try (Index loaded = Index.fromBytes(saved)) {
      try {
        loaded.search(new double[3]);
      } catch (KnnError.Width error) {
        System.out.printf(
            "%d points were saved, and have %d coordinates%n", loaded.size(), error.expected());
      }
    }
  }
}
