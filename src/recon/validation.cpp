#include "recon/validation.hpp"

#include <cmath>
#include <format>

#include "peri/image/similarity.hpp"
#include "peri/plot/sheet.hpp"
#include "recon/tiling.hpp"

namespace peri {
namespace {

double psnr_db(const Image& image, const Image& truth) {
  constexpr double kLeastError = 1e-10;  // A flat photograph scores 100 dB, not infinity.
  return -10 * std::log10(mean_squared_error(image, truth) + kLeastError);
}

Image rebuild(const Network& network, const Example& example) {
  Image result(example.truth.size(), 3);
  const auto receive = [&](const Box& box, const Image& tile) {
    for (int y = 0; y < tile.height(); ++y)
      std::copy_n(tile.row(y), 3 * tile.width(), result.pixel(box.left, box.top + y));
  };
  run_in_tiles(network, {example.interpolation, example.mask, Mask(result.size(), true), receive});
  return result;
}

}  // namespace

Validation validate(const Network& network, const Examples& examples,
                    const std::vector<double>& rates, const std::optional<Lpips>& lpips) {
  Validation validation;
  std::vector<Panel> panels;
  for (const double rate : rates) {
    const std::vector<Example> set = examples.validation(rate);
    Validation::Score score{rate};
    const auto count = static_cast<double>(set.size());
    for (const Example& example : set) {
      Image rebuilt = rebuild(network, example);
      const double psnr = psnr_db(rebuilt, example.truth);
      score.psnr_db += psnr / count;
      score.gain_db += (psnr - psnr_db(example.interpolation, example.truth)) / count;
      const Detail detail = Detail::of(rebuilt) / Detail::of(example.truth);
      score.detail.finest_band += detail.finest_band / count;
      score.detail.second_band += detail.second_band / count;
      score.detail.checker += detail.checker / count;
      if (lpips)
        score.lpips += (*lpips)(as_tensor(rebuilt).to(network.device()),
                                as_tensor(example.truth).to(network.device()))
                           .item<double>() /
                       count;
      if (&example != &set.front()) continue;
      if (panels.empty()) panels.push_back({"Original", example.truth});
      panels.push_back({std::format("Linear, {:g}%", rate), example.interpolation});
      panels.push_back({std::format("Network, {:g}%", rate), std::move(rebuilt)});
    }
    validation.scores.push_back(score);
    validation.gain_db += score.gain_db / static_cast<double>(rates.size());
    if (lpips)
      validation.lpips =
          validation.lpips.value_or(0) + score.lpips / static_cast<double>(rates.size());
  }
  const Size size = panels.front().image.size();
  validation.preview = make_sheet(
      panels, {.panel_width = std::max(size.width, 192), .close_ups = {size.center()}, .zoom = 3});
  return validation;
}

}  // namespace peri
