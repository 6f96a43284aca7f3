#pragma once
#include "peri/image/image.hpp"
#include "peri/pooling/windows.hpp"

namespace peri {

/// The image in colour, with a line wherever one window, or the fovea, gives way to another. That
/// is each window's half height; its flanks reach beyond the line.
[[nodiscard]] Image outline_windows(const Image& image, const WindowOptions& options);

}  // namespace peri
