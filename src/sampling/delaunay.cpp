// Bowyer and Watson's insertion, with a vertex at infinity so that the hull is exact.
#include "sampling/delaunay.hpp"

#include <algorithm>
#include <bit>

#include "peri/core/parallel.hpp"
#include "peri/core/rng.hpp"

namespace peri {
namespace {

constexpr Vertex kInfinity = Triangle::kInfinity;
constexpr std::array kNext = {1, 2, 0};
constexpr std::array kPrevious = {2, 0, 1};

/// Rounds that grow eightfold, drawn by a hash so that no mask makes the expected work worse than
/// linear. Each round snakes through strips of the image, so the next sample is always close by.
std::vector<Vertex> insertion_order(const Mask& mask) {
  constexpr int kRounds = 6;
  constexpr int kStrip = 16;
  const int width = mask.width();
  const int height = mask.height();
  const auto enclosed = [&](int x, int y) {
    return (x == 0 || mask(x - 1, y)) && (x == width - 1 || mask(x + 1, y)) &&
           (y == 0 || mask(x, y - 1)) && (y == height - 1 || mask(x, y + 1));
  };
  const auto along_snake = [](int strip) {
    return [strip](Vertex v) {
      const int row = v.y / strip;
      return std::int64_t{row} << 32 | std::int64_t{row % 2 ? 0xffff - v.x : v.x} << 16 | v.y;
    };
  };
  std::vector<std::array<std::vector<Vertex>, kRounds>> strips(divide_up(height, kStrip));
  parallel_bands(height, kStrip, [&](int first, int last) {
    auto& rounds = strips[first / kStrip];
    for (int i = 0; i < width; ++i) {
      const int x = first / kStrip % 2 ? width - 1 - i : i;
      unsigned column = 0;
      for (int y = first; y < last; ++y) column |= unsigned{mask.row(y)[x]} << (y - first);
      for (; column != 0; column &= column - 1) {
        const int y = first + std::countr_zero(column);
        if (enclosed(x, y)) continue;
        const int round = std::countr_zero(Rng(std::int64_t{y} << 16 | x).next()) / 3;
        rounds[std::min(round, kRounds - 1)].push_back(Vertex::at(x, y));
      }
    }
  });
  std::vector<Vertex> order;
  for (int round = kRounds - 1; round >= 0; --round) {
    const auto start = std::ssize(order);
    for (const auto& rounds : strips)
      order.insert(order.end(), rounds[round].begin(), rounds[round].end());
    if (round > 0)
      std::ranges::sort(order.begin() + start, order.end(), {}, along_snake(kStrip << round));
  }
  return order;
}

/// Whether `p` lies strictly inside the triangle's circumcircle, which for an infinite triangle is
/// the half plane beyond its edge. The limits on an image's size keep this within 63 bits.
bool conflicts(Vertex a, Vertex b, Vertex c, Vertex p) {
  if (a == kInfinity) return conflicts(b, c, a, p);
  if (b == kInfinity) return conflicts(c, a, b, p);
  const std::int64_t ax = a.x - p.x, ay = a.y - p.y;
  const std::int64_t bx = b.x - p.x, by = b.y - p.y;
  const std::int64_t side = ax * by - ay * bx;
  if (c == kInfinity) return side > 0 || (side == 0 && ax * bx + ay * by < 0);
  const std::int64_t cx = c.x - p.x, cy = c.y - p.y;
  return (ax * ax + ay * ay) * (bx * cy - by * cx) + (bx * bx + by * by) * (cx * ay - cy * ax) +
             (cx * cx + cy * cy) * side >
         0;
}

class Mesh {
 public:
  /// One triangle and the three infinite ones round it, with room for `vertices` in all.
  Mesh(Vertex a, Vertex b, Vertex c, std::size_t vertices) {
    triangles_.resize(2 * vertices - 2);
    triangles_[0] = {{a, b, c}, {4, 8, 12}};
    triangles_[1] = {{b, a, kInfinity}, {0, 14, 9}};
    triangles_[2] = {{c, b, kInfinity}, {1, 6, 13}};
    triangles_[3] = {{a, c, kInfinity}, {2, 10, 5}};
  }

