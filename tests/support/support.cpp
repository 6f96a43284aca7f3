#include "support/support.hpp"

#include <sys/wait.h>

#include <cmath>
#include <cstdlib>

#include "peri/core/files.hpp"
#include "peri/core/rng.hpp"
#include "peri/image/io.hpp"

namespace peri::test {

namespace fs = std::filesystem;

Image noise_image(Size size, std::uint64_t seed, int channels, int bit_depth) {
  Rng rng(seed);
  Image image(size, channels, bit_depth);
  for (float& value : image.values()) value = static_cast<float>(rng.uniform());
  return image.quantized();
}

Image photo(Size size) {
  return read_image(source_path("data/photos/roman-colosseum.jpg"))
      .crop({1400, 900, 1400 + size.width, 900 + size.height});
}

float max_difference(const Image& a, const Image& b) {
  return max_difference(a, b, Mask(a.size(), true));
}

float max_difference(const Image& a, const Image& b, const Mask& where) {
  if (a.size() != b.size() || a.channels() != b.channels()) return HUGE_VALF;
  float largest = 0;
  for (std::size_t i = 0; i < a.values().size(); ++i) {
    if (!where.row(0)[i / a.channels()]) continue;
    const float difference = std::abs(a.values()[i] - b.values()[i]);
    largest = std::isnan(difference) ? HUGE_VALF : std::max(largest, difference);
  }
  return largest;
}

fs::path source_path(const fs::path& relative) { return PERI_SOURCE_DIR / relative; }

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "peri-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot create " + name);
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Outcome Scratch::run(const std::string& command) const {
  const std::string line =
      std::format("cd '{}' && PATH='{}':\"$PATH\" && ({}) >.out 2>.err </dev/null", path_.string(),
                  PERI_BIN_DIR, command);
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), read_file(path_ / ".out"), read_file(path_ / ".err")};
}

void Scratch::expect_error(const std::string& command, int status, const std::string& part) const {
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, status) << command;
  EXPECT_EQ(outcome.out, "") << command;
  EXPECT_THAT(outcome.err, testing::HasSubstr(part)) << command;
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
}

}  // namespace peri::test
