import static dlpack.TensorException.Kind.*;
import static java.lang.foreign.ValueLayout.*;

import dlpack.*;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import kinds.*;

/**
 * Structs, arrays, handles and callbacks of an interface file: see plain/kinds.h. Each test closes
 * what it makes, so that a missing release cannot hide behind the collector.
 */
final class KindsTests extends Check {
  private static final DLDataType FLOAT = DLDataType.of(float.class);

  public static void main(String[] arguments) {
    runTests("Java structs, arrays and callbacks", KindsTests.class, JvmTests.class);
  }

  private static void live(long expected) {
    equal(expected, Kinds.live());
  }

  private static void closed(String words, Runnable action) {
    String message = raises(IllegalStateException.class, action).getMessage();
    check(message.contains(words), message);
  }

  private static void holds(Object expected, Tensor tensor) {
    try (tensor) {
      equal(expected, tensor.toArray(expected.getClass()));
    }
  }

  public static void aBorrowedHandleHoldsItsParentAndIsNotReleased() {
    Box parent = new Box(1);
    Box child = parent.child();
    parent.close();
    equal(2, child.value());
    live(2);
    refused(INVALID_VALUE, "got a borrowed one", child::finish);
    child.close();
    live(0);
  }

  public static void aGivenHandleIsClosedAndReleasedOnce() {
    Box box = new Box(3);
    equal(3, box.finish());
    closed("the object is closed", box::value);
    closed("the object is closed", box::finish);
    box.close();
    live(0);
  }

  public static void aHandleThatAnythingUsesCannotBeGiven() {
    Box box = new Box(3);
    try (Box view = box.view()) {
      refused(INVALID_VALUE, "another object uses", box::finish);
      refused(INVALID_VALUE, "`inner`", () -> view.adopt(view, false));
    }
    refused(INVALID_VALUE, "`boxes[1]`", () -> Kinds.mergeBoxes(List.of(box, box), false));
    equal(3, box.finish());
    live(0);
  }

  public static void whatAGivenHandleHeldStaysHeld() {
    Box base = new Box(5);
    try (Box adopter = new Box(1)) {
      adopter.adopt(base.view(), false);
      base.close();
      equal(6, adopter.value());
    }
    base = new Box(7);
    try (Box wrapper = Kinds.wrap(base.view())) {
      base.close();
      equal(7, wrapper.value());
    }
    live(0);
  }

  public static void aHandleThatIsGivenOnSuccessStaysAfterAFailure() {
    try (Box outer = new Box(1);
        Box inner = new Box(2)) {
      refused(FAILED, "it was refused", () -> outer.adopt(inner, true));
      equal(2, inner.value());
      outer.adopt(inner, false);
      closed("closed", inner::value);
      equal(3, outer.value());
    }
    live(0);
  }

  public static void aHandleHasItsOwnMessageAndRelease() {
    try (Box box = Kinds.special(4)) {
      equal(4, box.value());
      refused(FAILED, "the box is full", box::fill);
    }
    live(0);
  }

  public static void listsOfHandles() {
    List<Box> boxes = List.of(new Box(1), new Box(2));
    equal(List.of(3, 0), List.of(Kinds.sumBoxes(boxes), Kinds.sumBoxes(List.of())));
    refused(FAILED, "refused", () -> Kinds.mergeBoxes(boxes, true));
    List<Box> withNull = Arrays.asList(boxes.get(0), boxes.get(1), null);
    refused(MALFORMED, "`boxes[2]`: expected an object, got null", () -> Kinds.mergeBoxes(withNull, false));
    refused(MALFORMED, "`boxes`", () -> Kinds.sumBoxes(null));
    equal(3, Kinds.mergeBoxes(boxes, false));
    closed("`boxes[0]`", () -> Kinds.sumBoxes(boxes));
    live(0);
  }

  public static void returnedHandlesEachHoldTheArguments() {
    Box parent = new Box(10);
    refused(MALFORMED, "`result[1]`: expected a value, got null", () -> Kinds.makeBoxes(parent, 4, 1));
    live(1);
    List<Box> boxes = Kinds.makeBoxes(parent, 3, -1);
    List.of(parent, boxes.get(0), boxes.get(1)).forEach(Box::close);
    equal(12, boxes.get(2).value());
    live(2);
    boxes.get(2).close();
    live(0);
  }

