#include "features/pooled_model.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/reflection_pad2d.h>
#include <ATen/ops/reflection_pad2d_backward.h>
#include <ATen/ops/zeros.h>

#include "features/steerable.hpp"
#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"

namespace peri {
namespace {

constexpr std::int64_t kMaxValues = 36'000'000;   // Pixels times channels: 4K colour, or 8K grey.
constexpr std::int64_t kMaxMoments = 50'000'000;  // Windows times statistics.

PooledOptions checked(const PooledOptions& options, Size size, int channels) {
  options.validate();
  if (size.area() * channels > kMaxValues)
    throw Error(std::format("{}x{} is too large to pool; the limit is {} megapixels in {}",
                            size.width, size.height, kMaxValues / channels / 1'000'000,
                            channels == 1 ? "grey" : "joint colour"));
  return options;
}

/// One reflection: the size that it starts from, and what it adds left, right, above and below.
struct Reflection {
  Size size;
  std::array<std::int64_t, 4> margins;
};

/// A reflection cannot be wider than the image, so a small image takes several.
std::vector<Reflection> reflections(const Layout& layout) {
  std::vector<Reflection> steps;
  const Size own = layout.image.size();
  for (Box box = layout.image; box != Box::of(layout.grid());) {
    const Box next = Box{box.left - own.width + 1, box.top - own.height + 1,
                         box.right + own.width - 1, box.bottom + own.height - 1}
                         .within(Box::of(layout.grid()));
    steps.push_back({box.size(),
                     {box.left - next.left, next.right - box.right, box.top - next.top,
                      next.bottom - box.bottom}});
    box = next;
  }
  return steps;
}

}  // namespace

PooledModel::PooledModel(Size size, int channels, const PooledOptions& options, Backend backend)
    : options_(checked(options, size, channels)),
      backend_(backend),
      catalog_(options, channels),
      layout_(size, options),
      bank_(layout_.grid(), backend) {
  if (std::ssize(windows()) * catalog_.columns > kMaxMoments)
    throw Error(std::format(
        "{} windows of {} statistics are more than the limit of {} million values; raise the scale",
        windows().size(), catalog_.statistics.size(), kMaxMoments / 1'000'000));
  const bool wrap =
      options.boundary == Boundary::kCircular && options.windows.pooling == Pooling::kGlobal;
  for (auto place = layout_.levels.begin(); const auto& [bands, plan] : catalog_.levels) {
    bank_.add_level(steerable_responses(bands, place->grid, options.orientations), place->region);
    poolers_.push_back(Pooler::create(place->windows, place->region, wrap, plan, backend));
    ++place;
  }
}

at::Tensor PooledModel::measure(const at::Tensor& image) {
  bank_.apply(extend(image), bands_);
  std::vector<at::Tensor> moments;
  moments.reserve(poolers_.size());
  for (std::size_t level = 0; level < poolers_.size(); ++level)
    moments.push_back(poolers_[level]->pool(bands_[level].flatten(0, 1)));
  return at::cat(moments, 1);
}

at::Tensor PooledModel::gradient(const at::Tensor& moment_gradient) {
  std::vector<at::Tensor> gradients;
  for (std::size_t level = 0, first = 0; level < poolers_.size(); ++level) {
    const int columns = catalog_.levels[level].plan.columns();
    gradients.push_back(
        poolers_[level]->unpool(moment_gradient.narrow(1, first, columns)).view_as(bands_[level]));
    first += columns;
  }
  return fold(bank_.adjoint(gradients));
}

at::Tensor PooledModel::spread(const at::Tensor& values, int level) const {
  const auto& [grid, region, windows] = layout_.levels[level];
  const Size size = region.size();
  const at::Tensor maps = at::zeros({values.size(1), size.height, size.width});
  const at::Tensor by_map = values.cpu().t().contiguous();
  parallel_for(by_map.size(0), [&](std::int64_t map) {
    const float* value = by_map.data_ptr<float>() + map * by_map.size(1);
    for (const Window& window : windows) {
      const float factor = *value++;
      for (int y = window.box.top; y < window.box.bottom; ++y) {
        float* row = maps.data_ptr<float>() + map * size.area() + (y - region.top) * size.width;
        for (int x = window.box.left; x < window.box.right; ++x)
          row[x - region.left] += factor * window.at(x, y);
      }
    }
  });
  return maps.to(backend_.device);
}

at::Tensor PooledModel::per_pixel(const at::Tensor& values) const {
  const Box &region = layout_.levels[0].region, &image = layout_.image;
  return at::constant_pad_nd(spread(values.unsqueeze(1), 0)[0],
                             {region.left - image.left, image.right - region.right,
                              region.top - image.top, image.bottom - region.bottom});
}

at::Tensor PooledModel::extend(const at::Tensor& image) const {
  at::Tensor extended = image;
  for (const Reflection& step : reflections(layout_))
    extended = at::reflection_pad2d(extended, step.margins);
  return extended;
}

at::Tensor PooledModel::fold(const at::Tensor& extended) const {
  at::Tensor image = extended;
  for (auto steps = reflections(layout_); !steps.empty(); steps.pop_back()) {
    const auto& [size, margins] = steps.back();
    image = at::reflection_pad2d_backward(
        image, image.new_empty({image.size(0), size.height, size.width}), margins);
  }
  return image;
}

}  // namespace peri
