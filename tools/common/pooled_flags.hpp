#pragma once
#include "common/tool.hpp"
#include "peri/features/pooled.hpp"

namespace peri::cli {

/// The flags of the windows and their statistics, which `mongrel` and `motion` share.
void bind_pooled_flags(Tool& tool, PooledOptions& options);
void forbid_idle_pooled_flags(Tool& tool, const PooledOptions& options);

/// Pooled statistics have no other precision.
Device in_float32(Device device);

}  // namespace peri::cli
