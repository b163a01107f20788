#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// Below this mean square, a quantity derived from a standardized series is rounding error.
inline constexpr double negligible_mean_square = 1e-28;

inline double sum_squared_deviations(const double* x, Size n, double center) {
  return sum(n, [=](auto at) { return (at(x) - center) * (at(x) - center); });
}

inline double compute_variance(const double* x, Size n) {
  return sum_squared_deviations(x, n, compute_mean(x, n)) / static_cast<double>(n - 1);
}

/// Extends the autoregression phi[0 .. k) to order k + 1, whose last coefficient is kappa.
inline void levinson_step(double* phi, Size k, double kappa) {
  for (Size j = 0; 2 * j < k; ++j) {
    const double low = phi[j];
    const double high = phi[k - 1 - j];
    phi[j] = low - kappa * high;
    phi[k - 1 - j] = high - kappa * low;
  }
  phi[k] = kappa;
}

/// The first ten autocorrelations of a series, and their summaries.
class Autocorrelation {
 public:
  /// The series is value(at) at n positions.
  template <class Value>
  void compute(Size n, Value value) {
    double* u = centered_.reserve(n + lags);
    fill(u, n, value);
    fill(u, n, [u, mean = compute_mean(u, n)](auto at) { return at(u) - mean; });
    std::fill_n(u + n, lags, 0.0);
    rho_ = sums<lags + 1>(n, [u](auto at) {
      std::array<decltype(at(u)), lags + 1> products;
      unroll<lags + 1>([&](auto k) { products[k] = at(u) * at(u + k); });
      return products;
    });
    const double total = rho_[0] > negligible_mean_square * static_cast<double>(n) ? rho_[0] : nan;
    for (double& value_at_lag : rho_) value_at_lag /= total;
  }

  double first() const { return rho_[1]; }

  double sum_squares() const {
    double total = 0;
    for (Size k = 1; k <= lags; ++k) total += rho_[k] * rho_[k];
    return total;
  }

  double sum_partial_squares() const {
    std::array<double, 5> phi{};
    double total = 0;
    for (Size k = 0; k < phi.size(); ++k) {
      double numerator = rho_[k + 1];
      double denominator = 1;
      for (Size j = 0; j < k; ++j) {
        numerator -= phi[j] * rho_[k - j];
        denominator -= phi[j] * rho_[j + 1];
      }
      levinson_step(phi.data(), k, numerator / denominator);
      total += phi[k] * phi[k];
    }
    return total;
  }

 private:
  static constexpr Size lags = 10;
  std::array<double, lags + 1> rho_{};
  Buffer<double> centered_;
};

}  // namespace fracspan::detail
