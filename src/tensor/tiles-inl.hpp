// How the convolution kernels read tiles of an image and write their results. Highway includes this
// once per instruction set.
#if defined(PERI_TILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PERI_TILES_INL
#undef PERI_TILES_INL
#else
#define PERI_TILES_INL
#endif

#include <algorithm>

#include "peri/core/geometry.hpp"
#include "tensor/winograd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::kernels::HWY_NAMESPACE {

/// 64 matrices, one for each point of the transform.
struct Matrices {
  Matrices(int rows, int channels)
      // The extra cache line keeps the 64 from competing for one set of the cache.
      : row(round_up(channels, kPanel)), point((rows * row) | kPanel) {}
  std::int64_t size() const { return kPoints * point; }
  float* at(int index, int row_index = 0) const { return data + index * point + row_index * row; }

  float* data = nullptr;
  std::int64_t row;
  std::int64_t point;
};

/// The corner of a tile's outputs.
struct Place {
  int image;
  int y;
  int x;
};

struct Tiles {
  Tiles(const Planes& planes, int outputs)
      : step(outputs),
        across(divide_up(planes.width, step)),
        down(divide_up(planes.height, step)),
        count(planes.batch * down * across) {}
  Place operator[](int i) const {
    return {i / across / down, i / across % down * step, i % across * step};
  }

  int step;
  int across;
  int down;
  int count;
};

/// Transforms the square at `corner`, with zeros outside the image, into one row of each matrix.
template <class Transform>
void transform_square(const Planes planes, Place corner, const Matrices to,
                      int row) {  // NOLINT(performance-*)
  const auto [image, top, left] = corner;
  const bool inside = top >= 0 && left >= 0 && top + Transform::kIn <= planes.height &&
                      left + Transform::kIn <= planes.width;
  for (int c = 0; c < to.row; c += kLanes) {
    const auto store = [to, first = to.at(0, row) + c](int i, int j, Vector value) HWY_ATTR {
      hn::Store(value, kFloats, first + (i * kTile + j) * to.point);
    };
    const int lanes = std::clamp(planes.channels - c, 0, kLanes);
    if (inside && lanes == kLanes) {
      const float* first = planes.at(image, top, left) + c;
      const auto load = [&](int i, int j) HWY_ATTR {
        return hn::LoadU(kFloats, first + i * planes.row_stride + j * planes.pixel_stride);
      };
      transform_tile<Transform>(load, store);
    } else {
      const auto load = [&](int i, int j) HWY_ATTR {
        const int y = top + i;
        const int x = left + j;
        const bool there = y >= 0 && x >= 0 && y < planes.height && x < planes.width;
        return there ? hn::LoadN(kFloats, planes.at(image, y, x) + c, lanes) : hn::Zero(kFloats);
      };
      transform_tile<Transform>(load, store);
    }
  }
}

/// Applies the epilogue to one vector of channels, at pixels counted from a corner.
template <bool Whole>
class Finisher {
 public:
  HWY_INLINE Finisher(const Epilogue& epilogue, const Planes& y, Place corner, int channel)
      : lanes_(std::min(kLanes, y.channels - channel)),
        bias_(epilogue.bias ? load(epilogue.bias + channel) : hn::Zero(kFloats)),
        slope_(splat(epilogue.slope)),
        y_(shifted(y, corner, channel)),
        residual_(shifted(epilogue.residual, corner, channel)),
        gate_(shifted(epilogue.gate, corner, channel)) {}

  HWY_INLINE void operator()(int row, int column, Vector sum) const {
    Vector value = sum + bias_;
    value = hn::Max(value, value * slope_);
    if (residual_.data) value += load(residual_.at(0, row, column));
    if (gate_.data)
      value = hn::IfThenElseZero(load(gate_.at(0, row, column)) > hn::Zero(kFloats), value);
    if constexpr (Whole) {
      hn::StoreU(value, kFloats, y_.at(0, row, column));
    } else {
      hn::StoreN(value, kFloats, y_.at(0, row, column), lanes_);
    }
  }

 private:
  static Planes shifted(Planes planes, Place corner, int channel) {
    if (planes.data) planes.data = planes.at(corner.image, corner.y, corner.x) + channel;
    return planes;
  }
  HWY_INLINE Vector load(const float* from) const {
    return Whole ? hn::LoadU(kFloats, from) : hn::LoadN(kFloats, from, lanes_);
  }

  int lanes_;
  Vector bias_;
  Vector slope_;
  Planes y_;
  Planes residual_;
  Planes gate_;
};

template <int Step>
void finish_tile(const Matrices from, int row, const Epilogue& epilogue, const Planes& y,
                 Place corner, int first_channel = 0) {  // NOLINT(performance-*)
  const int rows = y.height - corner.y;
  const int columns = y.width - corner.x;
  const auto end = std::min<std::int64_t>(y.channels, first_channel + from.row);
  for (int c = first_channel; c < end; c += kLanes) {
    const auto load = [from, first = from.at(0, row) + c - first_channel](int i, int j) HWY_ATTR {
      return hn::Load(kFloats, first + (i * kTile + j) * from.point);
    };
    if (rows >= Step && columns >= Step && c + kLanes <= y.channels) {
      transform_tile<Combine<Step>>(load, Finisher<true>(epilogue, y, corner, c));
    } else {
      const Finisher<false> finish(epilogue, y, corner, c);
      transform_tile<Combine<Step>>(load, [&](int i, int j, Vector sum) HWY_ATTR {
        if (i < rows && j < columns) finish(i, j, sum);
      });
    }
  }
}

}  // namespace peri::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
