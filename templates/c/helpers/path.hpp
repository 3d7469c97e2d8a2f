/** Private: paths as a library takes them. That is as they are on Unix, and UTF-8 on Windows. */

#ifndef DLPACK_PATH_HPP_
#define DLPACK_PATH_HPP_

#include <filesystem>
#include <string_view>

#include "cells.hpp"

namespace dlpack {
namespace detail {

inline std::filesystem::path to_path(const char* bytes, size_t length) {
#if !defined(_WIN32)
  return std::string(bytes, length);
#elif defined(__cpp_lib_char8_t)
  return std::u8string(bytes, bytes + length);
#else
  return std::filesystem::u8path(bytes, bytes + length);
#endif
}

inline std::string_view bytes_of(const std::filesystem::path& path,
                                 [[maybe_unused]] const Place& place) {
#ifdef _WIN32
  const auto text = path.u8string();
  char* const copy = place.allocate<char>(text.size() + 1);
  memcpy(copy, text.data(), text.size());
  return {copy, text.size()};
#else
  return path.native();
#endif
}

}  // namespace detail
}  // namespace dlpack

#endif  // DLPACK_PATH_HPP_
