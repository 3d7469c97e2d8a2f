/** Private: how a C++ wrapper passes lists, records and callbacks to its library. */

#ifndef DLPACK_CELLS_HPP_
#define DLPACK_CELLS_HPP_

#include <exception>

#include "compound.hpp"

namespace dlpack {
namespace detail {

/** What one argument's cells point to, and the tensors that it is about to give. */
class Loan {
 public:
  /** Room for `count` values, all zero. */
  void* allocate(size_t count, size_t size) {
    Owned<void> block(calloc(count, size), [](void* owned) { free(owned); });
    if (!block) throw std::bad_alloc();
    return blocks_.emplace_back(std::move(block)).get();
  }

  /** It is released with the loan, unless `hand_over` comes first. */
  DLManagedTensorVersioned* give(Tensor& tensor) {
    return given_.emplace_back(own(tensor.into_raw())).get();
  }

  /** The library owns the given tensors from here on. */
  void hand_over() noexcept {
    for (auto& tensor : given_) static_cast<void>(tensor.release());
  }

 private:
  std::vector<Owned<void>> blocks_;
  std::vector<Owned<DLManagedTensorVersioned>> given_;
};

/** Where in an argument a value is being written. It becomes text only for a refusal. */
class Place {
 public:
  Place(Loan& loan, const char* argument) noexcept : Place(loan, nullptr, argument, 0) {}

  Place field(const char* name) const noexcept { return {loan_, this, name, 0}; }
  Place item(size_t index) const noexcept { return {loan_, this, nullptr, index}; }

  template <class Cell>
  Cell* allocate(size_t count) const {
    return static_cast<Cell*>(loan_.allocate(count, sizeof(Cell)));
  }

  /** What a Ref or a Given holds, and otherwise the value itself. */
  template <class T>
  auto& content(T& value) const {
    if constexpr (is_indirect(static_cast<T*>(nullptr))) {
      if (!value.get()) refuse(DLPACK_ERROR_MALFORMED, "expected a value, got null");
      return *value.get();
    } else {
      return value;
    }
  }

  DLManagedTensorVersioned* lend(const Borrowed& tensor) const {
    if (!tensor.source_) refuse(DLPACK_ERROR_MALFORMED, "expected a tensor, got null");
    try {
      const Lent* lent = tensor.lend_(tensor.source_.get(), allocate<Lent>(1));
      return const_cast<DLManagedTensorVersioned*>(lent->get());
    } catch (const Error& error) {
      refuse(error.status(), error.what());
    }
  }

  DLManagedTensorVersioned* give(Tensor& tensor) const {
    try {
      return loan_.give(tensor);
    } catch (const Error& error) {
      refuse(error.status(), error.what());
    }
  }

  /** A moved-from object must not count as an absent one. */
  template <class Handle>
  Handle* handle(const Object_<Handle>& object) const {
    if (!object.handle_) refuse(DLPACK_ERROR_RELEASED, "expected an object, got a moved-from one");
    return object.handle_.get();
  }

 private:
  Place(Loan& loan, const Place* outer, const char* name, size_t index) noexcept
      : loan_(loan), outer_(outer), name_(name), index_(index) {}

  template <class T>
  static constexpr bool is_indirect(const Ref<T>*) { return true; }
  template <class T>
  static constexpr bool is_indirect(const Given<T>*) { return true; }
  static constexpr bool is_indirect(const void*) { return false; }

  /** Such as `batches[1].ids`. */
  std::string path() const {
    if (!outer_) return name_;
    std::string text = outer_->path();
    if (name_) return text.append(".").append(name_);
    return text.append("[").append(std::to_string(index_)).append("]");
  }

  [[noreturn]] void refuse(dlpack_status status, const char* message) const {
    throw Error(status, std::string("argument `").append(path()).append("`: ").append(message));
  }

  Loan& loan_;
  const Place* outer_;
  const char* name_;
  size_t index_;
};

/** A tensor that the library lends to a callback. */
inline Tensor borrow(const DLManagedTensorVersioned& lent) {
  dlpack_tensor tensor;
  call(dlpack_borrow, &tensor, &lent.dl_tensor, lent.flags);
  return Tensor(std::move(tensor));
}

/** A callback during the call that it was passed to. Its last result lasts until its next call. */
template <class Result, class... Arguments>
class Calling {
 public:
  /** `exception` gets what the callback throws. */
  Calling(Callback<Result(Arguments...)> function, const char* name, std::exception_ptr& exception)
      : callback(function), name_(name), exception_(exception) {}

  /** Runs `body`, and gives what the C function returns. Nothing unwinds into the library. */
  template <class Body>
  int guard(dlpack_error* error, Body body) noexcept {
    try {
      body();
      loan_.hand_over();
      return DLPACK_OK;
    } catch (const std::exception& thrown) {
      return fail(error, thrown.what());
    } catch (...) {
      return fail(error, "it threw an exception");
    }
  }

  decltype(auto) call(Arguments... arguments) {
    loan_ = Loan();
    if constexpr (std::is_void_v<Result>) {
      callback(std::forward<Arguments>(arguments)...);
    } else {
      result_.reset();
      return result_.emplace(callback(std::forward<Arguments>(arguments)...));
    }
  }

  /** That of the result. */
  Place place() noexcept { return {loan_, name_}; }

  const Callback<Result(Arguments...)> callback;

 private:
  dlpack_status fail(dlpack_error* error, const char* message) noexcept {
    exception_ = std::current_exception();
    DLPACK_FAIL_(error, DLPACK_ERROR_FAILED, "%s", message);
  }

  const char* name_;
  std::exception_ptr& exception_;
  std::optional<std::conditional_t<std::is_void_v<Result>, bool, Result>> result_;
  Loan loan_;
};

}  // namespace detail
}  // namespace dlpack

#endif  // DLPACK_CELLS_HPP_
