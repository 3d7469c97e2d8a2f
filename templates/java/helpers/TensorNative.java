package dlpack;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;

/** Every use of a restricted method: what the JVM cannot check. */
@SuppressWarnings("restricted")
final class TensorNative {
  private static final Linker LINKER = Linker.nativeLinker();

  /** C's {@code free}, which has a deleter's signature. */
  static final MemorySegment FREE = LINKER.defaultLookup().find("free").orElseThrow();

  private static final MethodHandle MALLOC =
      LINKER.downcallHandle(
          LINKER.defaultLookup().find("malloc").orElseThrow(),
          FunctionDescriptor.of(ValueLayout.ADDRESS, ValueLayout.JAVA_LONG));
  private static final FunctionDescriptor DELETER = DLPackDescriptors.DL_MANAGED_TENSOR_DELETER;
  private static final MethodHandle CALL_DELETER = LINKER.downcallHandle(DELETER);
  private static final MethodHandle CALL_MESSAGE =
      LINKER.downcallHandle(FunctionDescriptor.of(ValueLayout.ADDRESS, ValueLayout.ADDRESS));

  /** All memory, by address. As a constant, it costs the compiler's code almost no checks. */
  static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  /** The JDK takes a scope only as part of an arena. */
  private record Borrowed(MemorySegment.Scope scope) implements Arena {
    @Override
    public MemorySegment allocate(long size, long alignment) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void close() {
      throw new UnsupportedOperationException();
    }
  }

  /** Few programs need it, so it is bound at its first use. */
  private static final class Calloc {
    static final MethodHandle HANDLE =
        downcall(
            LINKER.defaultLookup().find("calloc").orElseThrow(),
            FunctionDescriptor.of(
                ValueLayout.ADDRESS, ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG));
  }

  private TensorNative() {}

  /** Returns the memory at an address, for as long as the caller knows it to be valid. */
  static MemorySegment at(long address, long size) {
    return MemorySegment.ofAddress(address).reinterpret(size);
  }

  /** Returns the same until the arena closes. All its slices keep {@code owner} reachable. */
  static MemorySegment at(long address, long size, Arena arena, Object owner) {
    return MemorySegment.ofAddress(address)
        .reinterpret(size, arena, closed -> Reference.reachabilityFence(owner));
  }

  /** Returns the same for as long as a scope is alive, and on the threads that it allows. */
  static MemorySegment at(long address, long size, MemorySegment.Scope scope) {
    return MemorySegment.ofAddress(address).reinterpret(size, new Borrowed(scope), null);
  }

  /** Returns the same memory in the scope of an arena, which does not free it. */
  static MemorySegment in(Arena arena, MemorySegment memory) {
    return memory.reinterpret(arena, null);
  }

  /** Returns a pointer that keeps a scope's arena from closing while a native call has it. */
  static MemorySegment guarding(MemorySegment.Scope scope, long address) {
    return MemorySegment.ofAddress(address).reinterpret(new Borrowed(scope), null);
  }

  /**
   * Runs an action when a scope's arena closes. The JDK runs the newest action first, so what the
   * arena had allocated until now is freed only afterwards.
   */
  static void onClose(MemorySegment.Scope scope, Runnable action) {
    MemorySegment.NULL.reinterpret(new Borrowed(scope), closed -> action.run());
  }

  /** Returns the address of the struct that a pointer points at, if this thread may use it. */
  static long addressOf(MemorySegment pointer, MemoryLayout layout) {
    if (!pointer.isNative() || pointer.address() == 0) {
      throw new IllegalArgumentException(
          "expected a pointer to a " + layout.name().orElseThrow() + ", got " + pointer);
    }
    if (!pointer.isAccessibleBy(Thread.currentThread())) {
      throw new WrongThreadException("the pointer's arena is confined to another thread");
    }
    if (!pointer.scope().isAlive()) {
      throw new IllegalStateException("the pointer's arena is closed");
    }
    return pointer.address();
  }

  static byte byteAt(long address) {
    return MEMORY.get(ValueLayout.JAVA_BYTE, address);
  }

  static short shortAt(long address) {
    return MEMORY.get(ValueLayout.JAVA_SHORT_UNALIGNED, address);
  }

  static int intAt(long address) {
    return MEMORY.get(ValueLayout.JAVA_INT_UNALIGNED, address);
  }

  static long longAt(long address) {
    return MEMORY.get(ValueLayout.JAVA_LONG_UNALIGNED, address);
  }

