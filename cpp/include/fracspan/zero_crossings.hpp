#pragma once

#include <cmath>
#include <optional>

#include "fracspan/detail/statistics/level_changes.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct CrossingOptions {
  std::optional<double> threshold = 0.0;  ///< Empty for the series' mean.
  bool normalize = false;                 ///< Divide by n.
};

/// The number of consecutive sample pairs in which exactly one sample is below the threshold.
class ZeroCrossings final : public detail::SeriesMeasure<ZeroCrossings> {
 public:
  static constexpr const char* name = "zero_crossings";

  explicit ZeroCrossings(const CrossingOptions& options = {}) : options_(options) {
    const double level = options.threshold.value_or(0);
    detail::require(std::isfinite(level), "threshold", "finite", level);
  }

  Size min_length() const override { return 2; }
  double nanoseconds_per_sample() const override { return 0.15; }

 private:
  bool compute_unscanned(const double* x, Size n, double* out) override {
    if (!options_.threshold) return false;
    *out = count_crossings(x, n, *options_.threshold);
    return !std::isnan(*out);
  }

  /// Reached only when the threshold is the mean.
  Cause compute_series(const detail::Series& x, double* out) override {
    // Samples within rounding error of the mean count as equal to it, so that the result is
    // invariant to scale and offset.
    const detail::MeanAndDeviation moments(x);
    const double shift = moments.correction - 1e-9 * moments.sd;
    double level = (moments.approximate_mean + shift) / moments.scale;
    // With a large offset, that sum can round down to the value of samples below the mean.
    if (level * moments.scale - moments.approximate_mean < shift) {
      level = std::nextafter(level, detail::infinity);
    }
    *out = count_crossings(x.data, x.size, level);
    return Cause::none;
  }

  double count_crossings(const double* x, Size n, double level) const {
    return detail::count_changes(x, n, [level](auto /*at*/) { return level; }) /
           (options_.normalize ? static_cast<double>(n) : 1.0);
  }

  CrossingOptions options_;
};

template <class Derived>
double zero_crossings(const Eigen::DenseBase<Derived>& x, const CrossingOptions& options = {}) {
  return detail::compute_series_row(ZeroCrossings(options), x)[0];
}

}  // namespace fracspan
