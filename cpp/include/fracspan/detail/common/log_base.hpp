#pragma once

#include <cmath>
#include <optional>

#include "fracspan/detail/common/validation.hpp"

namespace fracspan::detail {

/// Returns the divisor that converts an entropy from nats to the logarithm base `base`.
inline double get_nats_per_unit(const std::optional<double>& base) {
  if (!base) return 1;
  return std::log(require(std::isfinite(*base) && *base > 1, "base", "finite and above 1", *base));
}

}  // namespace fracspan::detail
