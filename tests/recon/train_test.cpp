#include "peri/recon/train.hpp"

#include <ATen/ops/linalg_svdvals.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <opencv2/imgproc.hpp>

#include "image/mat.hpp"
#include "peri/core/files.hpp"
#include "peri/image/io.hpp"
#include "recon/losses.hpp"
#include "recon/optimizer.hpp"
#include "recon/photos.hpp"
#include "support/support.hpp"
#include "support/tensors.hpp"
#include "tensor/convert.hpp"

namespace peri {
namespace {

TEST(Losses, LaplacianEqualsOneBuiltWithOpenCv) {
  const Image error = test::noise_image({32, 48}, 0);
  for (const int peak : {0, 3}) {
    cv::Mat level = as_mat(error);
    double sum = 0;
    double total = 0;
    for (int i = 0; i < 5; ++i) {
      cv::Mat low;
      cv::Mat smooth = cv::Mat::zeros(level.size(), level.type());
      cv::pyrDown(level, low);
      if (i < 4) cv::pyrUp(low, smooth);
      const double weight = std::exp(-0.5 * std::pow(i - peak, 2));
      sum +=
          weight * cv::norm(level, smooth, cv::NORM_L2SQR) / static_cast<double>(3 * level.total());
      total += weight;
      level = low;
    }
    EXPECT_NEAR(laplacian_loss(as_tensor(error), peak).item<double>(), sum / total, 1e-7);
  }
}

TEST(Losses, L2IsOnThePapersRangeAndDotsCountOnlyWhenAlone) {
  const at::Tensor black = at::zeros({1, 3, 32, 32});
  const at::Tensor mask = at::zeros({1, 1, 32, 32});
  EXPECT_NEAR(
      generator_loss(black + 0.25, {black, mask, black}, {.l2_weight = 2000}).total.item<double>(),
      500, 1e-3);
  mask[0][0][16][16] = 1;
  const at::Tensor dot = black + mask;
  EXPECT_NEAR(dot_loss(dot, mask).item<double>(), 24.0 / 25 / (32 * 32), 1e-9);
  mask[0][0][16][19] = 1;
  EXPECT_EQ(dot_loss(dot, mask).item<double>(), 0);
}

TEST(Optimizer, AdamTakesPyTorchsSteps) {
  Optimizer adam({.kind = OptimizerKind::kAdam,
                  .learning_rate = 0.1,
                  .beta1 = 0.5,
                  .beta2 = 0.999,
                  .warmup_steps = 0},
                 {{"x", at::tensor({1.0f, -2.0f})}});
  const at::Tensor& x = adam.weights().at("x");
  for (int step = 0; step < 5; ++step) {
    x.pow(4).sum().backward();
    adam.update(step);
  }
  EXPECT_LT(test::relative_error(x, at::tensor({0.5894108f, -1.5424755f})),
            1e-6);  // From torch.optim.Adam.
}

TEST(Optimizer, MuonEvensOutSingularValues) {
  const at::Tensor uneven = test::noise_tensor({40, 12}, 0) * test::noise_tensor({12}, 1).exp();
  const at::Tensor values = at::linalg_svdvals(orthogonalized(uneven));
  EXPECT_GT(values.min().item<double>(), 0.6);
  EXPECT_LT(values.max().item<double>(), 1.25);
}

class Training : public testing::Test {
 protected:
  Training() {
    const Image photo = test::photo({768, 64});
    for (int i = 0; i < 12; ++i)
      write_image(options.data / std::format("class{}/{}.ppm", i % 3, i),
                  photo.crop({64 * i, 0, 64 * i + 64, 64}));
  }

  TrainResult train(const std::string& folder, int steps) {
    const auto keep = [&](const std::string& message) { messages += message + "\n"; };
    return Trainer(options, scratch / folder, {}, {.message = keep}).run({.steps = steps});
  }

