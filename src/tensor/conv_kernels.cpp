#include "tensor/conv_kernels.hpp"

#include <algorithm>

#include "peri/core/buffer.hpp"
#include "peri/core/geometry.hpp"
#include "peri/core/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/conv_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tensor/winograd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::kernels::HWY_NAMESPACE {
namespace {

constexpr Floats kFloats;

/// This thread's working memory, valid until its next call.
float* scratch(std::int64_t floats) {
  thread_local Buffer<float> memory;
  if (std::ssize(memory) < floats) memory.resize(floats);
  return memory.data();
}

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
        residual_(shifted(epilogue.residual, corner, channel)) {}

  HWY_INLINE void operator()(int row, int column, Vector sum) const {
    Vector value = sum + bias_;
    value = hn::Max(value, value * slope_);
    if (residual_.data) value += load(residual_.at(0, row, column));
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
};

template <int Step>
void finish_tile(const Matrices from, int row, const Epilogue& epilogue, const Planes& y,
                 Place corner) {  // NOLINT(performance-*)
  const int rows = y.height - corner.y;
  const int columns = y.width - corner.x;
  for (int c = 0; c < y.channels; c += kLanes) {
    const auto load = [from, first = from.at(0, row) + c](int i, int j) HWY_ATTR {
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

template <int Side>
void convolve_winograd(const Planes& x, const float* packed, const Epilogue& epilogue,
                       const Planes& y) {
  constexpr int kStep = kTile + 1 - Side;
  const Tiles tiles(y, kStep);
  const int out = round_up(y.channels, kPanel);
  // Few tiles at a time stay in the cache with a small filter. A large one is read from further
  // away, and needs more tiles to be worth that.
  const int block = x.channels * out <= 48 * 48 ? 6 : 18;
  parallel_bands(tiles.count, block, [&](int first, int last) HWY_ATTR {
    Matrices inputs(block, x.channels);
    Matrices sums(block, out);
    inputs.data = scratch(inputs.size() + sums.size());
    sums.data = inputs.data + inputs.size();
    for (int t = first; t < last; ++t) {
      const auto [image, top, left] = tiles[t];
      transform_square<Interpolate>(x, {image, top - Side / 2, left - Side / 2}, inputs, t - first);
    }
    for (int p = 0; p < kPoints; ++p)
      multiply({inputs.at(p), inputs.row, 1, packed + std::int64_t{p} * x.channels * out, kPanel,
                x.channels * kPanel, sums.at(p), sums.row, x.channels},
               last - first, out);
    for (int t = first; t < last; ++t) finish_tile<kStep>(sums, t - first, epilogue, y, tiles[t]);
  });
}

void convolve_pointwise(const Planes& x, const float* packed, const Epilogue& epilogue,
                        const Planes& y) {
  constexpr int kPixels = 24;
  const int out = round_up(y.channels, kPanel);
  parallel_rows(y.batch * y.height, [&](int line) HWY_ATTR {
    float* sums = scratch(kPixels * out);
    for (Place at{line / y.height, line % y.height, 0}; at.x < y.width; at.x += kPixels) {
      const int pixels = std::min(kPixels, y.width - at.x);
      multiply({x.at(at.image, at.y, at.x), x.pixel_stride, 1, packed, kPanel, x.channels * kPanel,
                sums, out, x.channels},
               pixels, out);
      for (int c = 0; c < y.channels; c += kLanes) {
        const auto finish_all = [&](const auto& finish) HWY_ATTR {
          for (int i = 0; i < pixels; ++i) finish(0, i, hn::Load(kFloats, sums + i * out + c));
        };
        c + kLanes <= y.channels ? finish_all(Finisher<true>(epilogue, y, at, c))
                                 : finish_all(Finisher<false>(epilogue, y, at, c));
      }
    }
  });
}

/// Packs as [point, panel, in, kPanel], the order in which `multiply` reads.
template <int Side>
void pack(const Filter& filter, float* packed) {
  const std::int64_t matrix = std::int64_t{filter.in} * filter.out;
  parallel_for(filter.out / kPanel, [&](std::int64_t panel) HWY_ATTR {
    for (int in = 0; in < filter.in; ++in) {
      for (int lane = 0; lane < kPanel; lane += kLanes) {
        const float* from = filter.data + in * filter.out + panel * kPanel + lane;
        float* to = packed + (panel * filter.in + in) * kPanel + lane;
        const auto load = [&](int i, int j) HWY_ATTR {
          return hn::LoadU(kFloats, from + (i * Side + j) * matrix);
        };
        const auto store = [&](int i, int j, Vector value) HWY_ATTR {
          hn::StoreU(value * scale(i, j), kFloats, to + (i * kTile + j) * matrix);
        };
        if constexpr (Side == 1) {
          store(0, 0, load(0, 0));
        } else {
          transform_tile<Evaluate<Side>>(load, store);
        }
      }
    }
  });
}

/// The transpose of the forward pass. Tiles are summed in one order whatever the threads do.
template <int Side>
void gradient_winograd(const Planes& x, const Planes& y_gradient, const Filter& filter) {
  constexpr int kStep = kTile + 1 - Side;
  constexpr int kBlock = 32;
  const Tiles tiles(y_gradient, kStep);
  Matrices inputs(kBlock, filter.in);
  Matrices outputs(kBlock, filter.out);
  Matrices sums(filter.in, filter.out);
  inputs.data = scratch(inputs.size() + outputs.size() + sums.size());
  outputs.data = inputs.data + inputs.size();
  sums.data = outputs.data + outputs.size();
  for (int first = 0; first < tiles.count; first += kBlock) {
    const int count = std::min(kBlock, tiles.count - first);
    parallel_bands(count, 4, [&](int begin, int end) HWY_ATTR {
      for (int t = begin; t < end; ++t) {
        const auto [image, top, left] = tiles[first + t];
        transform_square<Interpolate>(x, {image, top - Side / 2, left - Side / 2}, inputs, t);
        transform_square<Evaluate<kStep>>(y_gradient, {image, top, left}, outputs, t);
      }
    });
    parallel_bands(kPoints, 4, [&](int begin, int end) HWY_ATTR {
      for (int p = begin; p < end; ++p)
        multiply({inputs.at(p), 1, inputs.row, outputs.at(p), outputs.row, kPanel, sums.at(p),
                  sums.row, count, first > 0},
                 filter.in, filter.out);
    });
  }
  const std::int64_t matrix = std::int64_t{filter.in} * filter.out;
  for (std::int64_t at = 0; at < matrix; at += kLanes) {
    transform_tile<Combine<Side>>(
        [&](int i, int j)
            HWY_ATTR { return hn::Load(kFloats, sums.at(i * kTile + j) + at) * scale(i, j); },
        [&](int i, int j, Vector value)
            HWY_ATTR { hn::StoreU(value, kFloats, filter.data + (i * Side + j) * matrix + at); });
  }
}

}  // namespace

void pack_any(const Filter& filter, float* packed) {
  (filter.side == 1 ? pack<1> : filter.side == 3 ? pack<3> : pack<5>)(filter, packed);
}

void convolve_any(const Planes& x, const float* packed, int side, const Epilogue& epilogue,
                  const Planes& y) {
  (side == 1   ? convolve_pointwise
   : side == 3 ? convolve_winograd<3>
               : convolve_winograd<5>)(x, packed, epilogue, y);
}

void gradient_any(const Planes& x, const Planes& y_gradient, const Filter& filter) {
  (filter.side == 3 ? gradient_winograd<3> : gradient_winograd<5>)(x, y_gradient, filter);
}

}  // namespace peri::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace peri::kernels {

HWY_EXPORT(pack_any);
HWY_EXPORT(convolve_any);
HWY_EXPORT(gradient_any);

void pack_filter(const Filter& filter, float* packed) {
  HWY_DYNAMIC_DISPATCH(pack_any)(filter, packed);
}

void convolve(const Planes& x, const float* packed, int side, const Epilogue& epilogue,
              const Planes& y) {
  HWY_DYNAMIC_DISPATCH(convolve_any)(x, packed, side, epilogue, y);
}

void filter_gradient(const Planes& x, const Planes& y_gradient, const Filter& filter) {
  HWY_DYNAMIC_DISPATCH(gradient_any)(x, y_gradient, filter);
}

}  // namespace peri::kernels
#endif
