#include "peri/recon/reconstruct.hpp"

#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/upsample_bilinear2d.h>

#include "peri/core/files.hpp"
#include "peri/image/bands.hpp"
#include "peri/image/io.hpp"
#include "peri/sampling/interpolate.hpp"
#include "recon/losses.hpp"
#include "recon/tiling.hpp"
#include "support/support.hpp"
#include "support/tensors.hpp"
#include "tensor/convert.hpp"

namespace peri {
namespace {

const Architecture kPaper{.kind = GeneratorKind::kPaper};
const Device kCpu{"cpu", Precision::kFloat32};

Model shipped() { return Model::load(find_model("fidelity")); }

double psnr_db(const Image& image, const Image& truth) {
  return -10 * (as_tensor(image) - as_tensor(truth)).square().mean().log10().item<double>();
}

/// Figure 5 of the paper, written straight down in LibTorch's own operations.
at::Tensor plain_unet(const Parameters& weights, at::Tensor x) {
  const auto conv = [&](const std::string& name, const at::Tensor& in) {
    return at::conv2d(in, weights.at(name + ".weight"), weights.at(name + ".bias"),
                      at::IntArrayRef{1, 1}, "same");
  };
  const auto block = [&](const std::string& name, const at::Tensor& in) {
    const auto unit = [&](const char* part, const at::Tensor& t) {
      return at::leaky_relu(conv(name + part, t), 0.2);
    };
    return unit(".second", unit(".first", in)) + unit(".shortcut", in);
  };
  const auto up = [](const at::Tensor& t) {
    return at::upsample_bilinear2d(t, at::IntArrayRef{2 * t.size(2), 2 * t.size(3)}, false);
  };
  Tensors skips;
  for (int i = 0; i < 4; ++i)
    skips.push_back(x = at::avg_pool2d(block(std::format("encoder{}", i), x), 2));
  x = up(at::avg_pool2d(block("middle", x), 2));
  for (int i = 3; i >= 0; --i)
    x = block(std::format("decoder{}", i), up(at::cat({x, skips[i]}, 1)));
  return conv("output", x).tanh();
}

TEST(PaperGenerator, IsThePapersUNet) {
  const Model model = Model::untrained(kPaper, 0);
  EXPECT_EQ(model.parameter_count(), 3'477'555);
  const at::Tensor x = test::noise_tensor({1, 3, 64, 96}, 1).tanh();
  const at::Tensor expected = plain_unet(to_parameters(model.weights, at::kCPU), x);
  EXPECT_LT(
      test::relative_error(2 * Generator(model, kCpu).network()((x + 1) / 2, {}) - 1, expected),
      1e-4);
}

TEST(Tiling, EqualsTheWholeFrameAndSkipsWhatIsNotWanted) {
  const Image image = test::photo({416, 352});
  const Mask mask = RankMap(0).uniform(image.size(), 3);
  const Image linear = interpolate_linear(image, mask);
  Mask wanted(image.size(), true);
  for (int y = 0; y < 128; ++y) std::fill_n(wanted.row(y), wanted.width(), 0);
  for (const Model& model :
       {shipped(), Model::untrained({.kind = GeneratorKind::kPaper, .mask_input = true}, 0)}) {
    const Generator generator(model, kCpu);
    const Image whole =
        to_image(generator.network()(as_tensor(linear), as_tensor(mask).to(at::kFloat)));
    std::atomic<std::int64_t> pixels = 0;
    const auto receive = [&](const Box& box, const Image& tile) {
      pixels += box.size().area();
      EXPECT_LT(test::max_difference(tile, whole.crop(box)), 1e-4);
    };
    run_in_tiles(generator.network(), {linear, mask, wanted, receive, /*side=*/32});
    EXPECT_EQ(pixels, wanted.count());
  }
}

TEST(Reconstruct, KeepsTheFoveaAndReadsOnlyTheMask) {
  const Generator compact(shipped(), kCpu);
  const Generator paper(Model::untrained(kPaper, 0), kCpu);
  const Sampler sampler({.viewing = {.gaze = Point{60, 40}}});
  for (const Image& image : {test::photo({203, 131}), test::noise_image({77, 250}, 0, 1, 16)}) {
    const Mask mask = sampler.mask(image.size());
    const Mask fovea = Sampler({.near_rate = 0.01,
                                .far_rate = 0.01,
                                .regions = {.blend_deg = 0},
                                .viewing = sampler.options().viewing})
                           .mask(image.size())
                           .solid(3);
    ASSERT_GT(fovea.count(), 2000);
    Image scrambled = test::noise_image(image.size(), 1, image.channels());
    copy_pixels(image, mask, scrambled);
    for (const bool pair : {false, true}) {
      const auto rebuild = [&](const Image& input) {
        return pair ? reconstruct(compact, paper, input, mask, sampler)
                    : reconstruct(compact, input, mask, sampler);
      };
      const Image result = rebuild(image);
      EXPECT_EQ(result.bit_depth(), image.bit_depth());
      EXPECT_EQ(test::max_difference(result, image, fovea), 0);
      EXPECT_EQ(test::max_difference(result, rebuild(scrambled)), 0);
      EXPECT_GT(test::max_difference(result, interpolate_linear(image, mask)), 0.02);
    }
  }
}

/// A generator whose output is `value` whatever its input.
Generator flat_generator(float value) {
  Model model = Model::untrained(kPaper, 0);
  std::ranges::fill(model.weights["output.weight"].values, 0);
  std::ranges::fill(model.weights["output.bias"].values, std::atanh(2 * value - 1));
  return Generator(model, kCpu);
}

TEST(Reconstruct, BlendsTheRegionsLinearly) {
  const Image black = Image::filled({200, 9}, 1, 0);
  const Sampler sampler({.regions = {.blend_deg = 2}, .viewing = {.ppd = 10, .gaze = Point{0, 4}}});
  const Image result = reconstruct(flat_generator(0.4f), flat_generator(0.8f), black,
                                   sampler.mask(black.size()), sampler);
  for (const auto& [x, expected] :
       {std::pair{80, 0.0}, {95, 0.3}, {100, 0.4}, {140, 0.4}, {145, 0.5}, {160, 0.8}, {199, 0.8}})
    EXPECT_NEAR(*result.pixel(x, 4), expected, 1e-5) << x;
}

TEST(ShippedModel, BeatsInterpolationWithoutDots) {
  const Image image = read_image(test::source_path("data/photos/beacon-street-small.jpg"));
  const Generator generator(shipped());
  for (const double rate : {12.0, 0.7}) {
    const Sampler sampler({.rate = rate});
    const Mask mask = sampler.mask(image.size());
    const Image linear = interpolate_linear(image, mask);
    const Image rebuilt = reconstruct(generator, image, mask, sampler);
    EXPECT_GT(psnr_db(rebuilt, image), psnr_db(linear, image) + 0.5) << rate;
    if (rate > 1) continue;
    const auto dots = [&](const Image& result) {
      return dot_loss(as_tensor(result), as_tensor(mask).to(at::kFloat)).item<double>();
    };
    EXPECT_LT(dots(rebuilt), dots(linear) / 4);
  }
}

TEST(ShippedModel, IsNoWorseThanInterpolationAtAnyDensity) {
  const Image image = test::photo({192, 192});
  const Generator generator(shipped());
  for (const double rate : {0.1, 3.0, 25.0, 40.0, 60.0, 90.0}) {
    const Sampler sampler({.rate = rate});
    const Mask mask = sampler.mask(image.size());
    EXPECT_GT(psnr_db(reconstruct(generator, image, mask, sampler), image),
              psnr_db(interpolate_linear(image, mask), image) - 0.05)
        << rate;
  }
}

TEST(ShippedModel, LosesNothingVisibleInBfloat16AndKeepsFlatAreasFlat) {
  const Sampler sampler({.rate = 5});
  const Generator exact(shipped(), kCpu);
  const Image image = test::photo({96, 64});
  const Mask mask = sampler.mask(image.size());
  const Image rough =
      reconstruct(Generator(shipped(), {"cpu", Precision::kBfloat16}), image, mask, sampler);
  EXPECT_GT(psnr_db(rough, reconstruct(exact, image, mask, sampler)), 55);
  for (const float level : {0.0f, 0.4f, 1.0f}) {
    const Image flat = Image::filled(image.size(), 3, level);
    EXPECT_EQ(test::max_difference(reconstruct(exact, flat, mask, sampler), flat), 0) << level;
  }
}

TEST(DefaultModel, RestoresTheFineBandsWithNoCheckerOrCastAndKeepsFlatAreasFlat) {
  const Image image = read_image(test::source_path("data/photos/beacon-street-small.jpg"));
  const Generator generator(Model::load(find_model(kDefaultModel)));
  for (const double rate : {12.0, 0.7}) {
    SCOPED_TRACE(rate);
    const Sampler sampler({.rate = rate});
    const Mask mask = sampler.mask(image.size());
    const Image rebuilt = reconstruct(generator, image, mask, sampler).quantized();
    const auto [finest_band, second_band, checker] = Detail::of(rebuilt) / Detail::of(image);
    for (const double band : {finest_band, second_band})
      EXPECT_THAT(band, testing::AllOf(testing::Gt(0.7), testing::Lt(1.25)));
    EXPECT_LT(checker * checker, 1.5);
    EXPECT_LT(test::max_difference(resize(rebuilt, {1, 1}), resize(image, {1, 1})), 0.015);
    const Image flat = Image::filled(image.size(), 3, 0.4f);
    EXPECT_EQ(test::max_difference(reconstruct(generator, flat, mask, sampler), flat), 0);
  }
}

TEST(ModelFile, DescribesItselfAndRefusesWhatItIsNot) {
  const test::Scratch scratch;
  const auto path = scratch / "model.safetensors";
  const Model model = Model::untrained({.widths = {3, 5, 7}}, 1);
  model.save(path);
  EXPECT_EQ(Model::load(path).architecture.widths, model.architecture.widths);
  EXPECT_EQ(Model::load(path).weights.at("stem.weight").values,
            model.weights.at("stem.weight").values);

  const Safetensors good = Safetensors::decode(read_file(path));
  const auto loading = [&](const std::function<void(Safetensors&)>& change) {
    Safetensors file = good;
    change(file);
    write_atomically(path, file.encode());
    return [&] { Model::load(path); };
  };
  EXPECT_THAT(loading([](auto& file) { file.metadata["version"] = "2"; }),
              test::throws("update Perifovea"));
  EXPECT_THAT(loading([](auto& file) { file.metadata.clear(); }),
              test::throws("not \"peri-model\""));
  EXPECT_THAT(loading([](auto& file) { file.arrays.erase("stem.bias"); }),
              test::throws("stem.bias"));
  EXPECT_THAT(loading([](auto& file) { file.arrays["stem.bias"].values[0] = NAN; }),
              test::throws("NaN"));
}

}  // namespace
}  // namespace peri
