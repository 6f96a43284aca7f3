#pragma once
#include <cmath>
#include <string>
#include <vector>

#include "peri/core/table.hpp"
#include "peri/features/vgg.hpp"
#include "peri/image/image.hpp"

// What the publications let us recompute. docs/paper.md says where each figure comes from.

namespace peri {

/// A published figure beside ours.
struct PaperCheck {
  std::string source;  ///< Such as "Table 2".
  std::string quantity;
  double published = 0;
  double computed = 0;
  double tolerance = 0;  ///< Half of the last printed digit, where rounding is all that differs.

  bool holds() const { return std::abs(computed - published) <= tolerance * (1 + 1e-9); }
};

/// The stimuli's sizes, Tables 2 to 4, the generator's size, and Freeman's window counts.
std::vector<PaperCheck> check_published_numbers();

/// Synthesizes crops of the photographs, in turn, at each of the paper's three thresholds. Its
/// LPIPS curves should then predict the 75% that defines a threshold.
std::vector<PaperCheck> check_guiding_thresholds(const Vgg& vgg16, const std::vector<Image>& photos,
                                                 int patches, const Progress& progress = {});

Table checks_table(const std::vector<PaperCheck>& checks);

}  // namespace peri
