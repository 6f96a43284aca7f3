#include "peri/image/io.hpp"

#include <png.h>
#include <tiffio.h>

#include <array>
#include <cmath>
#include <opencv2/imgcodecs.hpp>

#include "peri/core/files.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::FloatNear;

std::vector<float> values_of(const Image& image) {
  return {image.values().begin(), image.values().end()};
}

std::string encode_with_opencv(const std::string& extension, const cv::Mat& pixels,
                               const std::string& exif = "") {
  std::vector<uchar> bytes;
  std::vector<std::vector<uchar>> metadata;
  if (!exif.empty()) metadata.emplace_back(exif.begin(), exif.end());
  cv::imencodeWithMetadata(extension, pixels,
                           std::vector<int>(metadata.size(), cv::IMAGE_METADATA_EXIF), metadata,
                           bytes);
  return {bytes.begin(), bytes.end()};
}

TEST(ImageIo, LosslessFormatsKeepEveryValue) {
  for (const std::string extension : {".png", ".tif", ".pnm", ".webp"}) {
    for (const int channels : {1, 3}) {
      for (const int bits : {8, 16}) {
        if (extension == ".webp" && (bits == 16 || channels == 1)) continue;
        const Image image = test::noise_image({333, 401}, bits, channels, bits);
        const Image back = decode_image(encode_image(image, extension));
        EXPECT_EQ(test::max_difference(image, back), 0) << extension << channels << bits;
        EXPECT_EQ(back.bit_depth(), bits);
      }
    }
  }
}

TEST(ImageIo, ChannelsAreRedGreenBlue) {
  const cv::Mat red(8, 8, CV_8UC3, cv::Scalar(0, 0, 255));
  for (const std::string extension : {".png", ".jpg", ".tif", ".ppm", ".webp"})
    EXPECT_THAT(values_of(decode_image(encode_with_opencv(extension, red)).crop({0, 0, 1, 1})),
                ElementsAre(FloatNear(1, 0.01), FloatNear(0, 0.01), FloatNear(0, 0.01)))
        << extension;
}

TEST(ImageIo, TurnsUprightAsOpenCvDoes) {
  cv::Mat stored(16, 24, CV_8U);
  cv::RNG(1).fill(stored, cv::RNG::UNIFORM, 0, 256);
  for (char orientation = 1; orientation <= 8; ++orientation) {
    const std::string exif =
        "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + "\0\0\0\0\0\0"s;
    for (const std::string extension : {".jpg", ".png"}) {
      const std::string file = encode_with_opencv(extension, stored, exif);
      const cv::Mat shown =
          cv::imdecode(std::vector<uchar>(file.begin(), file.end()), cv::IMREAD_GRAYSCALE);
      ASSERT_EQ(shown.cols, orientation >= 5 ? 16 : 24);
      EXPECT_EQ(
          test::max_difference(decode_image(file), decode_image(encode_with_opencv(".pgm", shown))),
          0)
          << extension << int{orientation};
    }
  }
}

TEST(ImageIo, LaysAlphaOverWhite) {
  const cv::Mat veil(1, 1, CV_8UC4, cv::Scalar(0, 0, 255, 51));
  for (const std::string extension : {".png", ".webp"})
    EXPECT_THAT(values_of(decode_image(encode_with_opencv(extension, veil))),
                ElementsAre(FloatNear(1, 1e-6), FloatNear(0.8, 1e-6), FloatNear(0.8, 1e-6)));
}

TEST(ImageIo, ReadsAPaletteWithTransparency) {
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = 2,
                .height = 1,
                .format = PNG_FORMAT_RGBA_COLORMAP,
                .colormap_entries = 2};
  const std::array<std::uint8_t, 8> palette = {0, 0, 255, 255, 0, 0, 0, 0};
  const std::array<std::uint8_t, 2> pixels = {0, 1};
  std::string file(1000, '\0');
  png_alloc_size_t size = file.size();
  ASSERT_TRUE(
      png_image_write_to_memory(&png, file.data(), &size, 0, pixels.data(), 0, palette.data()));
  EXPECT_THAT(values_of(decode_image(file.substr(0, size))), ElementsAre(0, 0, 1, 1, 1, 1));
  const test::Scratch scratch;
  write_atomically(scratch / "mask.png", file.substr(0, size));
  EXPECT_EQ(read_mask(scratch / "mask.png").count(), 0);  // Neither blue nor transparent is white.
}

