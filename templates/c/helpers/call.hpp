/** What the C++ wrapper of a library's exported functions takes, and how it passes that on. */

#ifndef DLPACK_CALL_HPP_
#define DLPACK_CALL_HPP_

#include <limits>
#include <optional>
#include <tuple>

#include "view.hpp"

namespace dlpack {

/**
 * A tensor that is lent to a call, with no allocation. Pass a Tensor, a View, a DLTensor, or a
 * container with `data()` and `size()`, which has one axis. Const elements are read-only.
 */
class Lent {
 public:
  Lent(const DLTensor& tensor, uint64_t flags = 0) noexcept : lent_(dlpack_lend(tensor, flags)) {}

  Lent(const Tensor& tensor) : Lent(tensor.live().dl_tensor, tensor.get()->flags) {}

  template <class T, size_t N>
  Lent(const View<T, N>& view) noexcept : Lent(view.data(), N, view.shape().data()) {
    lent_.dl_tensor.strides = const_cast<int64_t*>(view.strides().data());
  }

  template <class Container, class = decltype(std::size(std::declval<Container&>()))>
  Lent(Container&& container) : Lent(std::data(container), 1, &length_) {
    length_ = static_cast<int64_t>(std::size(container));
  }

  /** It cannot be copied, since its shape may point to its own `length_`. */
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;

  const DLManagedTensorVersioned* get() const noexcept { return &lent_; }

 private:
  template <class T>
  Lent(T* first, size_t ndim, const int64_t* shape) noexcept
      : Lent(dlpack_cpu_tensor(const_cast<std::remove_cv_t<T>*>(first), detail::checked_dtype<T>(),
                               static_cast<int32_t>(ndim), const_cast<int64_t*>(shape)),
             std::is_const_v<T> ? DLPACK_FLAG_BITMASK_READ_ONLY : 0) {
    static_assert(dtype_of<T>.bits * dtype_of<T>.lanes % 8 == 0,
                  "sub-byte elements need a DLTensor, whose flags say whether they are padded");
  }

  DLManagedTensorVersioned lent_;
  int64_t length_;
};

/** An argument of the integer type `T`. It takes any integer, and a call throws if it does not fit. */
template <class T>
class Integer {
 public:
  template <class From, class = std::enable_if_t<std::is_integral_v<From> &&
                                                 sizeof(From) <= sizeof(uint64_t)>>
  constexpr Integer(From value) noexcept
      : bits_(static_cast<uint64_t>(value)),
        is_negative_(std::is_signed_v<From> && static_cast<int64_t>(value) < 0) {}

  /** The value, or an error that names the argument. */
  T get(const char* argument) const {
    const bool fits = is_negative_ ? static_cast<int64_t>(bits_) >= lowest : bits_ <= highest;
    if (!fits) refuse(argument);
    return static_cast<T>(bits_);
  }

 private:
  // The parentheses keep the macros of <windows.h> off.
  static constexpr int64_t lowest = (std::numeric_limits<T>::min)();
  static constexpr uint64_t highest = (std::numeric_limits<T>::max)();

  [[noreturn]] void refuse(const std::string& argument) const {
    const std::string found =
        is_negative_ ? std::to_string(static_cast<int64_t>(bits_)) : std::to_string(bits_);
    throw Error(DLPACK_ERROR_INVALID_VALUE, "argument `" + argument + "`: expected " +
                                                std::to_string(lowest) + " to " +
                                                std::to_string(highest) + ", got " + found);
  }

  uint64_t bits_;
  bool is_negative_;
};

namespace detail {

/** Text, a tensor or a handle, with the function that releases it. */
template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <class T>
Owned<T> own(T* pointer, void (*release)(T*)) noexcept {
  return {pointer, release};
}

inline Owned<DLManagedTensorVersioned> own(DLManagedTensorVersioned* managed) noexcept {
  return {managed, [](DLManagedTensorVersioned* owned) { dlpack_delete_versioned_(owned); }};
}

/** The base of a library's classes. Its names end in an underscore, as no method's does. */
template <class Handle>
class Object_ {
 public:
  explicit Object_(Owned<Handle> handle) noexcept : handle_(std::move(handle)) {}

  /**
   * Releases the object now, or when the calls in progress on other threads end. Later calls throw.
   * The destructor does this too.
   */
  void close() const noexcept { handle_.get_deleter()(handle_.get()); }

  Owned<Handle> handle_;
};

/** The handle of an optional argument. A moved-from object must not count as an absent one. */
template <class Handle>
Handle* handle_or_null(const Object_<Handle>* object, const char* argument) {
  if (!object || object->handle_) return object ? object->handle_.get() : nullptr;
  throw Error(DLPACK_ERROR_RELEASED,
              "argument `" + std::string(argument) + "`: expected an object, got a moved-from one");
}

}  // namespace detail
}  // namespace dlpack

#endif  // DLPACK_CALL_HPP_
