#pragma once
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "peri/core/error.hpp"
#include "peri/image/mask.hpp"

namespace peri::test {

Image noise_image(Size size, std::uint64_t seed, int channels = 3, int bit_depth = 8);
/// A detailed part of a shipped photograph, up to 1920x1080.
Image photo(Size size);

/// The largest difference between values, everywhere or within a mask. NaN counts as infinite.
float max_difference(const Image& a, const Image& b);
float max_difference(const Image& a, const Image& b, const Mask& where);

/// A file of the source tree, such as "tests/image/reference".
std::filesystem::path source_path(const std::filesystem::path& relative);

/// Matches a function that throws `E` with `part` in its message.
template <class E = Error>
auto throws(const std::string& part) {
  return testing::ThrowsMessage<E>(testing::HasSubstr(part));
}

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// An empty folder that is removed with this object.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Runs a shell command in the folder, with the built `peri` on the PATH.
  Outcome run(const std::string& command) const;
  /// Expects the command to end with `status`, printing only one line that has `part` in it.
  void expect_error(const std::string& command, int status, const std::string& part) const;

 private:
  std::filesystem::path path_;
};

}  // namespace peri::test
