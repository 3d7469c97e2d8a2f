package dlpack;

/**
 * For generated wrappers: why a value inside a list or a record is refused. It learns its place as
 * it passes each value around that one, and never reaches a caller.
 */
public final class NativeRefusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Null for something that is closed. */
  private final TensorException.Kind kind;

  /** Such as {@code [1].ids}. */
  private String path = "";

  /** From a {@link TensorException} or an {@link IllegalStateException}. */
  NativeRefusal(RuntimeException reason) {
    super(reason.getMessage(), null, false, false);
    kind = reason instanceof TensorException refusal ? refusal.kind() : null;
  }

  /** Notes the field that it is in, such as {@code .ids}. */
  public NativeRefusal inside(String field) {
    path = field + path;
    return this;
  }

  /** Notes the item that it is in. */
  public NativeRefusal inside(int index) {
    return inside("[" + index + "]");
  }

  RuntimeException ofArgument(String name) {
    return exception("argument `" + name + path + "`");
  }

  RuntimeException ofResult() {
    return exception(placeInResult());
  }

  RuntimeException ofCallbackArgument(String name) {
    return exception("the callback's argument `" + name + path + "`");
  }

  RuntimeException ofCallbackResult(String name) {
    return exception("the callback `" + name + "`: " + placeInResult());
  }

  private String placeInResult() {
    return path.isEmpty() ? "the result" : "`result" + path + "`";
  }

  private RuntimeException exception(String place) {
    String message = place + ": " + getMessage();
    return kind == null ? new IllegalStateException(message) : new TensorException(kind, message);
  }
}
