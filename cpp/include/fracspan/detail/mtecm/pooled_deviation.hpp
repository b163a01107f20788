#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/common/series.hpp"
#include "fracspan/detail/parallel/parallel_for.hpp"

// The mean and standard deviation of a long series, pooled from chunks that are computed in
// parallel.
namespace fracspan::detail {

inline constexpr Size min_pooled_length = Size{1} << 16;

FRACSPAN_NOINLINE inline MeanAndDeviation compute_pooled_deviation(const double* x, Size n,
                                                                   double scale,
                                                                   double approximate_mean) {
  std::array<MeanAndDeviation, 128> chunk_statistics;
  const Size chunk_size = round_up(ceil_div(n, chunk_statistics.size()), 8192);
  const Size chunk_count = ceil_div(n, chunk_size);
  const auto get_chunk_size = [=](Size i) { return minimum(chunk_size, n - i * chunk_size); };
  parallel_for(choose_thread_count(static_cast<double>(n) / 2, chunk_count), chunk_count,
               [&](Size /*thread*/, Size i) {
                 chunk_statistics[i] = {x + i * chunk_size, get_chunk_size(i), scale,
                                        approximate_mean};
               });
  MeanAndDeviation pooled = chunk_statistics[0];
  double total = 0;
  for (Size i = 0; i < chunk_count; ++i)
    total += chunk_statistics[i].correction * static_cast<double>(get_chunk_size(i));
  pooled.correction = total / static_cast<double>(n);
  double squares = 0;
  for (Size i = 0; i < chunk_count; ++i) {
    const auto size = static_cast<double>(get_chunk_size(i));
    const double shift = chunk_statistics[i].correction - pooled.correction;
    squares += (size - 1) * chunk_statistics[i].variance() + size * shift * shift;
  }
  pooled.sd = std::sqrt(squares / static_cast<double>(n - 1));
  return pooled;
}

/// Equivalent to MeanAndDeviation(x).
inline MeanAndDeviation compute_mean_and_deviation(const Series& x) {
  if (x.size < min_pooled_length || x.is_constant()) return MeanAndDeviation(x);
  return compute_pooled_deviation(x.data, x.size, x.scale, x.approximate_mean);
}

/// Equivalent to MeanAndDeviation::from_unscaled(x, n).
inline MeanAndDeviation compute_mean_and_deviation(const double* x, Size n) {
  if (n < min_pooled_length) return MeanAndDeviation::from_unscaled(x, n);
  const MeanAndDeviation uncentered = compute_pooled_deviation(x, n, 1.0, 0.0);
  if (std::abs(uncentered.correction) <= uncentered.sd) return uncentered;
  return compute_pooled_deviation(x, n, 1.0, uncentered.correction);
}

}  // namespace fracspan::detail
