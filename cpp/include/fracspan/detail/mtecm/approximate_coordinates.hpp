#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "fracspan/detail/common/bits.hpp"
#include "fracspan/detail/common/series.hpp"
#include "fracspan/detail/mtecm/exponential_filter.hpp"
#include "fracspan/mtecm_options.hpp"

namespace fracspan::detail {

/// The coordinates of a standardized series with full memory, in single precision.
class ApproximateCoordinates {
 public:
  struct Coordinate {
    const float* values;  // Padded to padded_length() with a value that is far from any threshold.
    double mean, sd;
    /// Bounds the error of a value near a class threshold, relative to that threshold. It is an
    /// empirical bound: approximate_symbolizer_test.cpp requires every error to be below half of
    /// it.
    double error_bound;
  };

  explicit ApproximateCoordinates(const MtecmOptions& options)
      : orders_(options.alpha.values), m_(static_cast<Size>(options.m)) {}

  Size padded_length() const { return round_up(n_, ExponentialFilter::tile_length); }

  /// Reserves storage for a series of n samples.
  void prepare(Size n) {
    n_ = n;
    const Size horizon_bits = bit_length(maximum(n, Size{64}) - 1);
    if (filters_.empty() || filters_[0]->horizon_bits() != horizon_bits) plan(horizon_bits);
    samples_.reserve(padded_length());
    values_.reserve(padded_length());
    states_.reserve(filters_[0]->get_state_count(padded_length()));
  }

  /// x has the prepared length, and is finite and not constant.
  FRACSPAN_NOINLINE void load(const Series& x, const MeanAndDeviation statistics) {
    const double factor = 1 / statistics.sd;
    max_magnitude_ = maximum(statistics.deviation(x.high), -statistics.deviation(x.low)) * factor;
    float* samples = samples_.data();
    const double* data = x.data;
    for (Size t = 0, n = n_; t < n; ++t) {
      samples[t] = static_cast<float>(statistics.deviation(data[t]) * factor);
    }
    std::fill(samples + n_, samples + padded_length(), padding_value);
    filters_[0]->compute_states(samples, padded_length(), states_.data());
  }

  /// The values are valid until the next call.
  FRACSPAN_NOINLINE Coordinate compute(Size order_index, Size j) {
    constexpr double roundoff = 0x1p-24;
    if (j == 0) return {samples_.data(), 0.0, 1.0, 6 * roundoff};  // No threshold exceeds 2.
    float* y = values_.data();
    const Size length = padded_length();
    filters_[order_index * (m_ - 1) + j - 1]->apply(samples_.data(), states_.data(), length, y);
    const auto integer_order = static_cast<int>(orders_[order_index] * static_cast<double>(j));
    for (int pass = 0; pass < integer_order; ++pass) difference_once(y, length);
    std::fill(y + n_, y + length, 0.0F);
    const auto [total, squares] = sum_moments(y, length);
    std::fill(y + n_, y + length, padding_value);
    const auto count = static_cast<double>(n_);
    const double mean = total / count;
    const double sd = std::sqrt(maximum(squares - total * mean, 0.0) / (count - 1));
    // A mean above the standard deviation would cancel in the variance.
    const double gain = std::abs(mean) < sd ? std::ldexp(1.0, integer_order) : infinity;
    return {y, mean, sd, roundoff * (4 * max_magnitude_ + 12) * gain};
  }

 private:
  static constexpr float padding_value = 1e6F;

  FRACSPAN_NOINLINE void plan(Size horizon_bits) {
    std::vector<std::shared_ptr<const ExponentialFilter>> filters;
    for (const double alpha : orders_) {
      for (Size j = 1; j < m_; ++j) {
        const double order = alpha * static_cast<double>(j);
        filters.push_back(ExponentialFilter::plan(order - std::trunc(order), horizon_bits));
      }
    }
    filters_ = std::move(filters);
  }

  static void difference_once(float* y, Size length) {
    for (Size t = length - FloatVec::size; t != 0; t -= FloatVec::size) {
      (FloatVec::load(y + t) - FloatVec::load(y + t - 1)).store(y + t);
    }
    for (Size t = FloatVec::size - 1; t != 0; --t) y[t] -= y[t - 1];
  }

  /// Returns the sums of the values and of their squares. Short partial sums limit the rounding.
  static std::array<double, 2> sum_moments(const float* y, Size length) {
    std::array<double, 2> result{};
    for_each_chunk<32 * FloatVec::size>(length, [&](Size t, Size end) {
      std::array<FloatVec, 4> totals;
      std::array<FloatVec, 4> squares;
      unroll<4>([&](auto i) { totals[i] = squares[i] = FloatVec::splat(0); });
      for (; t < end; t += 4 * FloatVec::size) {
        unroll<4>([&](auto i) {
          const FloatVec value = FloatVec::load(y + t + i * FloatVec::size);
          totals[i] = totals[i] + value;
          squares[i] = mul_add(value, value, squares[i]);
        });
      }
      result[0] += lane_sum((totals[0] + totals[1]) + (totals[2] + totals[3]));
      result[1] += lane_sum((squares[0] + squares[1]) + (squares[2] + squares[3]));
    });
    return result;
  }

  std::vector<double> orders_;
  Size m_, n_ = 0;
  double max_magnitude_ = 0;
  std::vector<std::shared_ptr<const ExponentialFilter>> filters_;  // By order, then coordinate.
  Buffer<float> samples_, states_, values_;
};

}  // namespace fracspan::detail
