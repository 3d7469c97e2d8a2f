import java.util.List;
import java.util.StringJoiner;
import tokenizer.Batch;
import tokenizer.Offset;
import tokenizer.Tokenizer;

class Main {
  public static void main(String[] arguments) {
    List<String> texts = List.of("Hello world!", "Arrays");
    try (Tokenizer gpt2 = new Tokenizer();
        Batch batch = gpt2.encode(texts)) {
      int[][] ids = batch.ids().toArray(int[][].class);

      for (int row = 0; row < texts.size(); row++) {
        StringJoiner line = new StringJoiner(" ");
        for (int id : ids[row]) {
          line.add(Integer.toString(id));
        }
        for (Offset offset : batch.offsets().get(row)) {
          line.add("[" + texts.get(row).substring(offset.start(), offset.end()) + "]");
        }
        System.out.println(line);
      }
      System.out.println(gpt2.decode(ids[0]));
    }
  }
}
