#include "recon/tiling.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/pad.h>
#include <c10/core/InferenceMode.h>

#include <limits>

#include "peri/core/parallel.hpp"
#include "tensor/convert.hpp"

namespace peri {
namespace {

constexpr int kNever = std::numeric_limits<int>::max();

struct Tile {
  Box box;                  ///< In image pixels, like every box here.
  int first_wave = kNever;  ///< When it is computed.
  int last_wave = 0;        ///< When it is last read.
  at::Tensor values;
};

/// One stage's output.
class Grid {
 public:
  Grid(Size frame, int side) : side_(side), across_(divide_up(frame.width, side)) {
    for (int top = 0; top < frame.height; top += side)
      for (int left = 0; left < frame.width; left += side)
        tiles.push_back({Box{left, top, left + side, top + side}.within(Box::of(frame))});
  }

  std::vector<Tile*> touching(const Box& box) {
    std::vector<Tile*> found;
    for (int row = box.top / side_; row * side_ < box.bottom; ++row)
      for (int column = box.left / side_; column * side_ < box.right; ++column)
        found.push_back(&tiles[row * across_ + column]);
    return found;
  }

  std::vector<Tile> tiles;

 private:
  int side_;
  int across_;
};

/// The `part` of a tensor that covers `whole` with one value for every `scale` pixels.
at::Tensor cut(const at::Tensor& tensor, const Box& whole, const Box& part, int scale = 1) {
  return tensor.narrow(2, (part.top - whole.top) / scale, part.size().height / scale)
      .narrow(3, (part.left - whole.left) / scale, part.size().width / scale);
}

/// Waves are bands of the output. Each computes, stage by stage, the tiles that it is first to
/// need.
class Schedule {
 public:
  Schedule(const Network& network, const TileJob& job)
      : network_(network),
        job_(job),
        image_(Box::of(job.mask.size())),
        frame_{0, 0, round_up(image_.right, network.multiple()),
               round_up(image_.bottom, network.multiple())} {
    // On a CPU a tile's layers should stay in the cache; a GPU wants few large launches.
    const int side = job.side > 0 ? job.side : network.device().is_cpu() ? 192 : 2048;
    for (const Stage& stage : network.stages())  // Margins weigh more on coarse stages' tiles.
      grids_.emplace_back(frame_.size(),
                          round_up(side * std::clamp(stage.scale / 2, 1, 4), network.multiple()));

    const int wave_height = side * divide_up(8 * thread_count(), divide_up(frame_.right, side));
    waves_ = divide_up(frame_.bottom, wave_height);
    for (Tile& tile : grids_.back().tiles)
      if (job.wanted.any(tile.box)) tile.first_wave = tile.box.top / wave_height;
    for (auto stage = std::ssize(grids_) - 1; stage >= 0; --stage) request_inputs(stage);
  }

  void run(const Progress& progress) {
    for (int wave = 0; wave < waves_; ++wave) {
      progress(wave, waves_);
      for (std::size_t stage = 0; stage < grids_.size(); ++stage) {
        std::vector<Tile*> due;
        for (Tile& tile : grids_[stage].tiles)
          if (tile.first_wave == wave) due.push_back(&tile);
        const int count = static_cast<int>(due.size());
        parallel_bands(count, network_.device().is_cpu() ? 1 : count + 1, [&](int first, int last) {
          for (int i = first; i < last; ++i) compute(stage, *due[i]);
        });
      }
      for (Grid& grid : grids_)
        for (Tile& tile : grid.tiles)
          if (tile.last_wave == wave) tile.values.reset();
    }
    progress(waves_, waves_);
  }

 private:
  Box reach(std::size_t stage, const Tile& tile) const {
    return tile.box.grown(network_.stages()[stage].margin).within(frame_);
  }

  void request_inputs(std::size_t stage) {
    for (const Tile& tile : grids_[stage].tiles) {
      for (const int input : network_.stages()[stage].inputs) {
        if (input < 0 || tile.first_wave == kNever) continue;
        for (Tile* needed : grids_[input].touching(reach(stage, tile))) {
          needed->first_wave = std::min(needed->first_wave, tile.first_wave);
          needed->last_wave = std::max(needed->last_wave, tile.first_wave);
        }
      }
    }
  }

  at::Tensor read_source(int source, const Box& box) const {
    const bool mask = source == Stage::kMask;
    const Box inside = box.within(image_);
    at::Tensor x = cut(mask ? as_tensor(job_.mask) : as_tensor(job_.interpolation), image_, inside)
                       .to(network_.device(), at::kFloat);
    if (inside != box)
      x = at::pad(x, {0, box.right - inside.right, 0, box.bottom - inside.bottom},
                  mask ? "constant" : "replicate");
    return mask || x.size(1) == 3
               ? x
               : x.expand({1, 3, -1, -1}).contiguous(at::MemoryFormat::ChannelsLast);
  }

  at::Tensor gather(int input, const Box& box) {
    if (input < 0) return read_source(input, box);
    const int scale = network_.stages()[input].scale;
    const std::vector<Tile*> tiles = grids_[input].touching(box);
    const at::Tensor& any = tiles.front()->values;
    at::Tensor x = at::empty({1, any.size(1), box.size().height / scale, box.size().width / scale},
                             any.options(), at::MemoryFormat::ChannelsLast);
    for (const Tile* tile : tiles) {
      const Box shared = tile->box.within(box);
      cut(x, box, shared, scale).copy_(cut(tile->values, tile->box, shared, scale));
    }
    return x;
  }

  void compute(std::size_t index, Tile& tile) {
    const c10::InferenceMode inference;
    const Stage& stage = network_.stages()[index];
    const Box box = reach(index, tile);
    Tensors inputs;
    for (const int input : stage.inputs) inputs.push_back(gather(input, box));
    const at::Tensor output = stage.run(inputs);
    if (index + 1 < grids_.size()) {
      tile.values = cut(output, box, tile.box, stage.scale);
      return;
    }
    const Box shown = tile.box.within(image_);
    const at::Tensor rgb = cut(output, box, shown);
    job_.receive(shown, to_image(job_.interpolation.channels() == 3 ? rgb : rgb.mean(1, true)));
  }

  const Network& network_;
  const TileJob& job_;
  Box image_;
  Box frame_;  ///< The image, padded for the network.
  std::vector<Grid> grids_;
  int waves_ = 0;
};

}  // namespace

void run_in_tiles(const Network& network, const TileJob& job, const Progress& progress) {
  Schedule(network, job).run(progress);
}

}  // namespace peri
