#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/parallel/parallel_for.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// Sums exp(-(distance / tolerance)^power) over pairs of templates, each with its mean subtracted.
/// A thread holds two tiles of templates at a time, so they stay in its cache.
class FuzzyMatcher {
 public:
  FuzzyMatcher(Size delay, double power) : delay_(delay), power_(power) {}

  /// The tolerance is for the samples times `scale`.
  void load(const double* x, double scale, double tolerance) {
    x_ = x;
    scale_ = scale;
    inverse_tolerance_ = 1 / maximum(tolerance, 1e-300);
  }

  /// A fixed multiple of the sum over the first `count` templates of this length.
  double sum_pairs(Size count, Size length) {
    const auto size = static_cast<double>(count);
    if (length == 1) return size * (size - 1) / 2 * std::exp(log_scale);
    length_ = length;
    coordinates_ = length == 2 ? 1 : length;  // For length 2, one coordinate is minus the other.
    const Size rows = ceil_div(count, tile_size);
    const Size threads = choose_thread_count(size * size / 4, rows);
    const Size tile_storage_size = 3 * coordinates_ * row_stride;
    double* tiles = tiles_.reserve(2 * threads * tile_storage_size);
    double* totals = totals_.reserve(rows);
    parallel_for(threads, rows, [&](Size thread, Size row) {
      double* thread_tiles = tiles + 2 * thread * tile_storage_size;
      const Tile query = tabulate(row * tile_size, count, thread_tiles);
      double total = sum_tiles(query, query);
      for (Size later = (row + 1) * tile_size; later < count; later += tile_size) {
        total += sum_tiles(query, tabulate(later, count, thread_tiles + tile_storage_size));
      }
      totals[row] = total;
    });
    return std::accumulate(totals, totals + rows, 0.0);
  }

 private:
  /// The padded row stride avoids cache set conflicts.
  static constexpr Size tile_size = 512, row_stride = tile_size + 8;
  /// Terms are multiplied by e^log_scale, because subnormal numbers are slow. exp(-u) is 0 for u
  /// above `underflow_threshold`.
  static constexpr double log_scale = 40, underflow_threshold = 745.1332191019412;

  /// One row per coordinate, in tolerances, with exp(value) and exp(-value) unless they would
  /// overflow.
  struct Tile {
    Size size;
    const double *values, *exp_positive, *exp_negative;
  };

  FRACSPAN_NOINLINE Tile tabulate(Size first, Size count, double* values) const {
    const Size size = minimum(tile_size, count - first);
    // Differences from the template's first sample lose no accuracy to an offset or a distant
    // spike.
    const auto step = [x = x_ + first, delay = delay_, scale = scale_](auto at, Size k) {
      return at(x + k * delay) * scale - at(x) * scale;
    };
    double* exp_positive = values + coordinates_ * row_stride;
    double* exp_negative = exp_positive + coordinates_ * row_stride;
    double* means = exp_positive;
    fill(means, size, [=, length = length_, divisor = static_cast<double>(length_)](auto at) {
      auto total = step(at, 1);
      for (Size k = 2; k < length; ++k) total = total + step(at, k);
      return total / divisor;
    });
    double overflow_count = 0;
    for (Size k = 0; k < coordinates_; ++k) {
      double* row = values + k * row_stride;
      fill(row, size,
           [=, unit = inverse_tolerance_](auto at) { return (step(at, k) - at(means)) * unit; });
      overflow_count +=
          sum(size, [=](auto at) { return select_if_less(350.0, absolute_value(at(row)), 1.0); });
    }
    if (power_ != 1 || overflow_count != 0) return {size, values, nullptr, nullptr};
    for (Size row = 0; row < coordinates_ * row_stride; row += row_stride) {
      fill(exp_positive + row, size, [=](auto at) { return exponential(at(values + row)); });
      fill(exp_negative + row, size, [=](auto at) { return 1.0 / at(exp_positive + row); });
    }
    return {size, values, exp_positive, exp_negative};
  }

  FRACSPAN_NOINLINE double sum_tiles(const Tile& query, const Tile& other) const {
    const bool has_factors = query.exp_positive != nullptr && other.exp_positive != nullptr;
    double total = 0;
    for (Size i = 0; i < query.size; ++i) {
      const Size from = query.values == other.values ? i + 1 : 0;
      if (!has_factors) {
        total += sum_by_distances(query.values + i, other.values + from, other.size - from);
      } else if (coordinates_ == 1) {
        total += sum_by_factors(query, i, other, from, IndexConstant<1>{});
      } else if (coordinates_ == 3) {
        total += sum_by_factors(query, i, other, from, IndexConstant<3>{});
      } else {
        total += sum_by_factors(query, i, other, from, coordinates_);
      }
      check_interrupt(tile_size * coordinates_ / 8);
    }
    return has_factors ? total * std::exp(log_scale) : total;
  }

  /// exp(-|a - b|) is the minimum of exp(a) exp(-b) and exp(-a) exp(b), so a pair needs no exp.
  template <class Count>
  static double sum_by_factors(const Tile& query, Size i, const Tile& other, Size from,
                               Count count) {
    return sum(other.size - from,
               [=, query_positive = query.exp_positive + i, query_negative = query.exp_negative + i,
                exp_positive = other.exp_positive + from,
                exp_negative = other.exp_negative + from](auto at) {
                 const auto get_similarity = [&](Size row) {
                   return minimum(at(exp_negative + row) * query_positive[row],
                                  at(exp_positive + row) * query_negative[row]);
                 };
                 auto min_similarity = get_similarity(0);
                 for (Size k = 1; k < count; ++k)
                   min_similarity = minimum(min_similarity, get_similarity(k * row_stride));
                 return min_similarity;
               });
  }

  double sum_by_distances(const double* query, const double* others, Size size) const {
    std::array<double, tile_size> storage;
    double* u = storage.data();
    fill(u, size, [=, end = coordinates_ * row_stride](auto at) {
      auto max_distance = absolute_value(at(others) - query[0]);
      for (Size row = row_stride; row < end; row += row_stride) {
        max_distance = maximum(max_distance, absolute_value(at(others + row) - query[row]));
      }
      return max_distance;
    });
    if (power_ == 2) {
      fill(u, size, [=](auto at) { return at(u) * at(u); });
    } else if (power_ != 1) {
      fill(u, size, [=, power = power_](auto at) {
        const auto exponent = logarithm(maximum(at(u), 1e-300)) * power;
        return select_if_less(0.0, at(u), exponential(minimum(maximum(exponent, -40.0), 7.0)));
      });
    }
    return sum(size, [=](auto at) {
      return select_if_less(at(u), underflow_threshold,
                            exponential(log_scale - minimum(at(u), underflow_threshold)));
    });
  }

  Size delay_, length_ = 0, coordinates_ = 0;
  double power_, scale_ = 1, inverse_tolerance_ = 1;
  const double* x_ = nullptr;
  Buffer<double> tiles_, totals_;
};

}  // namespace fracspan::detail