  /** Returns memory for {@link #free}, which is not cleared. */
  static MemorySegment allocate(long size) {
    MemorySegment block;
    try {
      block = (MemorySegment) MALLOC.invokeExact(size);
    } catch (Throwable failure) {
      throw new IllegalStateException("malloc could not be called", failure);
    }
    if (block.address() == 0) {
      throw new OutOfMemoryError("malloc refused " + size + " bytes");
    }
    return block.reinterpret(size);
  }

  /** Returns zeroed memory for {@link #free}. Pages that nobody touches cost nothing. */
  static MemorySegment allocateZeroed(long size) {
    MemorySegment block;
    try {
      block = (MemorySegment) Calloc.HANDLE.invokeExact(size, 1L);
    } catch (Throwable failure) {
      throw new IllegalStateException("calloc could not be called", failure);
    }
    if (block.address() == 0) {
      throw TensorException.Kind.OUT_OF_MEMORY.error("cannot allocate an array of %d bytes", size);
    }
    return block.reinterpret(size);
  }

  static void free(long address) {
    delete(FREE, address);
  }

  /** Has glibc give its free pages back, so that the process's size shows what is in use. */
  static void trimFreeMemory() {
    Optional<MemorySegment> trim = LINKER.defaultLookup().find("malloc_trim");
    try {
      if (trim.isPresent()) {
        var type = FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_LONG);
        downcall(trim.get(), type).invoke(0L);
      }
    } catch (Throwable failure) {
      throw new IllegalStateException("malloc_trim could not be called", failure);
    }
  }

  /** Calls a deleter of either form, unless it is null. */
  static void delete(MemorySegment deleter, long address) {
    try {
      if (deleter.address() != 0) {
        CALL_DELETER.invokeExact(deleter, MemorySegment.ofAddress(address));
      }
    } catch (Throwable failure) {
      throw new IllegalStateException("a deleter could not be called", failure);
    }
  }

  /** Returns the text of a {@code dlpack_error}: from a function, or its own if that is null. */
  static String message(MemorySegment function, long error) {
    MemorySegment text = MemorySegment.ofAddress(error);
    try {
      if (function.address() != 0) {
        text = (MemorySegment) CALL_MESSAGE.invokeExact(function, text);
      }
    } catch (Throwable failure) {
      throw new IllegalStateException("an error's message could not be read", failure);
    }
    return MEMORY.getString(text.address());
  }

  /** Loads a library for good, because the deleters of its tensors point into it. */
  static SymbolLookup load(String nameOrPath) {
    return SymbolLookup.libraryLookup(nameOrPath, Arena.global());
  }

  static MethodHandle downcall(MemorySegment function, FunctionDescriptor descriptor) {
    return LINKER.downcallHandle(function, descriptor);
  }

  /** Returns a deleter that any thread can call, and that is never collected. */
  static MemorySegment deleterFor(Consumer<MemorySegment> action) {
    MethodHandle target = weakly(action, Consumer.class, "accept", void.class);
    return LINKER.upcallStub(target.asType(DELETER.toMethodType()), DELETER, Arena.global());
  }

  /** The same for a function of four pointers that returns an {@code int}. */
  static MemorySegment callbackFor(ToIntFunction<long[]> action) {
    ValueLayout word = ValueLayout.JAVA_LONG;
    var type = FunctionDescriptor.of(ValueLayout.JAVA_INT, word, word, word, word);
    MethodHandle target =
        weakly(action, ToIntFunction.class, "applyAsInt", int.class)
            .asCollector(long[].class, type.argumentLayouts().size());
    return LINKER.upcallStub(target, type, Arena.global());
  }

  /** Returns a C function of any type. Its action must stay reachable for as long as it does. */
  static MemorySegment functionFor(Function<Object[], Object> action, FunctionDescriptor type) {
    MethodHandle target =
        weakly(action, Function.class, "apply", Object.class)
            .asCollector(Object[].class, type.argumentLayouts().size());
    return LINKER.upcallStub(target.asType(type.toMethodType()), type, Arena.ofAuto());
  }

  /**
   * Returns a handle for the one method of an action. It holds the action weakly and otherwise only
   * the JDK's classes, so it keeps no class loader alive.
   */
  private static MethodHandle weakly(Object action, Class<?> type, String name, Class<?> returns) {
    MethodHandles.Lookup lookup = MethodHandles.publicLookup();
    try {
      MethodHandle current =
          lookup
              .findVirtual(Reference.class, "get", MethodType.methodType(Object.class))
              .bindTo(new WeakReference<>(action))
              .asType(MethodType.methodType(type));
      MethodType signature = MethodType.methodType(returns, Object.class);
      return MethodHandles.foldArguments(lookup.findVirtual(type, name, signature), current);
    } catch (ReflectiveOperationException missing) {
      throw new AssertionError(missing);
    }
  }
}