  public static void otherKindsOfHandle() {
    try (Slot first = new Slot(4);
        Slot second = new Slot(5);
        Pipe pipe = new Pipe(6);
        World world = Kinds.theWorld();
        Array array = new Array()) {
      equal(List.of(4, 9), List.of(first.value(), Kinds.sumSlots(List.of(first, second))));
      equal(List.of(6, 42, 4L), List.of(pipe.value(), world.value(), array.length()));
    }
    refused(FAILED, "refused", () -> new Slot(-1));
    live(0);
  }

  public static void structsByValueAndByPointer() {
    Point point = new Point(1, 2);
    equal(new Point(2, 2.5), Kinds.step(point));
    equal(new Point(2, 2.5), Kinds.stepInPlace(point));
    equal(List.of(7.0, -1.0), List.of(Kinds.pointSum(point.withX(5)), Kinds.pointSum(null)));
    equal(Optional.of(new Point(3, 4.5)), Kinds.home(true));
    equal(Optional.empty(), Kinds.home(false));
    equal(new Point(5, 6.5), Kinds.pointNew());
    equal(new Report("a\0b", new byte[] {1, 2}), Kinds.reportMake());
    refused(MALFORMED, "`point`", () -> Kinds.step(null));
    equal(DLDevice.parse("cuda:2"), Kinds.nextDevice(DLDevice.parse("cuda:1")));
    equal(DLDataType.parse("int8x4"), Kinds.widen(DLDataType.parse("int8x2")));
    live(0);
  }

  public static void aStructWithEveryKindOfField() {
    Options options =
        new Options(
            true, Colour.BLUE, new Point(1, 2.5), "tag", new float[] {1, 2, 3}, DLDevice.parse("cuda:1"),
            DLDataType.parse("float32x4"), List.of(7, 8), MemorySegment.NULL);
    equal(options.withLabel("label"), Kinds.optionsDefault(false));
    Options changed = options.withTag("s\u00e9v\u00e9n").withIds(List.of()).withUser(Kinds.seven());
    equal(changed, Kinds.optionsEcho(changed));

    Box box = new Box(8);
    try (Options echoed = Kinds.optionsEcho(options.withBox(box))) {
      box.close();
      equal(8, echoed.box().value());
    }
    live(0);

    refused(INVALID_VALUE, "`result.colour`: expected a value of Colour, got 9", () -> Kinds.optionsDefault(true));
    refused(INVALID_VALUE, "`options.tag`", () -> Kinds.optionsEcho(options.withTag("12345678")));
    refused(INVALID_VALUE, "`options.label`", () -> Kinds.optionsEcho(options.withLabel("\0")));
    refused(MISMATCH, "`options.weights`", () -> Kinds.optionsEcho(options.withWeights(new float[1])));
    refused(MALFORMED, "`options.device`", () -> Kinds.optionsEcho(options.withDevice(null)));
    closed("`options.box`", () -> Kinds.optionsEcho(options.withBox(box)));
  }

  public static void aTensorInAStructIsChecked() {
    equal(5f, Kinds.pickValue(new Pick(TensorView.of(new float[] {4, 5}), 1)));
    try (Arena arena = Arena.ofConfined()) {
      equal(7f, Kinds.pickValue(new Pick(TensorView.of(arena.allocateFrom(JAVA_FLOAT, 6, 7), FLOAT), 1)));
    }
    refused(MISMATCH, "`pick.tensor`", () -> Kinds.pickValue(new Pick(TensorView.of(new double[2]), 1)));
    refused(MALFORMED, "`pick.tensor`", () -> Kinds.pickValue(new Pick(null, 1)));
  }

  public static void theFieldsOfAHandle() {
    Params params = new Params();
    equal(List.of(8L, 0.5, Colour.RED), List.of(params.lists(), params.fraction(), params.colour()));
    equal(List.of(FLOAT, 77L, false), List.of(params.dtype(), params.secret(), params.isExact()));
    equal(new short[] {1, 2}, params.range());
    equal(List.of(Optional.of("start"), Optional.empty()), List.of(params.name(), params.ownBox()));

    params.setLists(100);
    params.setColour(Colour.BLUE);
    params.setRange(new short[] {3, 4});
    params.setIsExact(true);
    params.setDtype(DLDataType.parse("int8"));
    params.setName("name");
    try (Box lent = new Box(20);
        Box given = new Box(3)) {
      params.setLentBox(lent);
      params.setOwnBox(given);
      closed("closed", given::value);
    }
    equal(List.of(127L, "int8", true), List.of(params.total(), params.dtype().toString(), params.isExact()));
    equal(List.of(0.5, Colour.BLUE, 77L), List.of(params.fraction(), params.colour(), params.secret()));
    equal(new short[] {3, 4}, params.range());
    check(Arrays.stream(Params.class.getMethods()).noneMatch(it -> it.getName().equals("setSecret")), "setSecret");
    refused(INVALID_VALUE, "got -1", () -> params.setLists(-1));
    params.setName(null);
    equal(Optional.empty(), params.name());

    try (Box inner = params.ownBox().orElseThrow()) {
      params.close();
      closed("closed", params::lists);
      equal(3, inner.value());
    }
    live(0);
  }

