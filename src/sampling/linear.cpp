#include <algorithm>
#include <cmath>

#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"
#include "peri/sampling/interpolate.hpp"
#include "sampling/delaunay.hpp"

namespace peri {
namespace {

/// For a positive divisor.
template <class Integer>
Integer floor_divide(Integer value, Integer divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// Fills the triangle without its right and bottom edges, so that no pixel is filled twice.
template <int Channels>
void fill_triangle(const Image& image, std::array<Vertex, 3> corners, Image& result) {
  auto& [top, middle, bottom] = corners;
  if (top.y > middle.y) std::swap(top, middle);
  if (middle.y > bottom.y) std::swap(middle, bottom);
  if (top.y > middle.y) std::swap(top, middle);
  const float per_area = 1.0f / static_cast<float>(turn(top, middle, bottom));
  std::array<float, Channels> base, to_middle, to_bottom;
  for (int c = 0; c < Channels; ++c) {
    base[c] = image.pixel(top.x, top.y)[c];
    to_middle[c] = (image.pixel(middle.x, middle.y)[c] - base[c]) * per_area;
    to_bottom[c] = (image.pixel(bottom.x, bottom.y)[c] - base[c]) * per_area;
  }
  const auto crossing = [](Vertex from, Vertex to, int y) {  // Rounded up.
    return from.x - floor_divide((from.x - to.x) * (y - from.y), to.y - from.y);
  };
  for (int y = top.y; y < bottom.y; ++y) {
    const int one = crossing(top, bottom, y);
    const int other = y < middle.y ? crossing(top, middle, y) : crossing(middle, bottom, y);
    float* target = result.pixel(std::min(one, other), y);
    for (int x = std::min(one, other); x < std::max(one, other); ++x) {
      const Vertex p = Vertex::at(x, y);
      const auto middle_share = static_cast<float>(turn(top, p, bottom));
      const auto bottom_share = static_cast<float>(turn(top, middle, p));
      for (int c = 0; c < Channels; ++c)
        *target++ = base[c] + middle_share * to_middle[c] + bottom_share * to_bottom[c];
    }
  }
}

/// The points that lie from `origin` in the direction (dx, dy), or at a right angle to it.
struct HalfPlane {
  Vertex origin;
  std::int64_t dx;
  std::int64_t dy;

  std::int64_t at(int x, int y) const { return dx * (x - origin.x) + dy * (y - origin.y); }
  bool misses(const Box& box) const {
    return at(dx > 0 ? box.right - 1 : box.left, dy > 0 ? box.bottom - 1 : box.top) < 0;
  }
};

HalfPlane towards(Vertex from, Vertex to) { return {from, to.x - from.x, to.y - from.y}; }
HalfPlane away(Vertex from, Vertex to) { return {from, from.x - to.x, from.y - to.y}; }

/// Calls `visit(x, y)` for the pixels of `box` that lie in all the half planes.
template <class Visit>
void for_pixels_in(std::initializer_list<HalfPlane> planes, const Box& box, const Visit& visit) {
  if (std::ranges::any_of(planes, [&](const HalfPlane& plane) { return plane.misses(box); }))
    return;
  for (int y = box.top; y < box.bottom; ++y) {
    std::int64_t first = box.left;
    std::int64_t last = box.right - 1;
    for (const HalfPlane& plane : planes) {
      const std::int64_t offset = plane.at(0, y);
      if (plane.dx > 0) first = std::max(first, -floor_divide(offset, plane.dx));
      if (plane.dx < 0) last = std::min(last, floor_divide(offset, -plane.dx));
      if (plane.dx == 0 && offset < 0) last = -1;
    }
    for (std::int64_t x = first; x <= last; ++x) visit(static_cast<int>(x), y);
  }
}

/// Each edge of the hull is nearest to the strip beyond it, and each corner to a wedge.
void fill_outside(const Image& image, const std::vector<Vertex>& hull, const Box& box,
                  Image& result) {
  for (std::size_t i = 0; i < hull.size(); ++i) {
    const Vertex a = hull[i];
    const Vertex b = hull[(i + 1) % hull.size()];
    const Vertex next = hull[(i + 2) % hull.size()];
    const float* from = image.pixel(a.x, a.y);
    const float* to = image.pixel(b.x, b.y);
    const HalfPlane along = towards(a, b);
    if (a != b) {
      for_pixels_in({{a, along.dy, -along.dx}, along, towards(b, a)}, box, [&](int x, int y) {
        const float share =
            static_cast<float>(along.at(x, y)) / static_cast<float>(along.at(b.x, b.y));
        for (int c = 0; c < image.channels(); ++c)
          result.pixel(x, y)[c] = from[c] + share * (to[c] - from[c]);
      });
    }
    if (turn(a, b, next) == 0 && next != a) continue;  // The hull runs straight on.
    for_pixels_in({away(b, a), away(b, next)}, box,
                  [&](int x, int y) { std::copy_n(to, image.channels(), result.pixel(x, y)); });
  }
}

}  // namespace

Image interpolate_linear(const Image& image, const Mask& mask) {
  check_same_size(image, mask);
  const std::int64_t samples = mask.count();
  if (samples == 0) throw Error("the mask has no samples");
  if (samples == mask.size().area()) return image;

  const Triangulation mesh = triangulate(mask);
  Image result(image.size(), image.channels(), image.bit_depth());
  const auto fill = image.channels() == 3 ? fill_triangle<3> : fill_triangle<1>;
  parallel_rows(static_cast<int>(mesh.triangles.size()), [&](int index) {
    if (const Triangle& triangle = mesh.triangles[index]; triangle.finite())
      fill(image, triangle.corners, result);
  });
  parallel_bands(image.height(), 32, [&](int first, int last) {
    fill_outside(image, mesh.hull, {0, first, image.width(), last}, result);
  });
  copy_pixels(image, mask, result);
  return result;
}

}  // namespace peri
