/** A C++17 owner for DLPack tensors, over tensor.h. Failures are thrown as dlpack::Error. */

#ifndef DLPACK_TENSOR_HPP_
#define DLPACK_TENSOR_HPP_

#include <complex>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tensor.h"

namespace dlpack {

/** A refused call. `what()` says what came and what was expected. */
class Error : public std::runtime_error {
 public:
  Error(dlpack_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  dlpack_status status() const noexcept { return status_; }

 private:
  dlpack_status status_;
};

/** Gives a type its dtype. Specialize it for an element type of your own, such as a half. */
template <class T>
struct Element {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double) &&
                    !std::is_same_v<T, long double>,
                "this type has no dtype; specialize dlpack::Element for it");
  static constexpr DLDataType dtype = {
      (std::is_same_v<T, bool>       ? DLPACK_DTYPE(BOOL)
       : std::is_floating_point_v<T> ? DLPACK_DTYPE(FLOAT32)
       : std::is_signed_v<T>         ? DLPACK_DTYPE(INT8)
                                     : DLPACK_DTYPE(UINT8))
          .code,
      sizeof(T) * CHAR_BIT, 1};
};

template <>
struct Element<std::complex<float>> {
  static constexpr DLDataType dtype = DLDataType_COMPLEX64;
};

template <>
struct Element<std::complex<double>> {
  static constexpr DLDataType dtype = DLDataType_COMPLEX128;
};

/** The dtype of an element type, const or not. */
template <class T>
inline constexpr DLDataType dtype_of = Element<std::remove_cv_t<T>>::dtype;

namespace detail {

/** Throws a failure. As a function of its own, it keeps each caller small. */
[[noreturn]] inline void fail(dlpack_status status, const char* message) {
  throw Error(status, message);
}

template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  dlpack_error error;
  const dlpack_status status = function(arguments..., &error);
  if (status != DLPACK_OK) fail(status, error.message);
}

template <class Function, class Value>
std::string format(Function function, Value value) {
  std::string text(function(value, nullptr, 0), '\0');
  function(value, text.data(), text.size() + 1);
  return text;
}

/** Anything past the limit stays past it, to be refused. */
template <class Axes>
int32_t ndim(const Axes& axes) {
  return axes.size() > INT32_MAX ? INT32_MAX : static_cast<int32_t>(axes.size());
}

template <class T>
constexpr DLDataType checked_dtype() {
  static_assert(std::is_trivially_copyable_v<T> &&
                    sizeof(T) == (dtype_of<T>.bits * dtype_of<T>.lanes + 7u) / 8,
                "an element type must be plain data, as wide as its dtype");
  return dtype_of<T>;
}

/** Goes by `T` and not by its dtype, since a vector type can ask for more than its lanes do. */
template <class T, class Void>
T* aligned(Void* first) {
  if (reinterpret_cast<uintptr_t>(first) % alignof(T) != 0) {
    throw Error(DLPACK_ERROR_MISALIGNED,
                "expected elements aligned to " + std::to_string(alignof(T)) + " bytes");
  }
  return static_cast<T*>(first);
}

}  // namespace detail

/** `float32`, `float32x4` or `dtype(99, 8, 1)`. */
inline std::string to_string(DLDataType dtype) {
  return detail::format(dlpack_format_dtype, dtype);
}

/** `cpu`, `cuda:1` or `device(99):0`. */
inline std::string to_string(DLDevice device) {
  return detail::format(dlpack_format_device, device);
}

/** Owns a validated tensor, and calls its deleter once. It moves, and does not copy. */
class Tensor {
 public:
  /** Holds nothing, as after a move, an export or reset(). Using it throws. */
  constexpr Tensor() noexcept : tensor_{} {}

  /** Takes over what a function of tensor.h filled in, and zeroes it. */
  explicit Tensor(dlpack_tensor&& tensor) noexcept : tensor_(tensor) { dlpack_clear_(&tensor); }

  Tensor(Tensor&& other) noexcept : Tensor(std::move(other.tensor_)) {}

  Tensor& operator=(Tensor&& other) noexcept {
    Tensor taken(std::move(other));
    std::swap(tensor_, taken.tensor_);
    return *this;
  }

  ~Tensor() { reset(); }

  /** Takes over a versioned tensor. If this throws, the deleter has been called. */
  static Tensor from_raw(DLManagedTensorVersioned* managed) {
    return Tensor(FromRaw{}, managed);
  }

  /** Takes over a legacy tensor, which cannot say whether writing is allowed. */
  static Tensor from_legacy_raw(DLManagedTensor* managed, bool is_writable = false) {
    Tensor result;
    detail::call(dlpack_from_legacy_raw, &result.tensor_, managed, is_writable);
    return result;
  }

