#pragma once

#include <cstdint>

namespace fracspan {

/// How class thresholds are chosen: as quantiles of a normal distribution with the series' mean and
/// standard deviation, or as empirical quantiles, which are robust to outliers.
enum class Partition : std::uint8_t { normal, quantile };

}  // namespace fracspan
