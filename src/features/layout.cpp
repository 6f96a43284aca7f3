#include "features/layout.hpp"

#include "features/fft_plan.hpp"
#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"

namespace peri {
namespace {

constexpr int kLeastSide = 16;

Box region_of(const std::vector<Window>& windows) {
  Box all = windows[0].box;
  for (const Window& window : windows) all = all.around(window.box);
  return {all.left / 8 * 8, all.top / 8 * 8, round_up(all.right, 8), round_up(all.bottom, 8)};
}

}  // namespace

Layout::Layout(Size size, const PooledOptions& options) {
  options.validate();
  if (std::min(size.width, size.height) < kLeastSide)
    throw Error(std::format("pooling needs at least {0}x{0} pixels (got {1}x{2})", kLeastSide,
                            size.width, size.height));
  const int scales = options.model == VisualModel::kLuminance ? 1 : options.scales;
  const bool circular = options.boundary == Boundary::kCircular;
  const int margin = circular ? 0 : 4 << scales;  // The longest wavelength of any oriented band.
  const int multiple = 8 << scales;
  Size grid{next_fft_length(size.width + 2 * margin, multiple),
            next_fft_length(size.height + 2 * margin, multiple)};
  if (circular && grid != size)
    throw Error(std::format(
        "a circular boundary needs sides that are multiples of {} with no prime factor above 7, "
        "such as {}x{} (got {}x{})",
        multiple, grid.width, grid.height, size.width, size.height));
  image = {margin, margin, margin + size.width, margin + size.height};

  std::vector<Window> windows = make_windows(size, options.windows);
  for (Window& window : windows) {
    const auto [left, top, right, bottom] = window.box;
    window.box = {left + margin, top + margin, right + margin, bottom + margin};
  }
  levels.push_back({grid, circular ? image : region_of(windows), std::move(windows)});
  while (options.model != VisualModel::kLuminance && std::ssize(levels) <= scales) {
    const std::vector<Window>& finer = levels.back().windows;
    std::vector<Window> halves(finer.size());
    parallel_for(std::ssize(finer), [&](std::int64_t i) { halves[i] = halve(finer[i], grid); });
    grid = {grid.width / 2, grid.height / 2};
    levels.push_back({grid, circular ? Box::of(grid) : region_of(halves), std::move(halves)});
  }
}

}  // namespace peri