  /**
   * Keeps a container that has `data()` and `size()`, until the tensor is deleted. Strides and
   * offset are in elements; no strides means C order. Const elements make the tensor read-only.
   */
  template <class Container>
  static Tensor from_buffer(Container container, std::vector<int64_t> shape,
                            std::vector<int64_t> strides = {}, size_t offset = 0) {
    // Moving a container can move its elements, so their address is taken afterwards.
    auto owner = std::make_unique<Container>(std::move(container));
    using T = std::remove_pointer_t<decltype(std::data(*owner))>;
    static_assert(dtype_of<T>.bits * dtype_of<T>.lanes % 8 == 0,
                  "sub-byte elements need dlpack_from_pointer, to say whether they are padded");
    const size_t count = std::size(*owner);
    if (!strides.empty() && strides.size() != shape.size()) {
      throw Error(DLPACK_ERROR_MALFORMED, "expected " + std::to_string(shape.size()) +
                                              " strides, got " + std::to_string(strides.size()));
    }
    if (offset > count) {
      throw Error(DLPACK_ERROR_OUT_OF_BOUNDS, "expected an offset of at most " +
                                                  std::to_string(count) + ", got " +
                                                  std::to_string(offset));
    }
    DLTensor description =
        dlpack_cpu_tensor(const_cast<std::remove_cv_t<T>*>(std::data(*owner)),
                          detail::checked_dtype<T>(), detail::ndim(shape), shape.data());
    if (!strides.empty()) description.strides = strides.data();
    description.byte_offset = offset * sizeof(T);
    const uint64_t flags = std::is_const_v<T> ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
    const auto destroy = [](void* kept) noexcept { delete static_cast<Container*>(kept); };
    Tensor result;
    detail::call(dlpack_from_pointer, &result.tensor_, &description, count * sizeof(T), flags,
                 +destroy, owner.release());
    return result;
  }

  /** Gives the tensor up as a versioned struct. Its last user must call the deleter. */
  [[nodiscard]] DLManagedTensorVersioned* into_raw() {
    DLManagedTensorVersioned* managed = nullptr;
    detail::call(dlpack_into_raw, &tensor_, &managed);
    return managed;
  }

  /** As into_raw(), on the terms of dlpack_into_legacy_raw. If this throws, the tensor stays. */
  [[nodiscard]] DLManagedTensor* into_legacy_raw() {
    DLManagedTensor* managed = nullptr;
    detail::call(dlpack_into_legacy_raw, &tensor_, &managed);
    return managed;
  }

  /** Releases the tensor now. */
  void reset() noexcept { dlpack_release(&tensor_); }

  explicit operator bool() const noexcept { return tensor_.is_live_; }

  /** For the functions of tensor.h. */
  const dlpack_tensor* get() const noexcept { return &tensor_; }

  DLDataType dtype() const { return live().dl_tensor.dtype; }
  DLDevice device() const { return live().dl_tensor.device; }
  int32_t ndim() const { return live().dl_tensor.ndim; }
  int64_t element_count() const { return live().element_count; }
  int64_t byte_count() const { return live().byte_count; }
  bool is_c_contiguous() const { return dlpack_is_c_contiguous(&live()); }
  bool is_f_contiguous() const { return dlpack_is_f_contiguous(&live()); }
  bool is_read_only() const { return dlpack_is_read_only(&live()); }

  std::vector<int64_t> shape() const {
    return std::vector<int64_t>(tensor_.dl_tensor.shape, tensor_.dl_tensor.shape + ndim());
  }

  /** In elements, and computed if the producer gave none. */
  std::vector<int64_t> strides() const {
    std::vector<int64_t> result(static_cast<size_t>(ndim()));
    dlpack_strides(&tensor_, result.data());
    return result;
  }

  /** Forbids writing, here and for consumers. */
  void make_read_only() { tensor_.flags = live().flags | DLPACK_FLAG_BITMASK_READ_ONLY; }

  /** Throws unless dtype, shape and device are these. An extent may be DLPACK_ANY. */
  template <class T>
  void check(std::initializer_list<int64_t> extents,
             DLDevice where = dlpack_device(kDLCPU, 0)) const {
    detail::call(dlpack_check, &tensor_, dtype_of<T>, detail::ndim(extents), extents.begin(),
                 where);
  }

  /** The element at `index`, at any strides and alignment. */
  template <class T>
  T at(std::initializer_list<int64_t> index) const {
    T value{};
    detail::call(dlpack_get, &tensor_, detail::checked_dtype<T>(), detail::ndim(index),
                 index.begin(), &value);
    return value;
  }

  /** Writes the element at `index`. */
  template <class T>
  void set(std::initializer_list<int64_t> index, const T& value) {
    detail::call(dlpack_set, &tensor_, detail::checked_dtype<T>(), detail::ndim(index),
                 index.begin(), &value);
  }

  /** The elements of a C-contiguous, aligned tensor. `T` must be const if it is read-only. */
  template <class T>
  T* data() const {
    static_assert(dtype_of<T>.bits * dtype_of<T>.lanes % 8 == 0,
                  "sub-byte elements have no pointer; use at()");
    std::conditional_t<std::is_const_v<T>, const void*, void*> first = nullptr;
    if constexpr (std::is_const_v<T>) {
      detail::call(dlpack_data, &tensor_, detail::checked_dtype<T>(), &first);
    } else {
      detail::call(dlpack_data_mut, &tensor_, detail::checked_dtype<T>(), &first);
    }
    return detail::aligned<T>(first);
  }

 private:
  friend class Lent;

  struct FromRaw {};

  /** Every tensor result comes this way, so it skips the zeroing that dlpack_from_raw repeats. */
  Tensor(FromRaw, DLManagedTensorVersioned* managed) {
    detail::call(dlpack_from_raw, &tensor_, managed);
  }

  const dlpack_tensor& live() const {
    detail::call(dlpack_check_live_, &tensor_);
    return tensor_;
  }

  dlpack_tensor tensor_;
};

/** `float32[4, 2] on cuda:0`. */
inline std::string to_string(const Tensor& tensor) {
  return detail::format(dlpack_describe, tensor.get());
}

}  // namespace dlpack

#endif  // DLPACK_TENSOR_HPP_
