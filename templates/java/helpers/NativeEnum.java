package dlpack;

import java.util.function.IntFunction;

/** For generated wrappers: passes and takes the constants of enums. */
public final class NativeEnum {
  private NativeEnum() {}

  /** Returns an argument, unless it is null. */
  public static <E extends Enum<E>> E required(String name, E value) {
    if (value == null) {
      throw TensorException.Kind.MALFORMED.error(
          "argument `%s`: expected a constant of an enum, got null", name);
    }
    return value;
  }

  /** Returns the constant for a number in a result, unless there is none. */
  public static <E extends Enum<E>> E take(int value, IntFunction<E> fromValue) {
    try {
      return fromValue.apply(value);
    } catch (IllegalArgumentException unknown) {
      throw NativeResult.refusal(TensorException.Kind.INVALID_VALUE, unknown.getMessage());
    }
  }
}
