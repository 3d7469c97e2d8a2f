import dlpack.*;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** Runs each public method of the test classes, from the repository's root. */
final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    if (arguments.length == 1) {
      MemorySegment managed = Tensor.fromBuffer(ByteBuffer.allocateDirect(4)).toLegacyRaw();
      MemorySegment deleter = managed.asSlice(DLManagedTensorLayout.DELETER_OFFSET);
      Producer.PROBE.call(null, "probe_delete_at_exit", managed, deleter);
      if (arguments[0].equals("exit-while-exported")) {
        System.exit(0);
      }
      return;
    }
    Check.runTests(
        "Java", TableTests.class, OwnershipTests.class, LifetimeTests.class, TensorTests.class,
        ArrayTests.class);
  }
}
