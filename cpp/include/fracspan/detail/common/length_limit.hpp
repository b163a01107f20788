#pragma once

#include <string>

#include "fracspan/detail/common/validation.hpp"

namespace fracspan::detail {

/// The length limit of measures that compare all pairs. Such a series takes about a minute.
inline constexpr Size max_quadratic_length = 500'000;

/// Throws if `length` exceeds the limit of a measure whose time is quadratic in it.
inline void require_quadratic_length(const char* measure, Size length,
                                     Size max_length = max_quadratic_length) {
  if (length <= max_length) return;
  throw_invalid_argument(std::string("the series is too long: ") + measure +
                         " takes quadratic time and accepts at most " + std::to_string(max_length) +
                         " samples, not " + std::to_string(length) +
                         ". Split the series into windows or resample it");
}

}  // namespace fracspan::detail
