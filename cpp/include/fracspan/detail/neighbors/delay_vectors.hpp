#pragma once

#include <array>

#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// Distances between standardized vectors that differ by at most this are equal, so that rounding
/// does not break the ties of quantized data.
inline constexpr double distance_margin = 1e-9;

/// A view of `count` vectors: coordinate d of vector i is data[i + d * stride]. In a delay
/// embedding, the stride is the delay. `data` needs a Buffer's padding.
struct DelayVectors {
  const double* data = nullptr;
  Size dimension = 1, stride = 1, count = 0;

  const double* get_coordinate(Size d) const { return data + d * stride; }

  /// The number of values that the vectors span.
  Size value_count() const { return (dimension - 1) * stride + count; }

  /// The number of pairs (i, j) with j - i > theiler_window.
  std::uint64_t count_pairs(Size theiler_window) const {
    const std::uint64_t diagonal_count = count - theiler_window - 1;
    return diagonal_count * (diagonal_count + 1) / 2;
  }

  double compute_squared_distance(Size i, Size j) const {
    double total = 0;
    for (Size d = 0; d < dimension; ++d) {
      const double difference = get_coordinate(d)[i] - get_coordinate(d)[j];
      total += difference * difference;
    }
    return total;
  }

  double compute_chebyshev_distance(Size i, Size j) const {
    double result = 0;
    for (Size d = 0; d < dimension; ++d) {
      result = maximum(result, std::abs(get_coordinate(d)[i] - get_coordinate(d)[j]));
    }
    return result;
  }
};

/// Returns, for each of VectorCount SIMD vectors, the sum of difference(d, offset)^2 over
/// d < dimension, where `offset` is the index of the vector's first lane.
template <Size VectorCount, class Difference>
inline std::array<Vec, VectorCount> sum_squared_differences(Size dimension, Difference difference) {
  std::array<Vec, VectorCount> totals;
  unroll<VectorCount>([&](auto v) { totals[v] = splat(0.0); });
  for (Size d = 0; d < dimension; ++d) {
    unroll<VectorCount>([&](auto v) {
      const Vec value = difference(d, v * lanes);
      totals[v] = mul_add(value, value, totals[v]);
    });
  }
  return totals;
}

}  // namespace fracspan::detail
