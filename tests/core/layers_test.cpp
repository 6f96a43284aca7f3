#include <map>
#include <regex>

#include "peri/core/files.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

namespace fs = std::filesystem;

struct Module {
  int layer;
  bool neural;
};

/// From the table in docs/architecture.md.
std::map<std::string, Module> documented_modules() {
  const std::string page = read_file(test::source_path("docs/architecture.md"));
  const std::regex row(R"(\| (\d) \| `(\w+)` \| (core|neural) \|)");
  std::map<std::string, Module> modules;
  for (std::sregex_iterator match(page.begin(), page.end(), row), end; match != end; ++match)
    modules[(*match)[2]] = {std::stoi((*match)[1]), (*match)[3] == "neural"};
  return modules;
}

TEST(Layers, AModuleIncludesOnlyLowerOnesAndLibTorchStaysPrivate) {
  const auto modules = documented_modules();
  const std::regex include(R"(#include (["<])(?:peri/)?(\w+)/)");
  int checked = 0;
  for (const std::string root : {"include/peri", "src"}) {
    for (const auto& file : fs::recursive_directory_iterator(test::source_path(root))) {
      if (!file.path().extension().string().ends_with("pp")) continue;
      const std::string name = file.path().parent_path().filename();
      ASSERT_TRUE(modules.contains(name)) << name << " is not in docs/architecture.md";
      const Module self = modules.at(name);
      const std::string text = read_file(file);
      for (std::sregex_iterator match(text.begin(), text.end(), include), end; match != end;
           ++match) {
        const std::string other = (*match)[2];
        bool allowed = true;
        if (other == "ATen" || other == "c10" || other == "torch") {
          allowed = self.neural && root == "src";
        } else if ((*match)[1] == "\"" && other != name) {
          allowed =
              modules.at(other).layer < self.layer && (self.neural || !modules.at(other).neural);
        }
        EXPECT_TRUE(allowed) << file << " includes " << other;
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 100);
}

TEST(Layers, CoreToolsLoadNoLibTorch) {
  const test::Scratch scratch;
  const auto libraries = [&](const std::string& tool) {
    return scratch.run("ldd \"$(command -v " + tool + ")\"").out;
  };
  EXPECT_THAT(libraries("peri-train"), testing::HasSubstr("libtorch"));
  for (const std::string tool : {"peri", "peri-calibrate", "peri-sample", "peri-sheet"})
    EXPECT_THAT(libraries(tool),
                testing::AllOf(testing::HasSubstr("libc.so"),
                               testing::Not(testing::ContainsRegex("libtorch|libc10"))));
}

}  // namespace
}  // namespace peri
