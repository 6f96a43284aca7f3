#include "peri/study/paper.hpp"

#include "common/tool.hpp"
#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/core/markdown.hpp"
#include "peri/image/io.hpp"

int main(int argc, char** argv) {
  std::vector<std::string> inputs;
  int patches = 4;
  peri::Device device;
  peri::cli::Tool tool("paper", "Recompute what the publications allow, beside their figures");
  tool.footer("Example: peri paper photos/ --patches 20");
  tool.add_option("input", inputs, "Photographs for checking the guiding thresholds, if any")
      ->type_name("");
  tool.option("--patches", patches, "Crops that are synthesized at each threshold");
  tool.add_device_options(device);

  return tool.run(argc, argv, [&] {
    if (inputs.empty()) tool.forbid({"--patches"}, "without photographs");
    peri::check_range("patches", patches, 1, 1000);
    std::vector<peri::Image> photos;
    for (const auto& path : peri::expand_inputs(inputs))
      if (std::ssize(photos) < patches) photos.push_back(peri::read_image(path));
    tool.resolve_device(device);

    std::vector<peri::PaperCheck> checks = peri::check_published_numbers();
    if (!photos.empty())
      std::ranges::move(peri::check_guiding_thresholds(tool.load_vgg("vgg16", device), photos,
                                                       patches, peri::cli::progress_bar("patches")),
                        std::back_inserter(checks));
    if (!tool.given("--json") && !tool.given("--quiet"))
      peri::write_atomically(peri::kStandardStream, peri::to_markdown(peri::checks_table(checks)));
    for (const peri::PaperCheck& check : checks) {
      tool.print({{"source", check.source},
                  {"quantity", check.quantity},
                  {"published", check.published},
                  {"computed", check.computed},
                  {"tolerance", check.tolerance},
                  {"holds", check.holds()}});
      if (!check.holds())
        tool.fail(std::format("{}, {}: {:.4g} is not within {} of {}", check.source, check.quantity,
                              check.computed, check.tolerance, check.published));
    }
  });
}
