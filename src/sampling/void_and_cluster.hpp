#pragma once
#include <cstdint>
#include <vector>

namespace peri {

/// The rank of each pixel of a RankMap's tile, row by row.
std::vector<std::uint16_t> void_and_cluster(std::uint64_t seed);

}  // namespace peri
