#pragma once
#include <string>
#include <vector>

#include "peri/image/image.hpp"

namespace peri {

struct Panel {
  std::string label;  ///< One line. Characters outside ASCII are drawn as question marks.
  Image image;
};

struct SheetOptions {
  int panel_width = 480;         ///< Of each column, in pixels.
  std::vector<Point> close_ups;  ///< Centres, in pixels of the first image. Each makes a row.
  int zoom = 2;                  ///< Sheet pixels per image pixel in a close-up.
  void validate() const;
};

/// One labelled column per panel: the whole image with its close-ups outlined, and those below it.
[[nodiscard]] Image make_sheet(const std::vector<Panel>& panels, const SheetOptions& options = {});

/// One sheet above another.
[[nodiscard]] Image stack_sheets(const Image& top, const Image& bottom);

}  // namespace peri
