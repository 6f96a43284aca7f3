#include "tensor/conv_kernels.hpp"

#include <algorithm>

#include "peri/core/buffer.hpp"
#include "peri/core/geometry.hpp"
#include "peri/core/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/conv_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tensor/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::kernels::HWY_NAMESPACE {
namespace {

template <int Side>
void convolve_winograd(const Planes& x, int first_row, const float* packed,
                       const Epilogue& epilogue, const Planes& y) {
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
      transform_square<Interpolate>(x, {image, first_row + top - Side / 2, left - Side / 2}, inputs,
                                    t - first);
    }
    for (int p = 0; p < kPoints; ++p)
      multiply({inputs.at(p), inputs.row, 1, packed + std::int64_t{p} * x.channels * out, kPanel,
                x.channels * kPanel, sums.at(p), sums.row, x.channels},
               last - first, out);
    for (int t = first; t < last; ++t) finish_tile<kStep>(sums, t - first, epilogue, y, tiles[t]);
  });
}

/// Row `i` of the transforms of `depth` 3x3 filters of one panel, as [column, depth, kPanel].
void transform_filter_row(const float* taps, int depth, int i, float* to, std::int64_t stride) {
  Vector weights[3];  // Of the filter's three rows.
  for (int r = 0; r < 3; ++r) {
    Vector unit[] = {splat(0), splat(0), splat(0)}, points[kTile];
    unit[r] = splat(1);
    Evaluate<3>::apply(unit, points);
    weights[r] = points[i] * scale(i, 0);
  }
  for (int k = 0; k < depth; ++k, taps += 9 * kPanel, to += kPanel) {
    for (int lane = 0; lane < kPanel; lane += kLanes) {
      const auto tap = [&](int at)
                           HWY_ATTR { return hn::LoadU(kFloats, taps + at * kPanel + lane); };
      Vector row[3], points[kTile];
      HWY_UNROLL(3)
      for (int j = 0; j < 3; ++j)
        row[j] = hn::MulAdd(weights[2], tap(6 + j),
                            hn::MulAdd(weights[1], tap(3 + j), weights[0] * tap(j)));
      Evaluate<3>::apply(row, points);
      HWY_UNROLL(8)
      for (int j = 0; j < kTile; ++j)
        hn::Store(points[j] * scale(0, j), kFloats, to + j * stride + lane);
    }
  }
}

void convolve_wide(const Planes& x, int first_row, const float* taps, const Epilogue& epilogue,
                   const Planes& y) {
  constexpr int kMostTiles = 48, kDepth = 128, kPanels = 2;
  constexpr int kPanelSize = kDepth * kPanel, kPointSize = kPanels * kPanelSize + kPanel;
  const Tiles tiles(y, 6);
  const int block = round_up(divide_up(tiles.count, divide_up(tiles.count, kMostTiles)), 6);
  Matrices inputs(block, x.channels);
  Buffer<float> shared(inputs.size());
  inputs.data = shared.data();
  for (int first = 0; first < tiles.count; first += block) {
    const int count = std::min(block, tiles.count - first);
    parallel_for(count, [&](std::int64_t t) HWY_ATTR {
      const auto [image, top, left] = tiles[first + t];
      transform_square<Interpolate>(x, {image, first_row + top - 1, left - 1}, inputs, t);
    });
    parallel_bands(y.channels / kPanel, kPanels, [&](int panel, int end) HWY_ATTR {
      Matrices sums(block, (end - panel) * kPanel);
      sums.data = scratch(sums.size() + std::int64_t{kTile} * kPointSize);
      float* filter = sums.data + sums.size();
      for (int k = 0; k < x.channels; k += kDepth) {
        const int depth = std::min(kDepth, x.channels - k);
        for (int i = 0; i < kTile; ++i) {
          for (int p = panel; p < end; ++p)
            transform_filter_row(taps + (std::int64_t{p} * x.channels + k) * 9 * kPanel, depth, i,
                                 filter + (p - panel) * kPanelSize, kPointSize);
          for (int j = 0; j < kTile; ++j)
            multiply({inputs.at(i * kTile + j) + k, inputs.row, 1, filter + j * kPointSize, kPanel,
                      kPanelSize, sums.at(i * kTile + j), sums.row, depth, k > 0},
                     count, sums.row);
        }
      }
      for (int t = 0; t < count; ++t)
        finish_tile<6>(sums, t, epilogue, y, tiles[first + t], panel * kPanel);
    });
  }
}

void convolve_pointwise(const Planes& x, int first_row, const float* packed,
                        const Epilogue& epilogue, const Planes& y) {
  constexpr int kPixels = 24;
  const int out = round_up(y.channels, kPanel);
  parallel_rows(y.batch * y.height, [&](int line) HWY_ATTR {
    float* sums = scratch(kPixels * out);
    for (Place at{line / y.height, line % y.height, 0}; at.x < y.width; at.x += kPixels) {
      const int pixels = std::min(kPixels, y.width - at.x);
      multiply({x.at(at.image, first_row + at.y, at.x), x.pixel_stride, 1, packed, kPanel,
                x.channels * kPanel, sums, out, x.channels},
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

void convolve_any(const Planes& x, int first_row, const float* packed, int side,
                  const Epilogue& epilogue, const Planes& y) {
  (is_wide(side, x.channels, y.channels) ? convolve_wide
   : side == 1                           ? convolve_pointwise
   : side == 3                           ? convolve_winograd<3>
                                         : convolve_winograd<5>)(x, first_row, packed, epilogue, y);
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

float* scratch(std::int64_t floats) {
  thread_local Buffer<float> memory;
  if (std::ssize(memory) < floats) memory.resize(floats);
  return memory.data();
}

void pack_filter(const Filter& filter, float* packed) {
  HWY_DYNAMIC_DISPATCH(pack_any)(filter, packed);
}

void convolve(const Planes& x, int first_row, const float* packed, int side,
              const Epilogue& epilogue, const Planes& y) {
  HWY_DYNAMIC_DISPATCH(convolve_any)(x, first_row, packed, side, epilogue, y);
}

void filter_gradient(const Planes& x, const Planes& y_gradient, const Filter& filter) {
  HWY_DYNAMIC_DISPATCH(gradient_any)(x, y_gradient, filter);
}

}  // namespace peri::kernels
#endif
