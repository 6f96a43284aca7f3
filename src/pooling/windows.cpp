#include "peri/pooling/windows.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"

namespace peri {
namespace {

using std::numbers::pi;

/// A place along one log-polar axis: `share` belongs to window `index`, the rest to the next.
struct Place {
  int index = 0;
  float share = 1;
};

/// Turns pixels into rings and angles.
class LogPolar {
 public:
  LogPolar(Size size, const WindowOptions& options)
      : gaze_(options.gaze.value_or(size.center())),
        fovea_(options.fovea.value_or(std::max(1.0, std::round(0.0125 * std::sqrt(size.area()))))),
        ring_step_(2 * std::log2((options.scale + std::hypot(options.scale, 2)) / 2)),
        angles_(static_cast<int>(std::lround(2 * pi * options.aspect / options.scale))),
        overlap_(options.overlap) {}

  int angles() const { return angles_; }

  /// Rings below 0 are the fovea.
  Place ring(int x, int y) const {
    const double dx = x - gaze_.x, dy = y - gaze_.y;
    const double squared = std::max(dx * dx + dy * dy, 1e-12) / (fovea_ * fovea_);
    return place(std::log2(squared) / (2 * ring_step_) - 1);
  }

  /// The index is still to be taken modulo angles().
  Place angle(int x, int y) const {
    const double turn = (std::atan2(y - gaze_.y, x - gaze_.x) + pi) / (2 * pi);
    return place(angles_ * turn + (1 - overlap_) / 2);
  }

 private:
  /// Windows are centred on whole numbers, flat on top, with raised-cosine flanks.
  Place place(double position) const {
    const double whole = std::floor(position);
    const double fade = (position - whole - (1 - overlap_) / 2) / overlap_;
    const double share = fade <= 0 ? 1 : fade >= 1 ? 0 : (1 + std::cos(pi * fade)) / 2;
    return {static_cast<int>(whole), static_cast<float>(share)};
  }

  Point gaze_;
  double fovea_;
  double ring_step_;  // In octaves.
  int angles_;
  double overlap_;
};

std::vector<Window> foveated_windows(Size size, const WindowOptions& options) {
  const LogPolar axes(size, options);
  std::vector<std::array<Place, 2>> places(size.area());
  parallel_rows(size.height, [&](int y) {
    for (int x = 0; x < size.width; ++x)
      places[y * size.width + x] = {axes.ring(x, y), axes.angle(x, y)};
  });
  const auto ring_of = [](const auto& place) { return place[0].index; };
  const int rings = std::max(0, ring_of(std::ranges::max(places, {}, ring_of)) + 2);
  std::vector<Window> windows(static_cast<std::size_t>(rings) * axes.angles());

  // A pixel lies in at most two rings and two angles.
  const auto for_each_weight = [&](auto&& visit) {
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        const auto [ring, angle] = places[y * size.width + x];
        for (int corner = 0; corner < 4; ++corner) {
          const int i = corner / 2, j = corner % 2;
          const float weight =
              (i ? 1 - ring.share : ring.share) * (j ? 1 - angle.share : angle.share);
          if (weight > 0 && ring.index + i >= 0)
            visit(windows[(angle.index + j) % axes.angles() * rings + ring.index + i], x, y,
                  weight);
        }
      }
    }
  };
  for_each_weight([](Window& window, int x, int y, float) {
    Box& box = window.box;
    box = box.empty() ? Box{x, y, x + 1, y + 1}
                      : Box{std::min(box.left, x), box.top, std::max(box.right, x + 1), y + 1};
  });
  for (int index = 0; Window& window : windows) {
    window.ring = index % rings;
    window.angle = index++ / rings;
    window.weights.resize(window.box.size().area());
  }
  for_each_weight([](Window& window, int x, int y, float weight) { window.at(x, y) = weight; });
  std::erase_if(windows, [](const Window& window) { return window.box.empty(); });
  return windows;
}

/// Blurs and halves along x, and swaps the axes so that a second call does y.
Window halve_and_transpose(const Window& window, int grid_width) {
  constexpr std::array kTaps = {1 / 16.f, 4 / 16.f, 6 / 16.f, 4 / 16.f, 1 / 16.f};
  const Box& box = window.box;
  const int first = std::max(0, (box.left - 1) / 2);
  const int last = std::min(divide_up(grid_width, 2), (box.right + 3) / 2);
  Window half{window.ring, window.angle, {box.top, first, box.bottom, last}};
  half.weights.resize(half.box.size().area());
  for (int x = first; x < last; ++x) {
    for (int tap = 0; tap < 5; ++tap) {
      const int source = grid_width - 1 - std::abs(grid_width - 1 - std::abs(2 * x + tap - 2));
      if (source < box.left || source >= box.right) continue;
      for (int y = box.top; y < box.bottom; ++y) half.at(y, x) += kTaps[tap] * window.at(source, y);
    }
  }
  return half;
}

}  // namespace

void WindowOptions::validate() const {
  check_range("scale", scale, 0.01, 1.5);
  check_range("aspect", aspect, 0.5, 4);
  check_range("overlap", overlap, 0.05, 1);
  if (fovea) check_range("fovea", *fovea, 1, 100'000);
  if (gaze) {
    check_range("gaze", gaze->x, -100'000, 100'000);
    check_range("gaze", gaze->y, -100'000, 100'000);
  }
}

double Window::mass() const { return std::accumulate(weights.begin(), weights.end(), 0.0); }

Point Window::centroid() const {
  Point sum;
  for (int y = box.top; y < box.bottom; ++y) {
    for (int x = box.left; x < box.right; ++x) {
      sum.x += static_cast<double>(at(x, y)) * x;
      sum.y += static_cast<double>(at(x, y)) * y;
    }
  }
  const double total = mass();
  return {sum.x / total, sum.y / total};
}

std::vector<Window> make_windows(Size size, const WindowOptions& options) {
  options.validate();
  if (options.pooling == Pooling::kGlobal)
    return {{.box = Box::of(size), .weights = std::vector<float>(size.area(), 1)}};
  auto windows = foveated_windows(size, options);
  if (windows.empty()) throw Error("the whole image is fovea; choose a smaller fovea");
  return windows;
}

std::vector<float> fovea_share(Size size, const WindowOptions& options) {
  options.validate();
  std::vector<float> share(size.area());
  if (options.pooling == Pooling::kGlobal) return share;
  const LogPolar axes(size, options);
  parallel_rows(size.height, [&](int y) {
    for (int x = 0; x < size.width; ++x) {
      const Place ring = axes.ring(x, y);
      if (ring.index < 0) share[y * size.width + x] = ring.index == -1 ? ring.share : 1;
    }
  });
  return share;
}

Window halve(const Window& window, Size grid) {
  return halve_and_transpose(halve_and_transpose(window, grid.width), grid.height);
}

}  // namespace peri
