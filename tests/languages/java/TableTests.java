import static java.lang.foreign.ValueLayout.*;

import dlpack.*;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The tables that every language shares. */
final class TableTests extends Check {
  public static void layouts() throws IOException {
    forEachLine(
        "tests/cases/layouts.tsv",
        line -> {
          LayoutCase row = new LayoutCase(line);
          checkLayout(row, false);
          if (!row.padded) {
            checkLayout(row, true);
          }
        });
  }

  public static void strings() throws IOException {
    forEachLine("tests/cases/strings.tsv", line -> checkString(line.split("\t")));
  }

  private static void forEachLine(String path, Consumer<String> check) throws IOException {
    List<String> lines = LayoutCase.lines(path);
    check(lines.size() > 50, path);
    for (String line : lines) {
      try {
        check.accept(line);
      } catch (RuntimeException | AssertionError failure) {
        throw new AssertionError(line, failure);
      }
    }
  }

  private static void checkString(String[] columns) {
    boolean isDtype = columns[0].equals("dtype");
    String direction = columns[1];
    String text = columns[2].substring(1, columns[2].length() - 1);
    long[] numbers = LayoutCase.numbers(columns[3]);
    Object value = null;
    if (numbers != null) {
      value = isDtype ? LayoutCase.dtype(numbers) : new DLDevice((int) numbers[0], (int) numbers[1]);
    }
    Supplier<Object> parse = () -> isDtype ? DLDataType.parse(text) : DLDevice.parse(text);
    equal(direction.matches("both|print"), text.equals(String.valueOf(value)));
    if (direction.matches("both|parse")) {
      equal(value, parse.get());
    } else {
      String message = raises(IllegalArgumentException.class, parse::get).getMessage();
      check(message.endsWith("got \"" + text + "\""), message);
    }
  }

  private static void checkLayout(LayoutCase row, boolean legacy) {
    Producer producer = new Producer(row.dtype, row.ndim, row.shape);
    long size = Math.ceilDiv(row.skew + row.length * row.size, 64) * 64;
    MemorySegment buffer = producer.allocate(size).asSlice(row.skew);
    if (row.data != null) {
      DLTensorLayout.data(producer.description, buffer.asSlice(row.data * row.size));
    }
    DLTensorLayout.strides(producer.description, producer.list(row.strides));
    DLTensorLayout.byteOffset(producer.description, row.byteOffset);
    Supplier<Tensor> take =
        legacy
            ? () -> Tensor.fromLegacyRaw(producer.legacy())
            : () -> Tensor.fromRaw(producer.versioned(row.padded ? 4 : 0));

    switch (row.result) {
      case "ok" -> {
        try (Tensor tensor = take.get();
            Tensor again =
                legacy
                    ? Tensor.fromLegacyRaw(tensor.toLegacyRaw())
                    : Tensor.fromRaw(tensor.toRaw())) {
          checkAccepted(row, tensor, buffer);
          checkAccepted(row, again, buffer);
          equal(0, producer.deletions.get());
        }
      }
      case "overflow" -> refused(TensorException.Kind.TOO_LARGE, "overflow", take::get);
      case "zero_width" -> refused(TensorException.Kind.MALFORMED, "bits and lanes", take::get);
      default -> refused(TensorException.Kind.MALFORMED, row.result.replace('_', ' '), take::get);
    }
    equal(1, producer.deletions.get());
  }

  private static void checkAccepted(LayoutCase row, Tensor tensor, MemorySegment buffer) {
    TensorMetadata metadata = tensor.metadata();
    equal(row.ndim, metadata.ndim());
    equal(row.elementCount, metadata.elementCount());
    equal(row.byteCount, metadata.byteCount());
    equal(row.expectedStrides, metadata.strides());
    String orders = (metadata.isCContiguous() ? "C" : "") + (metadata.isFContiguous() ? "F" : "");
    equal(row.contiguous.replace("none", ""), orders);
    if (row.last != null) {
      long[] indices = row.indicesOf(row.elementCount - 1);
      equal(row.last, (tensor.data() - buffer.address()) / row.size + metadata.offsetOf(indices));
      if (row.dtype.toString().equals("uint8")) {
        buffer.set(JAVA_BYTE, row.last, (byte) 255);
        equal(255L, tensor.getLong(indices));
      }
    }
    if (row.values != null) {
      row.fill(buffer);
      row.checkValues(tensor);
    }
    if (row.skew != 0) {
      MemorySegment first = tensor.element(row.indicesOf(0));
      var aligned = row.size == 4 ? JAVA_INT : JAVA_LONG;
      raises(IllegalArgumentException.class, () -> first.elements(aligned));
    }
  }
}