TEST(ImageIo, ReadsAPlanarTiffWithEitherKindOfAlpha) {
  const test::Scratch scratch;
  for (const std::uint16_t kind : {EXTRASAMPLE_ASSOCALPHA, EXTRASAMPLE_UNASSALPHA}) {
    TIFF* tiff = TIFFOpen((scratch / "a.tif").c_str(), "w");
    for (const auto& [tag, value] : {std::pair{TIFFTAG_IMAGEWIDTH, 1},
                                     {TIFFTAG_IMAGELENGTH, 1},
                                     {TIFFTAG_BITSPERSAMPLE, 16},
                                     {TIFFTAG_SAMPLESPERPIXEL, 2},
                                     {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                                     {TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE}})
      TIFFSetField(tiff, tag, value);
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &kind);
    std::array<std::uint16_t, 2> grey_and_alpha = {13107, 39321};  // 0.2 and 0.6.
    for (const int plane : {0, 1}) TIFFWriteScanline(tiff, &grey_and_alpha[plane], 0, plane);
    TIFFClose(tiff);
    EXPECT_NEAR(read_image(scratch / "a.tif").row(0)[0],
                kind == EXTRASAMPLE_ASSOCALPHA ? 0.6 : 0.52, 1e-6);
  }
}

TEST(ImageIo, ScalesPnmByItsOwnWhite) {
  EXPECT_THAT(values_of(decode_image("P5 # ten bits\n2 1 1023\n\x03\xff\0\0"s)), ElementsAre(1, 0));
  EXPECT_THAT(values_of(decode_image("P5 2 1 15\n\x0f\x03"s)), ElementsAre(1, 0.2f));
  EXPECT_THAT(values_of(decode_image("P2 2 1 15\n15 3\n")), ElementsAre(1, 0.2f));
  EXPECT_THAT(values_of(decode_image("P1 2 1\n1 0\n")), ElementsAre(0, 1));
}

TEST(ImageIo, KeepsColorTagsAndComment) {
  Image image = test::noise_image({4, 4}, 0);
  image.color_tags.png_gamma = 35'000;
  const std::string png = encode_image(image, ".png", "made so");
  EXPECT_EQ(decode_image(png).color_tags.png_gamma, 35'000U);
  EXPECT_THAT(png, testing::HasSubstr("made so"));
  image.color_tags.icc_profile = std::string(16, 'x') + "RGB " + std::string(200, 'y');
  EXPECT_EQ(decode_image(encode_image(image, ".jpg")).color_tags.icc_profile,
            image.color_tags.icc_profile);
}

TEST(ImageIo, NeverReturnsPartOfAnImage) {
  for (const std::string extension : {".png", ".jpg", ".tif", ".ppm", ".webp"}) {
    const std::string file = encode_image(test::noise_image({64, 64}, 0), extension);
    for (const std::size_t percent : {1, 50, 95})
      EXPECT_THAT([&] { decode_image(file.substr(0, file.size() * percent / 100)); },
                  test::throws("damaged"))
          << extension << percent;
  }
  const std::string jpeg = encode_image(test::noise_image({64, 64}, 0), ".jpg");
  EXPECT_THAT([&] { decode_image(jpeg.substr(0, jpeg.size() / 2) + "\xff\xd9"); },
              test::throws("damaged"));
}

TEST(ImageIo, NamesWhatIsWrong) {
  EXPECT_THAT([] { decode_image(""); }, test::throws("empty"));
  EXPECT_THAT([] { decode_image("version https://git-lfs.github.com/spec/v1"); },
              test::throws("Git LFS"));
  EXPECT_THAT([] { decode_image("<!DOCTYPE html>"); }, test::throws("web page"));
  EXPECT_THAT([] { decode_image("P6 60000 60000 255\n"); },
              test::throws("limit of 134 megapixels"));
  EXPECT_THAT(
      [] { decode_image(encode_with_opencv(".tif", cv::Mat(2, 2, CV_32F, cv::Scalar(NAN)))); },
      test::throws("NaN"));
}

}  // namespace
}  // namespace peri
