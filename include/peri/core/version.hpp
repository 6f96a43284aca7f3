#pragma once
#include <string>

namespace peri {

std::string version();         ///< Perifovea's own.
std::string opencv_version();  ///< Of the OpenCV that it runs on.

}  // namespace peri
