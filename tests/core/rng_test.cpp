#include "peri/core/rng.hpp"

#include "support/support.hpp"

namespace peri {
namespace {

TEST(Rng, GivesThePublishedSplitMix64Sequence) {
  Rng rng(1234567);
  EXPECT_EQ(rng.next(), 6457827717110365317U);
  EXPECT_EQ(rng.next(), 3203168211198807973U);
}

TEST(Rng, ForksAreRepeatableAndDistinct) {
  EXPECT_EQ(Rng(1).fork(2).next(), Rng(1).fork(2).next());
  EXPECT_NE(Rng(1).fork(2).next(), Rng(2).fork(1).next());
}

TEST(Rng, NormalHasUnitVariance) {
  Rng rng(0);
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < 40'000; ++i) {
    const double value = rng.normal();
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / 40'000, 0, 0.02);
  EXPECT_NEAR(squares / 40'000, 1, 0.03);
}

}  // namespace
}  // namespace peri
