#pragma once

#include <array>

#include "fracspan/detail/cmfts/autocorrelation.hpp"
#include "fracspan/detail/cmfts/shift.hpp"
#include "fracspan/detail/counting/sorter.hpp"

namespace fracspan::detail {

/// How the mean and the variance of ten samples change along a series.
class WindowFeatures {
 public:
  static constexpr Size width = 10;

  /// The variances, over consecutive tiles, of their means (stability) and variances (lumpiness).
  std::array<double, 2> tiles(const double* z, Size n) {
    const Size count = n / width;
    if (count < 2) return {0, 0};
    double* means = scratch_.reserve(2 * count);
    double* variances = means + count;
    for (Size i = 0; i < count; ++i, z += width) {
      double total = 0;
      double squares = 0;
      for (Size t = 0; t < width; ++t) total += z[t];
      means[i] = total / width;
      for (Size t = 0; t < width; ++t) squares += (z[t] - means[i]) * (z[t] - means[i]);
      variances[i] = squares / (width - 1);
    }
    return {compute_variance(means, count), compute_variance(variances, count)};
  }

  /// The level and variance shifts of z, excluding samples where x is in its lowest or highest
  /// decile.
  std::array<Shift, 2> shifts(const double* x, const double* z, const Sorter& sorted) {
    const Size n = sorted.size();
    if (n < 2 * width) return {Shift{0, nan}, Shift{0, nan}};
    double* mask = scratch_.reserve(4 * n);
    double* values = mask + n;
    double* means = values + n;
    double* variances = means + n;
    // No sample lies between a quantile and its neighbor, so the neighbor is an equivalent
    // threshold.
    const double low = sorted.values()[ceil_div(n - 1, 10)];
    const double high = sorted.values()[(n - 1) * 9 / 10];
    fill(mask, n, [=](auto at) {
      return select_if_greater_equal(at(x), low, select_if_greater_equal(high, at(x), 1.0));
    });
    fill(values, n, [=](auto at) { return at(z) * at(mask); });
    fill(variances, n - width + 1, [=](auto at) {
      auto count = at.constant(0);
      auto total = count;
      auto squares = count;
      unroll<width>([&](auto t) {
        count = count + at(mask + t);
        total = total + at(values + t);
        squares = mul_add(at(values + t), at(values + t), squares);
      });
      const auto mean = total / count;
      at.store(means, mean);
      // One value has no variance (0 / 0), but R gives that of no values as 0.
      const auto squared_deviations = select_if_less(1.0, count, squares - total * mean);
      return squared_deviations / (count - 1.0);
    });
    const auto largest_change = [&](const double* statistic) {
      const Size count = n - 2 * width + 1;
      fill(mask, count,
           [=](auto at) { return absolute_value(at(statistic + width) - at(statistic)); });
      return Shift::find_largest(mask, count, width, 1e-12);
    };
    return {largest_change(means), largest_change(variances)};
  }

 private:
  Buffer<double> scratch_;
};

}  // namespace fracspan::detail