  /// Replaces the triangles in conflict with `p` by a fan round it.
  void insert(Vertex p) {
    const int seed = locate(p);
    slots_.assign({count_, count_ + 1, seed});
    count_ += 2;
    rim_.clear();
    const auto& twins = triangles_[seed].twins;
    pending_.assign({twins[2], twins[1], twins[0]});
    // The cavity's triangles form a tree, so depth first meets its rim in order.
    while (!pending_.empty()) {
      const int outer = pending_.back();
      pending_.pop_back();
      const Triangle& neighbour = triangles_[outer >> 2];
      const auto& [a, b, c] = neighbour.corners;
      const int edge = outer & 3;
      if (conflicts(a, b, c, p)) {
        slots_.push_back(outer >> 2);
        pending_.push_back(neighbour.twins[kPrevious[edge]]);
        pending_.push_back(neighbour.twins[kNext[edge]]);
      } else {
        rim_.push_back(outer);
      }
    }
    const std::size_t count = rim_.size();
    for (std::size_t i = 0; i < count; ++i) {
      Triangle& outside = triangles_[rim_[i] >> 2];
      const int edge = rim_[i] & 3;
      const int before = slots_[i == 0 ? count - 1 : i - 1];
      const int after = slots_[i + 1 == count ? 0 : i + 1];
      outside.twins[edge] = 4 * slots_[i];
      triangles_[slots_[i]] = {{outside.corners[kNext[edge]], outside.corners[edge], p},
                               {rim_[i], 4 * after + 2, 4 * before + 1}};
    }
    last_ = *std::ranges::find_if(slots_, [&](int slot) { return triangles_[slot].finite(); });
  }

  Triangulation finish() && {
    Triangulation result;
    const int first = std::ranges::find(triangles_, false, &Triangle::finite) - triangles_.begin();
    int index = first;
    do {
      const Triangle& triangle = triangles_[index];
      const int far = std::ranges::find(triangle.corners, kInfinity) - triangle.corners.begin();
      result.hull.push_back(triangle.corners[kNext[far]]);
      index = triangle.twins[far] >> 2;
    } while (index != first);
    result.triangles = std::move(triangles_);
    return result;
  }

 private:
  /// Walks from the last insertion to a triangle that holds `p`, or out through the hull.
  int locate(Vertex p) const {
    int index = last_;
    while (triangles_[index].finite()) {
      const auto& [corners, twins] = triangles_[index];
      const auto& [a, b, c] = corners;
      const int exit = turn(a, b, p) < 0 ? 0 : turn(b, c, p) < 0 ? 1 : turn(c, a, p) < 0 ? 2 : -1;
      if (exit < 0) break;
      index = twins[exit] >> 2;
    }
    return index;
  }

  Buffer<Triangle> triangles_;
  int count_ = 4;
  int last_ = 0;
  std::vector<int> slots_;    ///< For the fan: two new triangles, and the cavity's.
  std::vector<int> rim_;      ///< The outer twins of the cavity's edges.
  std::vector<int> pending_;  ///< Outer twins that are yet to be tested.
};

}  // namespace

Triangulation triangulate(const Mask& mask) {
  std::vector<Vertex> samples = insertion_order(mask);
  const auto third =
      samples.size() < 3
          ? samples.end()
          : std::ranges::find_if(
                samples, [&](Vertex v) { return turn(samples[0], samples[1], v) != 0; });
  if (third == samples.end()) {
    std::ranges::sort(samples, {}, [](Vertex v) { return std::pair(v.x, v.y); });
    std::vector<Vertex> hull = samples;
    for (auto i = std::ssize(samples) - 2; i > 0; --i) hull.push_back(samples[i]);
    return {{}, std::move(hull)};
  }
  std::iter_swap(samples.begin() + 2, third);
  if (turn(samples[0], samples[1], samples[2]) < 0) std::swap(samples[0], samples[1]);
  Mesh mesh(samples[0], samples[1], samples[2], samples.size());
  for (std::size_t i = 3; i < samples.size(); ++i) mesh.insert(samples[i]);
  return std::move(mesh).finish();
}

}  // namespace peri
