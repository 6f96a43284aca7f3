// Compression is most of the time that a tool spends on a large image, and libpng and OpenCV do it
// on one thread with zlib. Here ISA-L deflates bands of rows in parallel.
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <cstdlib>
#include <memory>
#include <vector>

#include "image/codecs.hpp"
#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"

namespace peri {
namespace {

using Bytes = Buffer<std::uint8_t>;
constexpr int kBandBytes = 1 << 18;
constexpr std::string_view kZlibHeader = "\x78\x01";

std::string big_endian(std::uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

std::string chunk(std::string_view type, std::string_view data) {
  std::string text = big_endian(data.size()).append(type).append(data);
  const auto* checked = reinterpret_cast<const std::uint8_t*>(text.data()) + 4;
  return text += big_endian(crc32_gzip_refl(0, checked, text.size() - 4));
}

/// A piece of a zlib stream that ends on a byte boundary, so that pieces can be joined.
struct Piece {
  std::string deflated;
  std::uint64_t length = 0;
  std::uint32_t adler = 1;
};

Piece deflate(Bytes& bytes, bool last) {
  Bytes scratch(ISAL_DEF_LVL1_DEFAULT);
  Bytes output(bytes.size() + bytes.size() / 8 + 1024);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 1;
  stream->level_buf = scratch.data();
  stream->level_buf_size = scratch.size();
  stream->next_in = bytes.data();
  stream->avail_in = bytes.size();
  stream->next_out = output.data();
  stream->avail_out = output.size();
  stream->end_of_stream = last ? 1 : 0;
  stream->flush = last ? NO_FLUSH : FULL_FLUSH;
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw Error("cannot compress the image");
  return {
      {output.data(), stream->next_out}, bytes.size(), isal_adler32(1, bytes.data(), bytes.size())};
}

/// The Adler-32 checksum of the pieces' bytes in a row.
std::uint32_t joined_adler(const std::vector<Piece>& pieces) {
  constexpr std::uint64_t kPrime = 65521;
  std::uint64_t sum = 1;
  std::uint64_t sum_of_sums = 0;
  for (const Piece& piece : pieces) {
    sum_of_sums = (sum_of_sums + (piece.adler >> 16) + piece.length * (sum + kPrime - 1)) % kPrime;
    sum = (sum + (piece.adler & 0xffff) + kPrime - 1) % kPrime;
  }
  return sum_of_sums << 16 | sum;
}

void quantize_row(const Image& image, int y, std::uint8_t* __restrict bytes) {
  const float* values = image.row(y);
  const int count = image.width() * image.channels();
  if (image.bit_depth() == 8) {
    for (int i = 0; i < count; ++i) bytes[i] = quantize(values[i], 255);
    return;
  }
  for (int i = 0; i < count; ++i) {
    const int value = quantize(values[i], 65535);
    bytes[2 * i] = value >> 8;
    bytes[2 * i + 1] = value & 0xff;
  }
}

/// Both rows have one pixel of zeros before them.
void paeth_filter(const std::uint8_t* row, const std::uint8_t* above, int count, int pixel_bytes,
                  std::uint8_t* __restrict filtered) {
  const auto distance = [](std::int16_t value) { return std::max<std::int16_t>(value, -value); };
  for (int i = 0; i < count; ++i) {
    const std::int16_t left = row[i - pixel_bytes];
    const std::int16_t up = above[i];
    const std::int16_t corner = above[i - pixel_bytes];
    const std::int16_t to_left = distance(up - corner);
    const std::int16_t to_up = distance(left - corner);
    const std::int16_t to_corner = distance(left + up - 2 * corner);
    const std::int16_t other = to_up <= to_corner ? up : corner;
    filtered[i] = row[i] - (to_left <= std::min(to_up, to_corner) ? left : other);
  }
}

std::vector<Piece> deflate_rows(const Image& image) {
  constexpr std::uint8_t kPaeth = 4;
  const int pixel_bytes = image.channels() * image.bit_depth() / 8;
  const int row_bytes = image.width() * pixel_bytes;
  const int band = divide_up(kBandBytes, row_bytes);
  std::vector<Piece> pieces(divide_up(image.height(), band));
  parallel_bands(image.height(), band, [&](int first, int last) {
    Bytes filtered((last - first) * (1 + row_bytes));
    Bytes row(pixel_bytes + row_bytes, 0);
    Bytes above = row;
    if (first > 0) quantize_row(image, first - 1, &above[pixel_bytes]);
    for (int y = first; y < last; ++y, std::swap(row, above)) {
      std::uint8_t* line = &filtered[(y - first) * (1 + row_bytes)];
      line[0] = kPaeth;
      quantize_row(image, y, &row[pixel_bytes]);
      paeth_filter(&row[pixel_bytes], &above[pixel_bytes], row_bytes, pixel_bytes, line + 1);
    }
    pieces[first / band] = deflate(filtered, last == image.height());
  });
  return pieces;
}

}  // namespace

std::string encode_png(const Image& image, std::string_view comment) {
  using namespace std::string_literals;
  const char color_type = image.channels() == 3 ? 2 : 0;
  std::string png = "\x89PNG\r\n\x1a\n";
  png += chunk("IHDR", big_endian(image.width()) + big_endian(image.height()) +
                           std::string{static_cast<char>(image.bit_depth()), color_type, 0, 0, 0});
  if (const std::string_view icc = matching_profile(image); !icc.empty()) {
    Bytes profile(icc.size());
    std::ranges::copy(icc, profile.begin());
    const Piece piece = deflate(profile, /*last=*/true);
    png += chunk("iCCP", "ICC\0\0"s.append(kZlibHeader) + piece.deflated + big_endian(piece.adler));
  }
  if (image.color_tags.png_gamma != 0) png += chunk("gAMA", big_endian(image.color_tags.png_gamma));
  if (!comment.empty()) png += chunk("iTXt", "Comment\0\0\0\0\0"s.append(comment));

  std::vector<Piece> pieces = deflate_rows(image);
  pieces.front().deflated.insert(0, kZlibHeader);
  pieces.back().deflated += big_endian(joined_adler(pieces));
  std::size_t total = png.size();
  for (const Piece& piece : pieces) total += piece.deflated.size() + 24;
  png.reserve(total);
  for (const Piece& piece : pieces) png += chunk("IDAT", piece.deflated);
  png += chunk("IEND", "");
  return png;
}

}  // namespace peri
