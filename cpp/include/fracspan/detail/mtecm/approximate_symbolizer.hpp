#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "fracspan/detail/counting/key_index.hpp"
#include "fracspan/detail/counting/normal_discretizer.hpp"
#include "fracspan/detail/mtecm/approximate_coordinates.hpp"

namespace fracspan::detail {

/// Finds the states from single-precision coordinates, which is three times as fast. It fails if
/// any value is within its error bound of a class threshold, so its states equal the exact ones.
class ApproximateSymbolizer {
 public:
  /// `options` must be valid.
  FRACSPAN_NOINLINE explicit ApproximateSymbolizer(const MtecmOptions& options)
      : m_(static_cast<Size>(options.m)), coordinates_(options) {
    const std::vector<double>& orders = options.alpha.values;
    const auto is_fractional = [](double alpha) { return alpha != std::trunc(alpha); };
    const double max_alpha = *std::max_element(orders.begin(), orders.end());
    // Integer orders need no FFT, and each unit of a coordinate's order doubles its error.
    if (FloatVec::size == 1 || options.partition != Partition::normal || !options.center ||
        options.memory || m_ < 2 || options.classes > 16 ||
        require_pattern_count(options.classes, options.m) > std::uint64_t{1} << 24 ||
        max_alpha * static_cast<double>(m_ - 1) >= 4 ||
        std::none_of(orders.begin(), orders.end(), is_fractional)) {
      return;
    }
    thresholds_ = NormalDiscretizer(options.classes).thresholds();
    // In a longer series, some value is likely to be near a threshold.
    max_length_ = (Size{1} << 19) / (m_ * maximum(thresholds_.size() + 1, Size{4}));
  }

  /// Reserves storage for n samples, or returns false if the options or n are unsuitable.
  bool prepare(Size n) {
    if (n < 48 || n > max_length_) return false;
    coordinates_.prepare(n);
    codes_.reserve(coordinates_.padded_length());
    return true;
  }

  /// Loads a finite series of the prepared length, or returns false if it is nearly constant.
  bool try_load(const Series& x) {
    const MeanAndDeviation statistics(x);
    // Only the exact path recognizes a coordinate that is constant apart from rounding.
    if (statistics.sd <= 1e-5 * std::abs(statistics.mean())) return false;
    coordinates_.load(x, statistics);
    return true;
  }

  /// Writes the n states and returns true, or returns false if a class is uncertain.
  FRACSPAN_KERNEL bool try_symbolize(Size order, Size n, Id* out) {
    const Size length = round_up(n, FloatVec::size);
    float* codes = codes_.data();
    const auto classes = static_cast<float>(thresholds_.size() + 1);
    std::fill_n(codes, length, 0.0F);
    float weight = 1;
    for (Size j = 0; j < m_; ++j, weight *= classes) {
      const ApproximateCoordinates::Coordinate coordinate = coordinates_.compute(order, j);
      for (Size first = 0; first < thresholds_.size(); first += group_size) {
        std::array<FloatVec, group_size> limits;
        unroll<group_size>([&](auto i) {
          const double limit = first + i < thresholds_.size()
                                   ? coordinate.mean + thresholds_[first + i] * coordinate.sd
                                   : infinity;
          limits[i] = FloatVec::splat(static_cast<float>(limit));
        });
        const float distance = add_weights(coordinate.values, length, limits, weight, codes);
        if (!(distance > coordinate.error_bound)) return false;
      }
    }
    for (Size t = 0; t < n; ++t) out[t] = static_cast<Id>(static_cast<int>(codes[t]));
    check_interrupt(n * m_);
    return true;
  }

 private:
  static constexpr Size group_size = 3;

  /// Adds `weight` to a value's code for each limit below it. Returns the least distance to one.
  static float add_weights(const float* values, Size length,
                           const std::array<FloatVec, group_size>& limits, float weight,
                           float* codes) {
    const FloatVec increment = FloatVec::splat(weight);
    std::array<FloatVec, group_size> distances;
    distances.fill(FloatVec::splat(1));
    for (Size t = 0; t < length; t += FloatVec::size) {
      const FloatVec value = FloatVec::load(values + t);
      FloatVec code = FloatVec::load(codes + t);
      unroll<group_size>([&](auto i) {
        code = code + select_if_less(limits[i], value, increment);
        distances[i] = minimum(distances[i], absolute_value(value - limits[i]));
      });
      code.store(codes + t);
    }
    return lane_min(minimum(minimum(distances[0], distances[1]), distances[2]));
  }

  Size m_, max_length_ = 0;
  std::vector<double> thresholds_;
  ApproximateCoordinates coordinates_;
  Buffer<float> codes_;
};

}  // namespace fracspan::detail
