package optional;

import dlpack.TensorLike;

/** A hand-written class, which extends a generated one. */
public class Sum extends Tensor_ {
  /** Adds the highest {@code u16} to a point's coordinates. */
  public Sum(TensorLike point) {
    super(point, 65535);
  }

  /** Returns the sum. */
  public float total() {
    return hashCode_();
  }
}
