#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/cmfts/autocorrelation.hpp"

namespace fracspan::detail {

/// The variance of residuals plus their autocovariances under Bartlett's weights.
inline double long_run_variance(const double* e, Size n) {
  const auto size = static_cast<double>(n);
  const auto lags = static_cast<Size>(4 * std::sqrt(std::sqrt(size / 100)));
  double total = dot(e, e, n);
  for (Size k = 1; k <= lags && k < n; ++k) {
    total +=
        2 * (1 - static_cast<double>(k) / static_cast<double>(lags + 1)) * dot(e, e + k, n - k);
  }
  return total / size;
}

/// The KPSS statistic against a level, for a centered series.
inline double kpss_statistic(const double* z, Size n) {
  double running_sum = 0;
  double squares = 0;
  for (Size t = 0; t < n; ++t) {
    running_sum += z[t];
    squares += running_sum * running_sum;
  }
  return squares / (static_cast<double>(n) * static_cast<double>(n) * long_run_variance(z, n));
}

/// Regressions of each sample on powers of the one before.
class LagRegression {
 public:
  void fit_line(const double* z, Size n) {
    z_ = z;
    size_ = n - 1;
    regressor_count_ = 0;
    basis_.reserve(3 * size_);
    double* residual = residual_.reserve(size_);
    fill(residual, size_,
         [z, mean = compute_mean(z + 1, size_)](auto at) { return at(z + 1) - mean; });
    response_squares_ = dot(residual, residual, size_);
    slope_ = add_regressor([z](auto at) { return at(z); });
  }

  /// Phillips and Perron's Z-alpha. Call it before `nonlinearity`.
  double phillips_perron() const {
    const auto n = static_cast<double>(size_);
    const double* e = residual_.data();
    const double excess = long_run_variance(e, size_) - dot(e, e, size_) / n;
    if (response_squares_ <= negligible_mean_square * n) return nan;
    return n * (slope_ - 1) - n * n * excess / (2 * response_squares_);
  }

  /// Teräsvirta's statistic, times 10 / n.
  double nonlinearity() {
    const double* e = residual_.data();
    const double linear = dot(e, e, size_);
    if (linear <= negligible_mean_square * static_cast<double>(size_)) return nan;
    add_regressor([z = z_](auto at) { return at(z) * at(z); });
    add_regressor([z = z_](auto at) { return at(z) * at(z) * at(z); });
    return 10 * std::log(linear / dot(e, e, size_));
  }

 private:
  /// Projects a regressor out of the residuals and returns its coefficient, or NaN if it is
  /// redundant.
  template <class Value>
  double add_regressor(Value value) {
    const Size n = size_;
    double* column = basis_.data() + regressor_count_ * n;
    fill(column, n, value);
    const double original = dot(column, column, n);
    // Orthogonalizing twice keeps residuals that are 1e-12 of the signal meaningful.
    for (int pass = 0; pass < 2; ++pass) {
      fill(column, n,
           [column, mean = compute_mean(column, n)](auto at) { return at(column) - mean; });
      for (Size i = 0; i < regressor_count_; ++i) project_out(i, column);
    }
    squares_[regressor_count_] = dot(column, column, n);
    if (squares_[regressor_count_] <= 1e-14 * original) return nan;
    return project_out(regressor_count_++, residual_.data());
  }

  double project_out(Size index, double* from) const {
    const double* column = basis_.data() + index * size_;
    const double coefficient = dot(column, from, size_) / squares_[index];
    fill(from, size_, [=](auto at) { return mul_add(at(column), -coefficient, at(from)); });
    return coefficient;
  }

  const double* z_ = nullptr;
  Size size_ = 0, regressor_count_ = 0;
  double slope_ = 0, response_squares_ = 0;
  std::array<double, 3> squares_{};
  Buffer<double> basis_, residual_;
};

}  // namespace fracspan::detail
