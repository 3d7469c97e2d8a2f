import static dlpack.TensorException.Kind.*;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import dlpack.*;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import jvm_cases.JvmCases;
import jvm_cases.Node;
import jvm_cases.String_;
import kinds.Box;
import kinds.Kinds;

/** An interface file's kinds among the JVM's threads, arenas, collector and names. See jvm.c. */
final class JvmTests extends Check {
  private static final DLDataType FLOAT = DLDataType.of(float.class);

  private static Node node(int... parts) {
    return new Node(parts);
  }

  private static void onAnotherThread(Runnable action) {
    CompletableFuture.runAsync(action, Thread.ofPlatform()::start).join();
  }

  public static void namesThatClash() {
    equal(new String_(200, 60_000, 3), JvmCases.twice(new String_(100, 1, 1.5f).withHashCode(30_000)));
    refused(INVALID_VALUE, "`result.close`", () -> JvmCases.twice(new String_(256, 0, 0)));
    refused(STALE, "`absent`", () -> JvmCases.absent(List.of(new jvm_cases.List(DLDevice.CPU))));
    try (Node node = node(1, 2)) {
      equal(3, node.close_());
      node.setClose_(4);
      node.setHashCode(200);
      equal(List.of(4, 200, -5), List.of(node.close_(), node.hashCode_(), node.setClose(5)));
    }
  }

  public static void aStructThatTheJvmCannotPassIsRefused() {
    refused(UNSUPPORTED, "`first_letter`", () -> JvmCases.firstLetter(new jvm_cases.Page("a")));
  }

  public static void aHandleThatIsOneByte() {
    try (var token = new jvm_cases.MemoryLayout(200)) {
      refused(FAILED, "token 200", token::fail);
    }
    equal(200, JvmCases.lastClosed());
    refused(FAILED, "`token_new` returned 0", () -> new jvm_cases.MemoryLayout(0));
  }

  public static void whatIsForgottenIsReleasedOnce() {
    Box child = Kinds.makeBoxes(Kinds.wrap(Kinds.special(1).view()), 3, -1).get(2).child();
    new kinds.Slot(1).value();
    new kinds.Pipe(1).value();
    new kinds.Params().setOwnBox(new Box(1));
    new Box(1).finish();
    Kinds.fillGiven(new Box(1), false).getDouble(0);
    // The child, the box that has it, and the three that this points to.
    collectUntil(() -> Kinds.live() == 5);
    equal(3, child.value());
    child.close();
    collectUntil(() -> Kinds.live() == 0);
  }

  public static void aCloseDuringACallWaitsForIt() {
    Node node = node(7);
    equal(7, node.during(() -> onAnotherThread(node::close)));
    equal(0, JvmCases.live());
  }

  public static void anObjectCannotBeGivenDuringACallThatHasIt() {
    try (Node outer = node();
        Node inner = node()) {
      inner.during(() -> onAnotherThread(() -> refused(INVALID_VALUE, "a call", () -> outer.adopt(inner))));
      outer.adopt(inner);
    }
    equal(0, JvmCases.live());
  }

  public static void anObjectDoesNotComeToHoldItself() {
    try (Node node = node()) {
      node.adopt(node.view());
      try (Node inner = node.inner()) {
        node.setPeer(inner);
        inner.setPeer(node);
      }
    }
    equal(0, JvmCases.live());
  }

  public static void whatABorrowedObjectKeepsOutlastsItsHandle() {
    try (Node node = node()) {
      try (Node inner = node.inner();
          Node peer = node(5)) {
        inner.setLabel("a label");
        inner.setPeer(peer);
      }
      equal(3, JvmCases.live());
      try (Node inner = node.inner();
          Node peer = inner.peer().orElseThrow()) {
        equal(List.of(Optional.of("a label"), 5), List.of(inner.label(), peer.close_()));
      }
    }
    equal(0, JvmCases.live());
  }

  public static void keptArraysOutlastTheCall() {
    try (Node node = node();
        Node other = node()) {
      node.keep(List.of("a", "bcd"), new float[] {10, 100});
      other.keep(List.of("efghi", ""), new float[] {1, 2});
      collect();
      equal(List.of(310f, 5f), List.of(node.score(), other.score()));
      refused(MISMATCH, "`values`: expected 1 as `count`", () -> node.keep(List.of("a"), new float[2]));
    }
  }

