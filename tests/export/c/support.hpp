// What the C++ cases are written with.

#ifndef TESTS_SUPPORT_HPP_
#define TESTS_SUPPORT_HPP_

#include <fixture.hpp>
#include <sstream>

#include "report.h"

using dlpack::Tensor;
using dlpack::View;
using namespace fixture;

namespace {

template <class... Values>
std::string show(const Values&... values);

std::string text(const Tensor& tensor) {
  std::string shown = dlpack::to_string(tensor) + ":";
  const std::string dtype = dlpack::to_string(tensor.dtype());
  for (int64_t at = 0; at < tensor.element_count(); ++at) {
    shown += " " + (dtype == "float32" ? show(tensor.data<float>()[at])
                    : dtype == "int32" ? show(tensor.data<int32_t>()[at])
                    : dtype == "int64" ? show(tensor.data<int64_t>()[at])
                                       : show(tensor.data<uint64_t>()[at]));
  }
  return shown;
}

std::string text(const std::string& value) { return value; }
std::string text(const Counter& counter) { return show(counter.value()); }
std::string text(const Options& options) { return show(options.leaf_size); }
std::string text(Rounding value) { return show(static_cast<int>(value)); }

template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
std::string text(T value) {
  std::ostringstream stream;
  if constexpr (std::is_same_v<T, bool>) {
    stream << std::boolalpha << value;
  } else {
    stream << +value;
  }
  return stream.str();
}

template <class T>
std::string text(const std::optional<T>& value) {
  return value ? show(*value) : "none";
}

template <class... Items>
std::string text(const std::tuple<Items...>& items) {
  return std::apply(show<Items...>, items);
}

template <class T>
std::string text(const std::vector<T>& values) {
  std::string shown;
  for (const T& value : values) shown += " " + show(value);
  return shown.substr(1);
}

template <class... Values>
std::string show(const Values&... values) {
  std::string shown;
  ((shown += " " + text(values)), ...);
  return shown.substr(1);
}

template <class Body>
void run(const char* name, Body body) {
  try {
    report(name, DLPACK_OK, show(body()).c_str());
  } catch (const dlpack::Error& error) {
    report(name, error.status(), error.what());
  }
}

// Shows the values, which are evaluated in order.
#define CASE(name, ...) run(name, [&] { return std::tuple{__VA_ARGS__}; })
// A call that should throw.
#define FAILS(name, ...) CASE(name, (static_cast<void>(__VA_ARGS__), false))

using Floats = std::vector<float>;
using Matrix = View<float, 2>;
using Vector = View<float, 1>;
const Floats P{0, 3, 4, 1, 2, 2}, V{1, 2, 3, 4};

template <class T>
Tensor tensor(std::vector<T> values, std::vector<int64_t> shape) {
  return Tensor::from_buffer(std::move(values), std::move(shape));
}

// The values, once `change` has had them.
template <class T, class Change>
std::vector<T> after(std::vector<T> values, Change change) {
  change(values);
  return values;
}

}  // namespace

#endif  // TESTS_SUPPORT_HPP_
