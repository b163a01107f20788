#pragma once

#include <algorithm>
#include <cmath>

#include "fracspan/detail/cmfts/autocorrelation.hpp"
#include "fracspan/detail/cmfts/super_smoother.hpp"

namespace fracspan::detail {

/// Features of a standardized series' split into a smooth trend and a remainder.
class Decomposition {
 public:
  struct Features {
    double trend, spike, linearity, curvature, e_acf1, e_acf10;
  };

  Features compute(const double* z, Size n) {
    const double* trend = smoother_.smooth(z, n);
    double* remainder = remainder_.reserve(n);
    fill(remainder, n, [=](auto at) { return at(z) - at(trend); });
    autocorrelation_.compute(n, [=](auto at) { return at(remainder); });

    const auto size = static_cast<double>(n);
    fill(remainder, n, [remainder, mean = compute_mean(remainder, n)](auto at) {
      return (at(remainder) - mean) * (at(remainder) - mean);
    });
    const double remainder_variance = compute_mean(remainder, n) * size / (size - 1);
    // Each leave-one-out variance is a constant minus the sample's square over n - 2.
    const double spike = compute_variance(remainder, n) / ((size - 2) * (size - 2));

    const auto [line, line_norm, curve, curve_norm] = sums<4>(n, [=](auto at) {
      const auto u = at.position() - (size - 1) / 2;
      const auto q = u * u - (size * size - 1) / 12;
      return std::array{at(trend) * u, u * u, at(trend) * q, q * q};
    });
    return {std::clamp(1 - remainder_variance, 0.0, 1.0),
            spike,
            line / std::sqrt(line_norm),
            curve / std::sqrt(curve_norm),
            autocorrelation_.first(),
            autocorrelation_.sum_squares()};
  }

 private:
  SuperSmoother smoother_;
  Autocorrelation autocorrelation_;
  Buffer<double> remainder_;
};

}  // namespace fracspan::detail
