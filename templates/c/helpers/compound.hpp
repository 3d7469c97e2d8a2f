/**
 * The types of callbacks, and of the tensors and objects inside a list, a tuple or a record that
 * goes to a library. Your own values convert to them, so you seldom name one.
 */

#ifndef DLPACK_COMPOUND_HPP_
#define DLPACK_COMPOUND_HPP_

#include <functional>
#include <new>

#include "call.hpp"

namespace dlpack {
namespace detail {

class Place;

/** A pointer that owns nothing. It allocates nothing either. */
template <class T>
std::shared_ptr<T> unowned(T* pointer) noexcept {
  return std::shared_ptr<T>(std::shared_ptr<T>(), pointer);
}

template <class T>
inline constexpr bool is_view = false;
template <class T, size_t N>
inline constexpr bool is_view<View<T, N>> = true;

template <class T>
inline constexpr bool may_be_empty = std::is_pointer_v<T>;
template <class Signature>
inline constexpr bool may_be_empty<std::function<Signature>> = true;

}  // namespace detail

/**
 * A tensor to lend: a Tensor, a View, a DLTensor or a container. It keeps a temporary, and refers
 * to anything else, which must then outlive it.
 */
class Borrowed {
 public:
  Borrowed() = default;

  template <class Source, class = std::enable_if_t<std::is_constructible_v<Lent, Source&>>>
  Borrowed(Source&& source) {
    using Plain = std::remove_cv_t<std::remove_reference_t<Source>>;
    constexpr bool is_description = detail::is_view<Plain> || std::is_same_v<Plain, DLTensor>;
    if constexpr (std::is_lvalue_reference_v<Source> && !is_description) {
      source_ = detail::unowned<void>(const_cast<Plain*>(std::addressof(source)));
    } else {
      source_ = std::make_shared<Plain>(std::forward<Source>(source));
    }
    lend_ = [](void* kept, void* room) {
      return new (room) Lent(*static_cast<std::remove_reference_t<Source>*>(kept));
    };
  }

 private:
  friend class detail::Place;

  std::shared_ptr<void> source_;
  Lent* (*lend_)(void* kept, void* room) = nullptr;
};

/** An object or a record to lend. It keeps a temporary, and refers to anything else. */
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(T* value) noexcept : value_(detail::unowned(value)) {}
  Ref(T& value) noexcept : Ref(std::addressof(value)) {}
  Ref(std::remove_const_t<T>&& value) : value_(std::make_shared<T>(std::move(value))) {}

  T* get() const noexcept { return value_.get(); }

 private:
  std::shared_ptr<T> value_;
};

/** A tensor to give up, or a record with one. Copies share it, and the first call takes it. */
template <class T>
class Given {
 public:
  Given() = default;
  Given(T&& value) : value_(std::make_shared<T>(std::move(value))) {}

  T* get() const noexcept { return value_.get(); }

 private:
  std::shared_ptr<T> value_;
};

/** A list with tensors or objects in it. Pass a brace list, or any range whose items convert. */
template <class T>
class List {
 public:
  List() = default;
  List(std::initializer_list<T> items) : items_(items) {}

  template <class Range, class Item = decltype(*std::begin(std::declval<Range&>())),
            class = std::enable_if_t<std::is_constructible_v<T, Item>>>
  List(Range&& items) {
    for (auto&& item : items) items_.emplace_back(std::forward<decltype(item)>(item));
  }

  /** Only a vector's items are moved, since a temporary span's are someone else's. */
  template <class Item, class = std::enable_if_t<std::is_constructible_v<T, Item>>>
  List(std::vector<Item>&& items)
      : items_(std::make_move_iterator(items.begin()), std::make_move_iterator(items.end())) {}

  void push_back(T item) { items_.push_back(std::move(item)); }
  size_t size() const noexcept { return items_.size(); }
  const T& operator[](size_t index) const noexcept { return items_[index]; }

 private:
  std::vector<T> items_;
};

template <class Signature>
class Callback;

/** A parameter that takes any callable, or `nullptr`. It refers to the callable, with no copy. */
template <class Result, class... Arguments>
class Callback<Result(Arguments...)> {
 public:
  Callback() = default;
  Callback(std::nullptr_t) noexcept {}
  Callback(std::nullopt_t) noexcept {}

  template <class Callable, class = std::enable_if_t<std::conjunction_v<
                                std::negation<std::is_same<std::decay_t<Callable>, Callback>>,
                                std::is_invocable_r<Result, Callable&, Arguments...>>>>
  Callback(Callable&& callable) noexcept {
    using Target = std::remove_reference_t<Callable>;
    if constexpr (detail::may_be_empty<std::remove_cv_t<Target>>) {
      if (!callable) return;
    }
    target_ = reinterpret_cast<uintptr_t>(std::addressof(callable));
    call_ = [](uintptr_t target, Arguments&&... arguments) -> Result {
      return static_cast<Result>(
          std::invoke(*reinterpret_cast<Target*>(target), std::forward<Arguments>(arguments)...));
    };
  }

  explicit operator bool() const noexcept { return call_ != nullptr; }

  Result operator()(Arguments... arguments) const {
    return call_(target_, std::forward<Arguments>(arguments)...);
  }

 private:
  /** An integer, since a `void*` cannot hold the address of a function. */
  uintptr_t target_ = 0;
  Result (*call_)(uintptr_t target, Arguments&&... arguments) = nullptr;
};

}  // namespace dlpack

#endif  // DLPACK_COMPOUND_HPP_
