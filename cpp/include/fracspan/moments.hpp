#pragma once

#include <array>
#include <cmath>

#include "fracspan/measure.hpp"

namespace fracspan {
namespace detail {

/// The standardized central moment of order 3, or that of order 4 minus 3.
template <int Order>
class Moment final : public SeriesMeasure<Moment<Order>> {
 public:
  static constexpr const char* name = Order == 3 ? "skewness" : "kurtosis";

  Size min_length() const override { return 2; }
  double nanoseconds_per_sample() const override { return 0.15; }

 private:
  /// One pass suffices if the estimated mean is within one standard deviation of the true mean.
  bool compute_unscanned(const double* x, Size n, double* out) override {
    constexpr Size probe_count = 16;
    double total = 0;
    for (Size i = 0; i < probe_count; ++i)
      total += x[(2 * i + 1) * std::uint64_t{n} / (2 * probe_count)];
    const auto raw = compute_raw_moments(x, n, 1, total / probe_count);
    *out = standardize(raw);
    return is_in_safe_range(raw[1]) && 2 * raw[0] * raw[0] <= raw[1];
  }

  Cause compute_series(const Series& x, double* out) override {
    if (x.is_constant()) return Measure::fill_undefined(Cause::flat, out, 1);
    *out = standardize(compute_raw_moments(x.data, x.size, x.scale, x.approximate_mean));
    return Cause::none;
  }

  static std::array<double, Order> compute_raw_moments(const double* x, Size n, double scale,
                                                       double origin) {
    auto raw = sums<Order>(n, [=](auto at) {
      const auto d = mul_add(at(x), scale, -origin);
      const auto square = d * d;
      if constexpr (Order == 3) {
        return std::array{d, square, square * d};
      } else {
        return std::array{d, square, square * d, square * square};
      }
    });
    for (double& value : raw) value /= static_cast<double>(n);
    return raw;
  }

  /// `raw` holds moments about an origin that is raw[0] below the mean.
  static double standardize(const std::array<double, Order>& raw) {
    const double shift = raw[0];
    const double second = raw[1] - shift * shift;
    if constexpr (Order == 3) {
      return (raw[2] - shift * (3 * raw[1] - 2 * shift * shift)) / (second * std::sqrt(second));
    } else {
      const double fourth =
          raw[3] - shift * (4 * raw[2] - shift * (6 * raw[1] - 3 * shift * shift));
      return fourth / (second * second) - 3;
    }
  }
};

}  // namespace detail

using Skewness = detail::Moment<3>;
using Kurtosis = detail::Moment<4>;

/// m3 / m2^1.5
template <class Derived>
double skewness(const Eigen::DenseBase<Derived>& x) {
  return detail::compute_series_row(Skewness(), x)[0];
}

/// m4 / m2^2 - 3
template <class Derived>
double kurtosis(const Eigen::DenseBase<Derived>& x) {
  return detail::compute_series_row(Kurtosis(), x)[0];
}

}  // namespace fracspan
