#pragma once

#include <array>
#include <cmath>

#include "fracspan/detail/common/series.hpp"

// Kernels, shared by all partitions, that add weight * class to the codes of a series.
namespace fracspan::detail {

inline void add_middle_class(double classes, Size n, double weight, double* codes) {
  const double middle = std::floor(classes / 2) * weight;
  fill(codes, n, [=](auto at) { return at(codes) + middle; });
}

template <Size GroupSize>
inline void add_threshold_group(const std::array<double, GroupSize> limits, const double* x, Size n,
                                const MeanAndDeviation statistics, double weight, double* codes) {
  const auto add_with_values = [=](auto value_at) {
    fill(codes, n, [=](auto at) {
      const auto value = value_at(at);
      auto code = at(codes);
      unroll<GroupSize>(
          [&](auto i) { code = code + select_if_greater_equal(value, limits[i], weight); });
      return code;
    });
  };
  if (statistics.scale == 1 && statistics.approximate_mean == 0) {
    add_with_values([x](auto at) { return at(x); });
  } else {
    add_with_values(
        [=](auto at) { return mul_add(at(x), statistics.scale, -statistics.approximate_mean); });
  }
}

/// The class is the number of thresholds i for which x * scale - approximate_mean >= limit_at(i).
template <class LimitAt>
inline void add_threshold_counts(Size threshold_count, LimitAt limit_at, const double* x, Size n,
                                 const MeanAndDeviation& statistics, double weight, double* codes) {
  const auto add_in_groups = [&](auto group_size) {
    for (Size first = 0; first < threshold_count; first += group_size) {
      std::array<double, decltype(group_size)::value> limits;
      for (Size i = 0; i < group_size; ++i) {
        limits[i] = first + i < threshold_count ? limit_at(first + i) : infinity;
      }
      add_threshold_group(limits, x, n, statistics, weight, codes);
    }
  };
  if (threshold_count <= 3) return add_in_groups(IndexConstant<3>{});
  add_in_groups(IndexConstant<5>{});
}

}  // namespace fracspan::detail