  public static void aListInAResultIsClosedWithIt() {
    try (JvmCases.SplitResult parts = JvmCases.split(3)) {
      equal(3, JvmCases.live());
      equal(new JvmCases.SplitResult(parts.first(), new byte[] {1, 2}), parts);
    }
    raises(ArithmeticException.class, () -> JvmCases.split(3, () -> Math.toIntExact(1L << 40)));
    equal(0, JvmCases.live());
  }

  public static void theArenasInAStructStayOpen() {
    Arena ofAddress = Arena.ofShared();
    Arena ofTensor = Arena.ofShared();
    MemorySegment target = ofAddress.allocate(JAVA_FLOAT);
    var struct = new jvm_cases.Object(target, TensorView.of(ofTensor.allocateFrom(JAVA_FLOAT, 3), FLOAT));
    JvmCases.transfer(
        struct,
        () -> {
          raises(IllegalStateException.class, ofAddress::close);
          raises(IllegalStateException.class, ofTensor::close);
        });
    equal(3f, target.get(JAVA_FLOAT, 0));
    ofTensor.close();
    raises(IllegalStateException.class, () -> JvmCases.transfer(struct));
    ofAddress.close();
  }

  public static void aCallbackRunsOnAForeignThread() {
    Thread caller = Thread.currentThread();
    equal(6, Kinds.onThread(index -> Thread.currentThread() == caller ? 0 : index + 1));
    equal(10, Kinds.onThread(count -> Kinds.each(count, false, index -> index)));
    raises(ArithmeticException.class, () -> Kinds.onThread(index -> 1 / (index - 5)));
  }

  public static void callbacksShareTheirUserData() {
    equal(450, JvmCases.both(String::length, text -> 250));
    equal(200, JvmCases.both(null, String::length));
    String message = "the callback `second`: the result: expected 0 to 255, got 256";
    refused(INVALID_VALUE, message, () -> JvmCases.both(null, text -> 256));
  }

  public static void aCallbackTakesAPointerAndReturnsOne() {
    equal(2L, JvmCases.ask(it -> MemorySegment.ofAddress(it.hashCode_()), false).address());
    equal(MemorySegment.NULL, JvmCases.ask(it -> null, false));
    refused(MALFORMED, "`first`: expected a value, got null", () -> JvmCases.ask(it -> null, true));
  }

  private static int recurse(int index) {
    return Kinds.each(1, false, JvmTests::recurse);
  }

  public static void endlessRecursionIsRefused() {
    refused(TOO_LARGE, "callbacks inside each other", () -> recurse(0));
    equal(1, Kinds.each(1, false, index -> 1));
  }

  /** The library aborts at a second release, and at a use after the first. */
  public static void threadsLendAndGiveAwayTheSameObjects() {
    var boxes = new Careless.Slots<Box>();
    Stream<Consumer<Random>> steps =
        Stream.of(
            random -> boxes.put(random, new Box(0)),
            random -> boxes.put(random, new Box(0)),
            random -> boxes.use(random, it -> equal(0, it.value())),
            random -> boxes.use(random, it -> equal(0, it.finish())),
            random -> boxes.use(random, it -> boxes.put(random, it.view())),
            random -> boxes.use(random, it -> boxes.put(random, Kinds.wrap(it))),
            random -> boxes.use(random, it -> equal(0, Kinds.sumBoxes(List.of(it, it)))),
            random -> boxes.use(random, it -> boxes.use(random, other ->
                Kinds.mergeBoxes(List.of(it, other), random.nextBoolean()))),
            random -> {
              int mine = random.nextInt(1000);
              equal(2 * mine, Kinds.each(2, false, index -> mine));
            },
            random -> boxes.use(random, Box::close));
    Careless.run("Java claims", steps.map(JvmTests::allowingRefusals).toList());
    boxes.forgetAll();
    collectUntil(() -> Kinds.live() == 0);
  }

  private static Consumer<Random> allowingRefusals(Consumer<Random> step) {
    return random -> {
      try {
        step.accept(random);
      } catch (TensorException | IllegalStateException refusal) {
        String expected = ".*(closed|taking the object over|another object uses|was refused)";
        check(refusal.getMessage().matches(expected), refusal.toString());
      }
    };
  }
}
