#include "peri/core/version.hpp"

#include <opencv2/core/utility.hpp>

namespace peri {

std::string version() { return PERI_VERSION; }
std::string opencv_version() { return cv::getVersionString(); }

}  // namespace peri
