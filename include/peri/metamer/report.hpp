#pragma once
#include "peri/core/json.hpp"
#include "peri/metamer/steady.hpp"

namespace peri {

/// The error in all and by family, whether it converged, why it stopped, and after how many steps.
[[nodiscard]] Json summarize(const MongrelResult& result);
const char* name_of(Continuity continuity);

/// The loss against the steps, on a logarithmic axis.
[[nodiscard]] Image loss_chart(const MongrelResult& result);

/// The snapshots, the mongrel and the original side by side, at full size up to 1024 pixels wide.
[[nodiscard]] Image snapshot_sheet(const Image& original, const MongrelResult& result);

/// The pooled statistics of the original and then of the mongrel, as its colour mode matches them.
/// The first column says which image a row is of.
[[nodiscard]] Table statistics_table(const Image& original, const Image& mongrel,
                                     const MongrelOptions& options, const Device& device = {});

}  // namespace peri
