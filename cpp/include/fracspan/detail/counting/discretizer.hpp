#pragma once

#include <algorithm>
#include <array>

#include "fracspan/cause.hpp"
#include "fracspan/detail/counting/normal_discretizer.hpp"
#include "fracspan/detail/counting/quantile_discretizer.hpp"
#include "fracspan/partition.hpp"

namespace fracspan::detail {

/// Assigns samples to the classes of either partition.
class Discretizer {
 public:
  Discretizer(std::int64_t classes, Partition partition)
      : by_quantiles_(partition == Partition::quantile), normal_(classes), quantile_(classes) {}

  double count() const { return normal_.count(); }

  /// Computes the class thresholds from this series.
  void fit(const double* x, Size n, const MeanAndDeviation& statistics) {
    if (by_quantiles_) quantile_.fit(x, n, statistics);
  }

  /// Adds weight * class to `codes`. `statistics` is that of the fitted series; for samples that
  /// are already scaled, set its scale to 1.
  void add(const double* x, Size n, const MeanAndDeviation& statistics, double weight,
           double* codes) const {
    if (by_quantiles_) return quantile_.add(x, n, statistics, weight, codes);
    normal_.add(x, n, statistics, weight, codes);
  }

  /// Returns Cause::merged_values if the fitted series is discrete and two of its values share a
  /// quantile class. A series is discrete if it has few distinct values, which repeat.
  Cause check_merged_values(const double* x, Size n, const MeanAndDeviation& statistics) const {
    if (!by_quantiles_ || statistics.sd == 0) return Cause::none;
    std::array<double, max_discrete_value_count> values{};
    const Size max_count = minimum(values.size(), n / min_mean_repetitions);
    Size count = 0;
    for (Size t = 0; t < n; ++t) {
      Size match_count = 0;
      for (Size i = 0; i < count; ++i) match_count += values[i] == x[t] ? 1 : 0;
      if (match_count != 0) continue;
      if (count == max_count) return Cause::none;
      values[count++] = x[t];
    }
    std::array<double, max_discrete_value_count> classes{};
    quantile_.add(values.data(), count, statistics, 1.0, classes.data());
    const double* begin = classes.data();
    for (const double* next = begin; next != begin + count; ++next) {
      if (std::find(begin, next, *next) != next) return Cause::merged_values;
    }
    return Cause::none;
  }

 private:
  static constexpr Size max_discrete_value_count = 16, min_mean_repetitions = 4;

  bool by_quantiles_;
  NormalDiscretizer normal_;
  QuantileDiscretizer quantile_;
};

}  // namespace fracspan::detail
