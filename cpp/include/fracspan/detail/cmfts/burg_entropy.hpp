#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/cmfts/autocorrelation.hpp"
#include "fracspan/detail/fft/power_spectrum.hpp"

namespace fracspan::detail {

/// The entropy of the spectrum of an autoregression, fitted by Burg's method with its order by AIC.
class BurgEntropy {
 public:
  double compute(const double* z, Size n) {
    const Size half = ceil_div(n, 2);
    double* polynomial = polynomial_.reserve_zeroed(2 * half);
    const int order = fit(z, n, polynomial);
    if (order <= 0) return order == 0 ? 1.0 : nan;

    double* density = spectrum_.compute(polynomial, 2 * half);
    fill(density, half + 1, [=](auto at) { return 1.0 / at(density); });
    // Every frequency but 0 also represents its negative.
    const double total = density[0] + 2 * sum(half, [=](auto at) { return at(density + 1); });
    if (!std::isfinite(total)) return nan;
    const double floor = 0.001 / static_cast<double>(2 * half + 1);
    const double entropy = compute_entropy_of_weights(density, 1, 0.999 / total, floor) +
                           2 * compute_entropy_of_weights(density + 1, half, 0.999 / total, floor);
    return minimum(1.0, entropy / std::log(static_cast<double>(n)));
  }

 private:
  /// Writes 1, -phi_1, -phi_2, ... and returns the order, or -1 for an exactly predictable series.
  int fit(const double* z, Size n, double* polynomial) {
    const auto size = static_cast<double>(n);
    const Size max_order = minimum(n - 1, static_cast<Size>(10 * std::log10(size)));
    double* forward = forward_.reserve(n);
    double* backward = backward_.reserve(n);
    std::copy_n(z, n, forward);
    std::copy_n(z, n, backward);
    std::array<double, 100> phi{};
    double criterion = 0;  // Relative to order 0.
    double min_criterion = 0;
    int order = 0;
    for (Size p = 1; p <= max_order; ++p) {
      ++forward;
      const auto [cross, squares] = sums<2>(n - p, [=](auto at) {
        const auto f = at(forward);
        const auto b = at(backward);
        return std::array{f * b, mul_add(f, f, b * b)};
      });
      if (squares == 0) return -1;
      const double kappa = 2 * cross / squares;
      fill(forward, n - p, [=](auto at) {
        const auto f = at(forward);
        const auto b = at(backward);
        at.store(backward, mul_add(f, -kappa, b));
        return mul_add(b, -kappa, f);
      });
      levinson_step(phi.data(), p - 1, kappa);
      criterion += size * std::log(maximum(0.0, 1 - kappa * kappa)) + 2;
      if (criterion < min_criterion) {
        min_criterion = criterion;
        order = static_cast<int>(p);
        for (Size j = 0; j < p; ++j) polynomial[j + 1] = -phi[j];
      }
    }
    polynomial[0] = 1;
    return order;
  }

  PowerSpectrum spectrum_;
  Buffer<double> forward_, backward_, polynomial_;
};

}  // namespace fracspan::detail