  public static void arraysOfNumbersGoInWithTheirLength() {
    float[] values = {1, 2, 3};
    equal(9.0, Kinds.dot(values, TensorView.of(new double[] {1, 1, 2})));
    equal(List.of(6.0, 0.0), List.of(Kinds.dot(values), Kinds.dot(new float[0])));
    equal(0.0, Kinds.dot(MemorySegment.NULL));
    equal(5.0, Kinds.dot(FloatBuffer.wrap(values).position(1)));
    equal(2.0, Kinds.dot(Arena.ofAuto().allocateFrom(JAVA_FLOAT, 1, 2).asSlice(4)));
    refused(MISMATCH, "`weights`: expected 3 as `count`", () -> Kinds.dot(values, TensorView.of(new double[2])));
    refused(MISMATCH, "float32", () -> Kinds.dot(TensorView.of(new double[3])));
    var strided = TensorView.of(MemorySegment.ofArray(values), TensorMetadata.of(FLOAT, 2).withStrides(2), 0);
    refused(NOT_CONTIGUOUS, "`values`", () -> Kinds.dot(strided));
    float[] most = new float[255];
    most[254] = 4;
    equal(4.0, Kinds.dot(most));
    refused(TOO_LARGE, "got 256", () -> Kinds.dot(new float[256]));
    equal(4f, Kinds.corner(TensorView.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3)));
    equal(6f, Kinds.norm1(values));
    refused(MISMATCH, "float32[3]", () -> Kinds.norm1(new float[2]));
  }

  public static void aHeapArrayIsCopiedBack() {
    int[] target = {1, 2};
    Kinds.add(new int[] {10, 20}, target);
    equal(new int[] {11, 22}, target);
    refused(OVERLAP, "`source`", () -> Kinds.add(target, target));
    Kinds.add(IntBuffer.wrap(target, 0, 1), IntBuffer.wrap(target, 1, 1));
    equal(new int[] {11, 33}, target);
    long[] ids = new long[5];
    equal(3L, Kinds.top(ids));
    equal(new long[] {10, 11, 12, 0, 0}, ids);
  }

  public static void buffersHaveTheirLengthInBytes() {
    equal(List.of(3L, 0L), List.of(Kinds.checksum(new byte[] {1, 2}), Kinds.checksum(new byte[0])));
    equal(3L, Kinds.checksum(TensorView.of(new short[] {1, 2}, 2, 1)));
    equal(7L, Kinds.checksum(ByteBuffer.allocateDirect(9).put(8, (byte) 7)));
    short[] buffer = new short[2];
    Kinds.fillBytes(MemorySegment.ofArray(buffer), 1);
    equal(new short[] {257, 257}, buffer);
    refused(READ_ONLY, "`data`", () -> Kinds.fillBytes(ByteBuffer.allocate(2).asReadOnlyBuffer(), 1));
    equal(2L, Kinds.textSize("\u00e9"));
  }

  public static void listsGoIn() {
    equal(List.of(6L, 1L), List.of(Kinds.product(List.of(2L, 3L)), Kinds.product(List.of())));
    equal(3L, Kinds.countLetters(List.of("a", "\u00e9")));
    equal(3.75, Kinds.sumPoints(List.of(new Point(1, 0.5), new Point(2, 0.25))));
    equal(3, Kinds.countAxes(List.of(TensorView.of(new float[1]), TensorView.of(new float[2], 1, 2))));
    refused(MISMATCH, "`tensors[0]`", () -> Kinds.countAxes(List.of(TensorView.of(new double[1]))));
  }

  public static void arraysThatTheWrapperMakes() {
    holds(new int[] {0, 1, 4}, Kinds.squares(3));
    holds(new int[0], Kinds.squares(0));
    refused(INVALID_VALUE, "got -1", () -> Kinds.squares(-1));
    holds(new float[] {-1, -2}, Kinds.negate(new float[] {1, 2}));
    holds(new double[] {1, 2, 3}, Kinds.axis());
    equal(new byte[] {1, 2, 3}, Kinds.read(1 << 20, 0));
    equal(new byte[] {1, 2}, Kinds.read(2, 0));
    refused(INVALID_VALUE, "at most 3 elements, got 4", () -> Kinds.read(3, 1));
    equal(List.of("kinds", "ki", ""), List.of(Kinds.name(99), Kinds.name(3), Kinds.name(0)));
    refused(OUT_OF_MEMORY, "cannot allocate", () -> Kinds.name(Long.MAX_VALUE));
    refused(TOO_LARGE, "fits in memory", () -> Kinds.points(Long.MAX_VALUE));
    equal(List.of(new Point(0, 0.5), new Point(1, 1.5)), Kinds.points(5));
  }

  public static void arraysInTheLibraryAreCopied() {
    holds(new int[][] {{1, 2, 3}, {4, 5, 6}}, Kinds.table());
    holds(new double[] {0, 1}, Kinds.range(2));
    holds(new double[0], Kinds.range(0));
    refused(INVALID_VALUE, "got -1", () -> Kinds.range(-1));
    equal(List.of("one", "tw\u00f6"), Kinds.words());
    equal(new byte[] {9, 0, 8}, Kinds.dump());
    equal("copy", Kinds.copyText());
    live(0);
  }

  public static void numbersByAddressAndRawPointers() {
    equal(List.of(8L, 5L, -1L), List.of(Kinds.twice(4), Kinds.peek(5L), Kinds.peek(null)));
    equal(List.of(7, -1), List.of(Kinds.numberAt(Kinds.seven()), Kinds.numberAt(null)));
    Arena arena = Arena.ofConfined();
    MemorySegment number = arena.allocateFrom(JAVA_INT, 3);
    equal(3, Kinds.numberAt(number));
    arena.close();
    closed("`address`", () -> Kinds.numberAt(number));
    refused(UNSUPPORTED, "`address`", () -> Kinds.numberAt(MemorySegment.ofArray(new int[1])));
  }

  public static void tensorsThatAreFilledIn() {
    Box box = new Box(1);
    refused(FAILED, "refused", () -> Kinds.fillGiven(box, true));
    Tensor given = Kinds.fillGiven(box, false);
    box.close();
    // The struct would be overwritten here, if it had been freed or were in the call's frame.
    holds(new float[] {1, 2}, Kinds.fillLent());
    holds(new float[] {1, 2}, Kinds.fillVersioned());
    live(2);
    holds(new float[] {1, 2}, given);
    live(0);
  }

  public static void callbacks() {
    equal(12, Kinds.each(4, false, index -> index * 2));
    equal(0, Kinds.each(4, false));
    equal(3, Kinds.each(3, false, count -> Kinds.each(count, false, index -> 1)));
    equal(3.0, Kinds.apply(value -> value * 2));
    refused(FAILED, "refused", () -> Kinds.each(1, false, index -> -1));
    refused(MALFORMED, "`function`", () -> Kinds.apply(null));
  }

  public static void theExceptionOfACallbackComesBack() {
    RuntimeException thrown = new ArithmeticException();
    List<Integer> calls = new ArrayList<>();
    Kinds.EachVisitCallback visit =
        index -> {
          calls.add(index);
          throw thrown;
        };
    check(thrown == raises(RuntimeException.class, () -> Kinds.each(3, false, visit)), "after a failure");
    check(thrown == raises(RuntimeException.class, () -> Kinds.each(3, true, visit)), "after a success");
    check(thrown == raises(RuntimeException.class, () -> Kinds.boxFrom(visit::call)), "with a result");
    equal(List.of(0, 0, 0), calls);
    live(0);
  }

  public static void whatACallbackGetsIsItsOwn() {
    List<Object> seen = new ArrayList<>();
    List<Tensor> tensors = new ArrayList<>();
    Kinds.ShowAllShowCallback show =
        (text, colour, point, other, values, tensor, device) -> {
          seen.add(List.of(text, colour, point, other, values, device));
          tensors.add(tensor);
        };
    Kinds.showAll(show, false);
    var expected = List.of("text", Colour.BLUE, new Point(1, 2.5), new Point(3, 4.5), List.of(1f, 2f), DLDevice.CPU);
    equal(List.of(expected, expected), seen);
    tensors.forEach(tensor -> holds(new float[] {1, 2}, tensor));
    refused(INVALID_VALUE, "`second`: expected a value of Colour, got 9", () -> Kinds.showAll(show, true));
  }
}
