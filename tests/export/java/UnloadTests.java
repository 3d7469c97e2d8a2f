import static fixture.Fixture.*;

import dlpack.*;
import fixture.Counter;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** A host loads the wrapper and the helpers as a plugin, and then drops them. */
final class UnloadTests {
  /** Leaves an export for the host to delete, if it wants one. */
  public static final class Plugin implements Supplier<MemorySegment> {
    private final boolean exports;

    public Plugin(boolean exports) {
      this.exports = exports;
    }

    @Override
    public MemorySegment get() {
      translate(new float[3], 1);
      Check.raises(TensorException.class, () -> translate(TensorView.of(new int[3]), 1));
      try (Counter counter = new Counter(0);
          Tensor ramp = ramp(1)) {
        counter.keep(ramp);
        Check.equal(new float[] {0, 1, 2}, ramp.toArray(float[].class));
        Check.equal(ramp.metadata(), Tensor.fromRaw(ramp.toRaw()).metadata());
      }
      Check.equal(2L, repeat(2, number -> true));
      new Counter(0).keep(TensorView.of(new float[1]));
      Tensor.fromBuffer(Cases.floats(1), Cases.layout("float32", 1)).getDouble(0);
      return exports ? ramp(1).toRaw() : null;
    }
  }

  private UnloadTests() {}

  public static void main(String[] arguments) throws Throwable {
    List<Reference<ClassLoader>> loaders = new ArrayList<>();
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    for (int plugin = 0; plugin < 5; plugin++) {
      runPlugin(false, loaders);
    }
    MemorySegment export = runPlugin(true, loaders);
    Reference<ClassLoader> exporter = loaders.removeLast();
    Check.collectUntil(() -> loaders.stream().allMatch(it -> it.refersTo(null)));
    Check.check(!exporter.refersTo(null), "a loader went before its export");

    delete(export);
    Check.collectUntil(() -> exporter.refersTo(null));
    Check.collectUntil(() -> before.containsAll(Thread.getAllStackTraces().keySet()));
    System.out.println("java: class loaders are collected");
  }

  private static MemorySegment runPlugin(boolean exports, List<Reference<ClassLoader>> loaders)
      throws Exception {
    URL[] classes = {Path.of(System.getProperty("java.class.path")).toUri().toURL()};
    try (var loader = new URLClassLoader(classes, ClassLoader.getPlatformClassLoader())) {
      loaders.add(new WeakReference<>(loader));
      Class<?> plugin = loader.loadClass("UnloadTests$Plugin");
      return (MemorySegment) ((Supplier<?>) plugin.getConstructor(boolean.class).newInstance(exports)).get();
    }
  }

  @SuppressWarnings("restricted")
  private static void delete(MemorySegment export) throws Throwable {
    MethodHandle deleter =
        java.lang.foreign.Linker.nativeLinker()
            .downcallHandle(
                DLManagedTensorVersionedLayout.deleter(export),
                DLPackDescriptors.DL_MANAGED_TENSOR_DELETER);
    deleter.invokeExact(export);
  }
}
