#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "fracspan/detail/common/series.hpp"
#include "fracspan/detail/common/validation.hpp"
#include "fracspan/detail/counting/thresholds.hpp"

namespace fracspan::detail {

/// The number of words of m classes, which must fit 32-bit codes.
inline std::uint64_t require_pattern_count(std::int64_t classes, std::int64_t m) {
  constexpr std::int64_t max_pattern_count = std::int64_t{1} << 32;
  require_count("classes", classes, 2, max_pattern_count);
  require_count("m", m, 1);
  std::int64_t pattern_count = 1;
  for (std::int64_t j = 0; j < m; ++j, pattern_count *= classes) {
    if (pattern_count > max_pattern_count / classes) {
      throw_invalid_argument("classes^m", "at most 2^32",
                             std::to_string(classes) + "^" + std::to_string(m));
    }
  }
  return static_cast<std::uint64_t>(pattern_count);
}

inline double compute_normal_cdf(double z) { return 0.5 * std::erfc(-z / std::sqrt(2.0)); }

inline double compute_normal_quantile(double p) {
  double z = 0;  // From the inflection point, Newton's steps approach the root from one side.
  for (int step = 0; step < 40; ++step) {
    const double change = (compute_normal_cdf(z) - p) * std::sqrt(2 * pi) * std::exp(z * z / 2);
    z -= change;
    if (std::abs(change) < 1e-10) break;
  }
  return z;
}

/// Assigns samples to classes that are equiprobable under a normal distribution.
class NormalDiscretizer {
 public:
  explicit NormalDiscretizer(std::int64_t classes) : classes_(static_cast<double>(classes)) {
    for (std::int64_t i = 1; classes <= max_compared_count && i < classes; ++i) {
      thresholds_.push_back(compute_normal_quantile(static_cast<double>(i) / classes_) -
                            threshold_margin);
    }
  }

  double count() const { return classes_; }
  /// In standard deviations from the mean. Empty above 128 classes.
  const std::vector<double>& thresholds() const { return thresholds_; }

  /// Adds weight * class to `codes`. A standard deviation of 0 puts every sample at z = 0.
  void add(const double* x, Size n, const MeanAndDeviation& statistics, double weight,
           double* codes) const {
    if (statistics.sd == 0) return add_middle_class(classes_, n, weight, codes);
    if (thresholds_.empty()) return add_by_cdf(x, n, statistics, weight, codes);
    const auto limit_at = [&](Size i) {
      return thresholds_[i] * statistics.sd + statistics.correction;
    };
    add_threshold_counts(thresholds_.size(), limit_at, x, n, statistics, weight, codes);
  }

 private:
  /// Assigns a value on a threshold to the upper class despite rounding, which integer data
  /// require.
  static constexpr double threshold_margin = 1e-9;
  static constexpr std::int64_t max_compared_count = 128;

  void add_by_cdf(const double* x, Size n, const MeanAndDeviation& statistics, double weight,
                  double* codes) const {
    for_each_chunk(n, [&](Size t, Size end) {
      for (; t < end; ++t) {
        const double probability =
            compute_normal_cdf(statistics.deviation(x[t]) / statistics.sd + threshold_margin);
        codes[t] += weight * minimum(std::floor(probability * classes_), classes_ - 1);
      }
    });
  }

  double classes_;
  std::vector<double> thresholds_;
};

}  // namespace fracspan::detail
