#pragma once
#include <array>

#include "peri/image/image.hpp"

namespace peri {

/// The shares of red, green and blue in BT.601 luma.
inline constexpr std::array<float, 3> kLumaWeights = {0.299f, 0.587f, 0.114f};

/// BT.601 luma, as a grey image. A grey image comes back as it is.
[[nodiscard]] Image luma(const Image& image);

/// Whether no pixel has colour, even if there are three channels.
bool is_gray(const Image& image);

/// The luma of `gray` with the BT.601 chroma of `color`. Where that leaves the range, the chroma
/// is weakened, so that luma and hue hold.
[[nodiscard]] Image recolor(const Image& gray, const Image& color);

}  // namespace peri
