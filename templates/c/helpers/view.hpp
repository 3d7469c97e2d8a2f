/** Typed access to elements at any strides, as fast as pointer arithmetic. */

#ifndef DLPACK_VIEW_HPP_
#define DLPACK_VIEW_HPP_

#include <array>

#include "tensor.hpp"

namespace dlpack {

/**
 * `N` axes of `T` in memory that the CPU can read. It owns nothing, and is cheap to copy. `T` is
 * const for a view that only reads.
 */
template <class T, size_t N>
class View {
 public:
  using Axes = std::array<int64_t, N>;

  /**
   * Throws unless the tensor has this dtype and rank, is aligned, and is writable if `T` is. It
   * takes constant time, except that bools are each checked to be 0 or 1.
   */
  explicit View(const Tensor& tensor) {
    static_assert(dtype_of<T>.bits * dtype_of<T>.lanes % 8 == 0,
                  "sub-byte elements have no address; use Tensor::at()");
    const dlpack_tensor* raw = tensor.get();
    detail::call(dlpack_check, raw, detail::checked_dtype<T>(), static_cast<int32_t>(N), nullptr,
                 tensor.device());
    detail::call(dlpack_check_readable_, raw);
    if constexpr (!std::is_const_v<T>) detail::call(dlpack_check_writable_, raw);
    first_ = detail::aligned<T>(dlpack_address(raw));
    for (size_t axis = 0; axis != N; ++axis) shape_[axis] = raw->dl_tensor.shape[axis];
    dlpack_strides(raw, strides_.data());
    if constexpr (dtype_of<T>.code == dtype_of<bool>.code) {
      if (first_) check_bools<0>(first_);
    }
  }

  /** The tensor would be gone before the view is used. */
  explicit View(const Tensor&&) = delete;

  /** Your own memory, in C order. Nothing is checked. */
  View(T* first, const Axes& shape) noexcept : first_(first), shape_(shape) {
    int64_t stride = 1;
    for (size_t axis = N; axis-- > 0; stride *= shape[axis]) strides_[axis] = stride;
  }

  /** Your own memory, with strides in elements. Nothing is checked. */
  View(T* first, const Axes& shape, const Axes& strides) noexcept
      : first_(first), shape_(shape), strides_(strides) {}

  /** A view that only reads, of one that writes. */
  template <class Other, class = std::enable_if_t<std::is_same_v<const Other, T>>>
  View(const View<Other, N>& other) noexcept
      : View(other.data(), other.shape(), other.strides()) {}

  /** The element at one index for each axis, which must be in bounds. */
  template <class... Index>
  T& operator()(Index... index) const noexcept {
    static_assert(sizeof...(Index) == N, "a view takes one index for each axis");
    static_assert((std::is_integral_v<Index> && ...), "an index is an integer");
    [[maybe_unused]] size_t axis = 0;
    int64_t offset = 0;
    ((offset += static_cast<int64_t>(index) * strides_[axis++]), ...);
    return first_[offset];
  }

  /** The same, but it throws if an index is out of bounds. */
  template <class... Index>
  T& at(Index... index) const {
    [[maybe_unused]] size_t axis = 0;
    (check_index(axis++, static_cast<int64_t>(index)), ...);
    return (*this)(index...);
  }

  /** The element whose indices are all 0. */
  T* data() const noexcept { return first_; }
  const Axes& shape() const noexcept { return shape_; }
  /** In elements. */
  const Axes& strides() const noexcept { return strides_; }

 private:
  void check_index(size_t axis, int64_t index) const {
    if (index < 0 || index >= shape_[axis]) out_of_bounds(axis, index, shape_[axis]);
  }

  [[noreturn]] static void out_of_bounds(size_t axis, int64_t index, int64_t extent) {
    throw Error(DLPACK_ERROR_OUT_OF_BOUNDS, "expected an index below " + std::to_string(extent) +
                                                " on axis " + std::to_string(axis) + ", got " +
                                                std::to_string(index));
  }

  template <size_t Axis>
  void check_bools(const T* first) const {
    if constexpr (Axis == N) {
      detail::call(dlpack_check_bools_, dtype_of<T>, reinterpret_cast<const unsigned char*>(first),
                   static_cast<int64_t>(sizeof(T)));
    } else {
      const int64_t distinct = strides_[Axis] == 0 ? 1 : shape_[Axis];
      for (int64_t at = 0; at < distinct; ++at) check_bools<Axis + 1>(first + at * strides_[Axis]);
    }
  }

  T* first_ = nullptr;
  Axes shape_{};
  Axes strides_{};
};

}  // namespace dlpack

#endif  // DLPACK_VIEW_HPP_