  test::Scratch scratch;
  TrainOptions options{
      .architecture = {.widths = {2, 3}},
      .examples = {.batch = 5, .crop = 32, .max_zoom = 2, .irregular = 0.5, .augment = true},
      .loss = {.laplacian_weight = 1, .dot_weight = 1},
      .data = scratch / "photos"};
  std::string messages;
};

TEST_F(Training, TwoStepsAndTwoMoreEqualFour) {
  for (const OptimizerKind kind : {OptimizerKind::kAdam, OptimizerKind::kMuon}) {
    options.optimizer.kind = kind;
    const std::string name = kind == OptimizerKind::kAdam ? "adam" : "muon";
    const std::string half = read_file(train(name + "-paused", 2).last_model);
    const std::string resumed = read_file(train(name + "-paused", 4).last_model);
    EXPECT_EQ(resumed, read_file(train(name, 4).last_model));
    EXPECT_NE(resumed, half);
  }
}

TEST_F(Training, AVersion1CheckpointResumes) {
  std::filesystem::create_directory(scratch / "old");
  std::filesystem::copy(test::source_path("tests/recon/checkpoint-v1.bin"),
                        scratch / "old/checkpoint.bin");
  const Model resumed = Model::load(train("old", 4).last_model);
  EXPECT_THAT(messages, testing::HasSubstr("resuming at step 2"));
  EXPECT_THAT(
      resumed.weights.at("stem.weight").values,
      testing::Pointwise(testing::FloatNear(1e-4),
                         Model::load(train("new", 4).last_model).weights.at("stem.weight").values));
}

TEST_F(Training, StartsFromAModelOfItsArchitecture) {
  options.init = Model::untrained(options.architecture, 99);
  EXPECT_THAT(
      Model::load(train("run", 1).last_model).weights.at("stem.weight").values,
      testing::Pointwise(testing::FloatNear(1e-3), options.init->weights.at("stem.weight").values));
  options.architecture.widths = {2, 4};
  EXPECT_THAT([&] { train("other", 1); },
              test::throws<OptionError>("init must have the architecture"));
}

TEST_F(Training, TheCompactGeneratorLearnsToBeatInterpolation) {
  options.architecture.widths = {16, 16};
  options.examples = {.crop = 48, .min_rate = 3, .max_rate = 3};
  options.loss = {.balance = true};
  options.optimizer = {.learning_rate = 4e-3, .warmup_steps = 5, .decay_steps = 150};
  options.val_rates = {3};
  EXPECT_GT(train("run", 150).gain_db, 0.15);
}

TEST_F(Training, ThePaperGeneratorLearns) {
  options.architecture = {.kind = GeneratorKind::kPaper, .mask_input = true};
  options.examples.batch = 2;
  options.optimizer = {.kind = OptimizerKind::kAdam, .learning_rate = 2e-4, .warmup_steps = 0};
  const double before = train("run", 1).gain_db;
  EXPECT_GT(train("run", 12).gain_db, before + 1);
}

TEST_F(Training, ANonFiniteLossStopsTheRunBeforeItIsSaved) {
  options.optimizer = {.kind = OptimizerKind::kAdam, .learning_rate = 1e9};
  EXPECT_THAT([&] { train("run", 20); }, test::throws("not finite"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "run/checkpoint.bin"));
}

TEST_F(Training, NamesAndSkipsADamagedPhotographAndNoticesNewOnes) {
  train("run", 1);
  const std::string jpeg = encode_image(test::noise_image({64, 64}, 0), ".jpg");
  write_atomically(options.data / "cut.jpg", jpeg.substr(0, jpeg.size() / 2));
  EXPECT_THAT([&] { train("run", 2); }, test::throws("other photographs"));
  train("again", 4);
  EXPECT_THAT(messages, testing::HasSubstr("cut.jpg: damaged"));
}

TEST_F(Training, OnlyOneProcessHoldsARun) {
  const Trainer first(options, scratch / "run");
  EXPECT_THAT([&] { train("run", 1); }, test::throws("another process"));
}

TEST_F(Training, TakesASeededShareOfEachClassApartFromValidation) {
  options.examples.per_class = 2;
  PhotoSplit split = split_photos(options);
  EXPECT_THAT(split.training, testing::Not(testing::Contains(split.validation.at(0))));
  split.training.push_back(split.validation[0]);
  std::map<std::string, int> counts;
  for (const auto& file : split.training) ++counts[file.parent_path().filename()];
  EXPECT_EQ(counts, (std::map<std::string, int>{{"class0", 2}, {"class1", 2}, {"class2", 2}}));
  options.seed = 1;
  EXPECT_NE(split_photos(options).fingerprint, split.fingerprint);
}

}  // namespace
}  // namespace peri
