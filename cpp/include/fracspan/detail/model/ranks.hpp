#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "fracspan/detail/model/parameters.hpp"

namespace fracspan::detail::model {

/// Replaces each value by its rank among its column's increasing knots: 0 at the first knot, 8 at
/// the last, and linear between knots. Outside them it extrapolates at the mean slope, by at most
/// `overshoot` times their range. `knots` has one row per knot. NaN is preserved.
inline void convert_to_ranks(const float* knots, Size column_count, double overshoot,
                             float* values) {
  constexpr Size chunk_length = 256, last = rank_knot_count - 1;
  const auto max_excess = static_cast<float>(overshoot);
  for (Size start = 0; start < column_count; start += chunk_length) {
    const auto count = static_cast<Eigen::Index>(minimum(chunk_length, column_count - start));
    const auto knot = [&](Size k) {
      return Eigen::Map<const Eigen::ArrayXf>(knots + k * column_count + start, count);
    };
    Eigen::Map<Eigen::ArrayXf> x(values + start, count);
    const auto excess = (x - x.cwiseMax(knot(0)).cwiseMin(knot(last))) / (knot(last) - knot(0));
    Eigen::Array<float, Eigen::Dynamic, 1, 0, chunk_length> rank =
        x * 0.0F + excess.cwiseMax(-max_excess).cwiseMin(max_excess) * float{last};
    for (Size k = 0; k < last; ++k) {
      rank += ((x - knot(k)) / (knot(k + 1) - knot(k))).cwiseMax(0.0F).cwiseMin(1.0F);
    }
    x = rank;
  }
}

}  // namespace fracspan::detail::model
