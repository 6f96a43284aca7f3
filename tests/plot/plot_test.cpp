#include <cmath>

#include "peri/plot/chart.hpp"
#include "peri/plot/sheet.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

TEST(Sheet, ShowsEachCloseUpPixelForPixel) {
  const Image second = test::noise_image({300, 150}, 1);
  const Image sheet = make_sheet({{"a", Image::filled(second.size(), 1, 0)}, {"b", second}},
                                 {.panel_width = 90, .close_ups = {{299, 0}}, .zoom = 1});
  ASSERT_EQ(sheet.size(), (Size{210, 159}));
  EXPECT_LT(test::max_difference(sheet.crop({110, 89, 200, 149}), second.crop({210, 0, 300, 60})),
            1e-6);
}

TEST(Sheet, StacksOnWhite) {
  const Image bottom = test::noise_image({7, 3}, 0);
  const Image both = stack_sheets(Image::filled({5, 2}, 1, 0), bottom);
  EXPECT_LT(test::max_difference(both.crop({0, 2, 7, 5}), bottom), 1e-6);
  EXPECT_FLOAT_EQ(*both.pixel(6, 0), 1);
}

TEST(Chart, DrawsALineAndSkipsWhatItCannotShow) {
  const ChartOptions options{"step", "loss", /*log_y=*/true};
  const Image falling = line_chart({{"run", {{0, 10}, {9, 0.1}}}}, options);
  EXPECT_EQ(test::max_difference(
                falling, line_chart({{"run", {{0, 10}, {4, 0}, {5, NAN}, {9, 0.1}}}}, options)),
            0);
  EXPECT_GT(test::max_difference(falling, line_chart({{"run", {{0, 0.1}, {9, 10}}}}, options)),
            0.5);
}

TEST(Chart, SvgKeepsLabelsAsTextAndBarsInProportion) {
  const Series bars{"<b>caf\u00e9 & \xff", {{0, 1}, {1, 0.5}}, Stroke::kBars};
  const std::string svg = to_svg({{{{bars}, {.size = {322, 306}, .categories = {"a", "b"}}}}});
  EXPECT_THAT(svg, testing::HasSubstr(">&#60;b&#62;caf\u00e9 &#38; \ufffd</text>"));
  // The axes are 200 pixels square, with their origin at 92, 242.
  EXPECT_THAT(svg, testing::HasSubstr("M102.0 242.0H175.6V42.0"));
  EXPECT_THAT(svg, testing::HasSubstr("M202.0 242.0H275.6V142.0"));
}

TEST(Chart, ANarrowLogarithmicAxisEndsAtTheNearestOneTwoOrFive) {
  const std::string svg = to_svg({{{{{"", {{0.6, 100}, {4, 200}}}}, {.log_x = true}}}});
  for (const std::string tick : {"0.2", "0.5", "1", "2", "5", "10"})
    EXPECT_EQ(svg.find(">" + tick + "<") != std::string::npos, tick != "0.2" && tick != "10");
}

}  // namespace
}  // namespace peri
