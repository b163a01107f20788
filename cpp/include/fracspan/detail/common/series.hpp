#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "fracspan/detail/common/series_cache.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// Returns a power of two that scales `max_abs_value` to about 1. Multiplying by it is exact, and
/// keeps the squares of samples in any unit from overflowing.
inline double compute_unit_scale(double max_abs_value) {
  const auto exponent = std::clamp<std::uint64_t>(to_bits(max_abs_value) >> 52 & 0x7ff, 23, 2023);
  return from_bits((2046 - exponent) << 52);
}

/// Returns whether an unscaled sum can be squared without overflow or underflow.
inline bool is_in_safe_range(double value) { return value > 1e-140 && value < 1e140; }

/// A view of contiguous samples, with the statistics that one pass over them yields.
struct Series {
  const double* data = nullptr;
  Size size = 0;
  bool finite = true;            // If false, the statistics below are invalid.
  double low = 0, high = 0;      // The minimum and maximum sample.
  double scale = 1;              // From compute_unit_scale.
  double approximate_mean = 0;   // Of the scaled samples.
  SeriesCache* cache = nullptr;  // Non-null inside a FeatureSet.

  Series() = default;
  FRACSPAN_KERNEL Series(const double* x, Size n) : data(x), size(n) {
    if (n == 0) return;
    double total = scan();
    scale = compute_unit_scale(maximum(-low, high));
    if (std::isfinite(total)) {
      total *= scale;
    } else {  // Either a gap or an overflow of the sum.
      total = sum(n, [x, s = scale](auto at) { return at(x) * s; });
      finite = std::isfinite(total);
    }
    approximate_mean = total / static_cast<double>(n);
  }

  bool is_constant() const { return low == high; }

  /// Returns the cached result for `key` inside a FeatureSet; otherwise calls compute(storage) and
  /// returns `storage`.
  template <class T, class Compute>
  const T& get_or_compute(T& storage, const SeriesCache::Key& key, Compute compute) const {
    if (cache != nullptr) return cache->get<T>(key, compute);
    compute(storage);
    return storage;
  }

 private:
  double scan() {
    constexpr Size accumulator_count = 4;
    const double* x = data;
    std::array<Vec, accumulator_count> totals;
    std::array<Vec, accumulator_count> minima;
    std::array<Vec, accumulator_count> maxima;
    unroll<accumulator_count>([&](auto i) {
      totals[i] = splat(0.0);
      minima[i] = maxima[i] = splat(x[0]);
    });
    Size t = 0;
    const auto accumulate = [&](auto i) {
      const Vec value = load(x + t);
      totals[i] = totals[i] + value;
      minima[i] = minimum(value, minima[i]);
      maxima[i] = maximum(value, maxima[i]);
      t += lanes;
    };
    while (t + accumulator_count * lanes <= size) unroll<accumulator_count>(accumulate);
    while (t + lanes <= size) accumulate(IndexConstant<0>{});
    double total = lane_sum(totals[0] + totals[1] + totals[2] + totals[3]);
    low = lane_min(minimum(minimum(minima[0], minima[1]), minimum(minima[2], minima[3])));
    high = lane_max(maximum(maximum(maxima[0], maxima[1]), maximum(maxima[2], maxima[3])));
    for (; t < size; ++t) {
      total += x[t];
      low = minimum(low, x[t]);
      high = maximum(high, x[t]);
    }
    return total;
  }
};

/// A view of contiguous samples whose Series statistics are computed on first use.
class LazySeries {
 public:
  LazySeries(const double* x, Size n, SeriesCache* cache = nullptr)
      : data_(x), size_(n), cache_(cache) {}

  const double* data() const { return data_; }
  Size size() const { return size_; }

  const Series& get_scanned() {
    if (!series_) series_.emplace(data_, size_).cache = cache_;
    return *series_;
  }

 private:
  const double* data_;
  Size size_;
  SeriesCache* cache_;
  std::optional<Series> series_;
};

/// The mean and sample standard deviation of the samples times `scale`. The mean is stored as
/// `approximate_mean + correction`, so that a large offset loses no precision.
struct MeanAndDeviation {
  double scale = 1, approximate_mean = 0, correction = 0, sd = 0;

  MeanAndDeviation() = default;
  explicit MeanAndDeviation(const Series& x) : scale(x.scale), approximate_mean(x.low * x.scale) {
    if (x.is_constant()) return;
    *this = x.get_or_compute(*this, {}, [&x](MeanAndDeviation& result) {
      result = {x.data, x.size, x.scale, x.approximate_mean};
    });
  }

  MeanAndDeviation(const double* x, Size n, double sample_scale, double mean_estimate)
      : scale(sample_scale), approximate_mean(mean_estimate) {
    const auto [deviation_sum, square_sum] = sums<2>(n, [=](auto at) {
      const auto deviation = mul_add(at(x), sample_scale, -mean_estimate);
      return std::array{deviation, deviation * deviation};
    });
    correction = deviation_sum / static_cast<double>(n);
    sd = std::sqrt(maximum(square_sum - deviation_sum * correction, 0.0) /
                   maximum(static_cast<double>(n) - 1, 1.0));
  }

  /// For samples that need no scaling. Takes one pass if the mean is within one standard deviation
  /// of 0, and two otherwise.
  static MeanAndDeviation from_unscaled(const double* x, Size n) {
    const MeanAndDeviation uncentered(x, n, 1.0, 0.0);
    if (std::abs(uncentered.correction) <= uncentered.sd) return uncentered;
    return {x, n, 1.0, uncentered.correction};
  }

  double mean() const { return approximate_mean + correction; }
  double variance() const { return sd * sd; }

  /// Returns `sample * scale` minus the mean.
  template <class T>
  T deviation(T sample) const {
    return mul_add(sample, scale, -approximate_mean) - correction;
  }

  void center(const double* x, Size n, double* out, double factor = 1.0) const {
    fill(out, n, [*this, x, factor](auto at) { return deviation(at(x)) * factor; });
  }
};

}  // namespace fracspan::detail
