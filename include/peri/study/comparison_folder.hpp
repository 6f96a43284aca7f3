#pragma once
#include "peri/core/json.hpp"
#include "peri/study/comparison.hpp"

namespace peri {

/// What `peri compare` writes: tables, a plot of each measure, and index.html, which needs no
/// network and shows them with linked close-ups.
class ComparisonFolder {
 public:
  ComparisonFolder(std::filesystem::path folder, const MethodComparison& comparison);

  /// Holds the page's images, and nothing of the user's.
  static std::filesystem::path pictures(const std::filesystem::path& folder);
  /// Every other file that `write` may replace.
  std::vector<std::filesystem::path> files() const;

  /// Saves a photograph's images and their two finest Laplacian bands for the page. Of a large one
  /// it keeps a strip that runs from the gaze to the right.
  MethodComparison::Viewer viewer(const ClassedPhoto& photo);

  /// `level` is for MethodComparison::lowest_rates.
  void write(double level, const Json& provenance) const;

 private:
  std::filesystem::path folder_;
  const MethodComparison& comparison_;
  Json shown_ = Json::array();  ///< The photographs whose pictures are all saved.
};

/// Up to `count` photographs' indices, from each class in turn.
std::vector<std::size_t> photos_to_show(const std::vector<ClassedPhoto>& photos, int count);

}  // namespace peri
