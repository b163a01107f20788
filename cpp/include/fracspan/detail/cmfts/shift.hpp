#pragma once

#include "fracspan/detail/common/base.hpp"

namespace fracspan::detail {

/// The largest change in a statistic of a moving window, and its time.
struct Shift {
  double size = nan, time = nan;

  /// The first change within `tie_tolerance` of the largest, skipping NaN. Change i is at
  /// first_time + i.
  static Shift find_largest(const double* changes, Size count, double first_time,
                            double tie_tolerance) {
    double max_change = -infinity;
    for (Size i = 0; i < count; ++i) max_change = changes[i] > max_change ? changes[i] : max_change;
    for (Size i = 0; i < count; ++i) {
      if (changes[i] >= max_change - tie_tolerance)
        return {max_change, first_time + static_cast<double>(i)};
    }
    return {};
  }
};

}  // namespace fracspan::detail
