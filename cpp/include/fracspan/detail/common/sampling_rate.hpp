#pragma once

#include <cmath>

#include "fracspan/detail/common/validation.hpp"

namespace fracspan::detail {

inline double require_rate(double rate) {
  return require(std::isfinite(rate) && rate > 0, "rate", "finite and above 0", rate);
}

}  // namespace fracspan::detail
