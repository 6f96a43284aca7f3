#include "texture/guides.hpp"

#include "support/support.hpp"

namespace peri {
namespace {

TEST(Guidance, ReadsOnlyTheGuides) {
  const Image exemplar = test::photo({40, 30});
  const Mask guides = random_guides(exemplar.size(), 5, Rng(0));
  Image other = test::noise_image(exemplar.size(), 0);
  copy_pixels(exemplar, guides, other);
  const Guidance a(exemplar, guides), b(other, guides);
  for (const auto part : {&Guidance::spread, &Guidance::contrast, &Guidance::chroma})
    EXPECT_EQ(test::max_difference(a.*part, b.*part), 0);
}

}  // namespace
}  // namespace peri
