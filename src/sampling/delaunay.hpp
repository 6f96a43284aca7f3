#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include "peri/image/mask.hpp"

namespace peri {

struct Vertex {
  std::uint16_t x;
  std::uint16_t y;

  static Vertex at(int x, int y) {
    return {static_cast<std::uint16_t>(x), static_cast<std::uint16_t>(y)};
  }
  bool operator==(const Vertex&) const = default;
};

/// Twice the signed area of a triangle. Positive is the turning sense of triangles and hull.
inline std::int64_t turn(Vertex a, Vertex b, Vertex c) {
  return std::int64_t{b.x - a.x} * (c.y - a.y) - std::int64_t{b.y - a.y} * (c.x - a.x);
}

struct Triangle {
  /// Beyond each edge of the hull lies a triangle with this as one corner.
  static constexpr Vertex kInfinity{0xffff, 0xffff};

  std::array<Vertex, 3> corners;
  /// Edge i runs from corner i to the next. Its twin in the neighbour is 4 x triangle + edge.
  std::array<std::int32_t, 3> twins;

  bool finite() const {
    return corners[0] != kInfinity && corners[1] != kInfinity && corners[2] != kInfinity;
  }
};

struct Triangulation {
  Buffer<Triangle> triangles;
  /// The samples on the convex hull, in order. Samples in one line are listed there and back.
  std::vector<Vertex> hull;
};

/// The Delaunay triangulation, in exact arithmetic. It leaves out samples that have samples on all
/// four sides, which changes no triangle over an unknown pixel. The mask must be neither empty nor
/// full.
Triangulation triangulate(const Mask& mask);

}  // namespace peri
