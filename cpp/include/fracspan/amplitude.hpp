#pragma once

#include <cmath>

#include "fracspan/measure.hpp"

// Amplitude measures: RMS, crest factor and line length.
namespace fracspan {
namespace detail {

/// The mean of (x * scale)^2.
inline double compute_mean_square(const double* x, Size n, double scale) {
  const double total = sum(n, [=](auto at) {
    const auto value = at(x) * scale;
    return value * value;
  });
  return total / static_cast<double>(n);
}

/// The RMS of the scaled samples around their mean.
inline double compute_population_deviation(const Series& x) {
  const auto n = static_cast<double>(x.size);
  return MeanAndDeviation(x).sd * std::sqrt((n - 1) / n);
}

/// The sum of the absolute first differences of x * scale.
inline double compute_path_length(const double* x, Size n, double scale) {
  return sum(n - 1,
             [=](auto at) { return absolute_value(mul_add(at(x + 1), scale, at(x) * -scale)); });
}

}  // namespace detail

struct AmplitudeOptions {
  bool center = false;  ///< Subtract the mean first, which removes an offset such as gravity.
};

/// The root mean square.
class Rms final : public detail::SeriesMeasure<Rms> {
 public:
  static constexpr const char* name = "rms";

  explicit Rms(const AmplitudeOptions& options = {}) : center_(options.center) {}

  double nanoseconds_per_sample() const override { return 0.1; }

 private:
  bool compute_unscanned(const double* x, Size n, double* out) override {
    if (center_) return false;
    const double mean_square = detail::compute_mean_square(x, n, 1);
    *out = std::sqrt(mean_square);
    // A constant series must give exactly its absolute value, so it takes the general path.
    return detail::is_in_safe_range(mean_square) && x[0] != x[n - 1];
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    if (center_) {
      *out = detail::compute_population_deviation(x) / x.scale;
      return Cause::none;
    }
    *out = x.is_constant()
               ? std::abs(x.low)
               : std::sqrt(detail::compute_mean_square(x.data, x.size, x.scale)) / x.scale;
    return Cause::none;
  }

  bool center_;
};

/// The largest absolute value over the RMS.
class CrestFactor final : public detail::SeriesMeasure<CrestFactor> {
 public:
  static constexpr const char* name = "crest_factor";

  explicit CrestFactor(const AmplitudeOptions& options = {}) : center_(options.center) {}

  double nanoseconds_per_sample() const override { return 0.15; }

 private:
  bool compute_unscanned(const double* x, Size n, double* out) override {
    if (center_) return false;
    const auto [square_sum, peak] = compute_square_sum_and_peak(x, n);
    const double mean_square = square_sum / static_cast<double>(n);
    *out = peak / std::sqrt(mean_square);
    // A constant series must give exactly 1, so it takes the general path.
    return detail::is_in_safe_range(mean_square) && *out > 1 + 1e-9;
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    if (center_) {
      if (x.is_constant()) return fill_undefined(Cause::flat, out, 1);
      const detail::MeanAndDeviation moments(x);
      *out = detail::maximum(-moments.deviation(x.low), moments.deviation(x.high)) /
             detail::compute_population_deviation(x);
      return Cause::none;
    }
    const double peak = detail::maximum(-x.low, x.high) * x.scale;
    if (peak == 0) return fill_undefined(Cause::flat, out, 1);
    *out = x.is_constant() ? 1
                           : peak / std::sqrt(detail::compute_mean_square(x.data, x.size, x.scale));
    return Cause::none;
  }

  FRACSPAN_KERNEL static std::array<double, 2> compute_square_sum_and_peak(const double* x,
                                                                           Size n) {
    using namespace detail;
    constexpr Size accumulator_count = 4;
    double square_sum = 0;
    double peak = 0;
    for_each_chunk<4096>(n, [&](Size t, Size end) {
      std::array<Vec, accumulator_count> totals;
      std::array<Vec, accumulator_count> peaks;
      unroll<accumulator_count>([&](auto i) { totals[i] = peaks[i] = splat(0.0); });
      const auto accumulate = [&](auto i, Vec value) {
        totals[i] = mul_add(value, value, totals[i]);
        peaks[i] = maximum(absolute_value(value), peaks[i]);
        t += lanes;
      };
      while (t + accumulator_count * lanes <= end)
        unroll<accumulator_count>([&](auto i) { accumulate(i, load(x + t)); });
      while (t < end) accumulate(IndexConstant<0>{}, load_partial(x + t, end - t));
      square_sum += lane_sum(totals[0] + totals[1] + totals[2] + totals[3]);
      const Vec lane_peaks = maximum(maximum(peaks[0], peaks[1]), maximum(peaks[2], peaks[3]));
      peak = maximum(peak, lane_max(lane_peaks));
    });
    return {square_sum, peak};
  }

  bool center_;
};

struct LineLengthOptions {
  bool normalize = true;  ///< Return the mean absolute difference instead of the sum.
};

/// The mean absolute difference between consecutive samples.
class LineLength final : public detail::SeriesMeasure<LineLength> {
 public:
  static constexpr const char* name = "line_length";

  explicit LineLength(const LineLengthOptions& options = {}) : normalize_(options.normalize) {}

  Size min_length() const override { return 2; }
  double nanoseconds_per_sample() const override { return 0.1; }

 private:
  bool compute_unscanned(const double* x, Size n, double* out) override {
    *out = compute_line_length(x, n, 1);
    return std::isfinite(*out);
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    *out = compute_line_length(x.data, x.size, x.scale) / x.scale;
    return std::isfinite(*out) ? Cause::none : Cause::out_of_range;
  }

  double compute_line_length(const double* x, Size n, double scale) const {
    return detail::compute_path_length(x, n, scale) /
           (normalize_ ? static_cast<double>(n - 1) : 1.0);
  }

  bool normalize_;
};

template <class Derived>
double rms(const Eigen::DenseBase<Derived>& x, const AmplitudeOptions& options = {}) {
  return detail::compute_series_row(Rms(options), x)[0];
}

template <class Derived>
double crest_factor(const Eigen::DenseBase<Derived>& x, const AmplitudeOptions& options = {}) {
  return detail::compute_series_row(CrestFactor(options), x)[0];
}

template <class Derived>
double line_length(const Eigen::DenseBase<Derived>& x, const LineLengthOptions& options = {}) {
  return detail::compute_series_row(LineLength(options), x)[0];
}

}  // namespace fracspan
