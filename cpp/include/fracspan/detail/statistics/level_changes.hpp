#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/common/bits.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// Counts the t at which the predicate x[t] < level(at) differs from that at t + 1. NaN if x has a
/// gap.
///
/// The series is read in rows, and each column accumulates its predicate values as the bits of a
/// double. Consecutive samples are then the same bit of adjacent columns.
template <class Level>
FRACSPAN_KERNEL double count_changes(const double* x, Size n, const Level level) {
  constexpr Size unroll_count = 4;
  constexpr Size width = unroll_count * lanes;
  constexpr Size max_row_count = 51;
  const auto is_below_level = [&](Size t) -> std::uint64_t {
    return x[t] < level(ScalarCursor{t});
  };
  Size change_count = 0;
  double gaps = 0;
  Size t = 0;
  while (const Size rows = minimum(max_row_count, (n - 1 - t) / width)) {
    std::array<Vec, unroll_count> bit_fields;
    unroll<unroll_count>([&](auto i) { bit_fields[i] = splat(0.0); });
    for (const Size end = t + rows * width; t < end; t += width) {
      unroll<unroll_count>([&](auto i) {
        const WideCursor at{t + i * lanes};
        bit_fields[i] =
            mul_add(bit_fields[i], 2.0, mul_add(at(x), 0.0, select_if_less(at(x), level(at), 1.0)));
      });
    }
    gaps += lane_sum(bit_fields[0] + bit_fields[1] + bit_fields[2] + bit_fields[3]) * 0.0;
    std::array<double, width> columns;
    unroll<unroll_count>(
        [&](auto i) { store(columns.data() + i * lanes, bit_fields[i] + rounding_constant); });
    for (Size i = 1; i < width; ++i)
      change_count += popcount(to_bits(columns[i - 1]) ^ to_bits(columns[i]));
    const std::uint64_t next_rows = to_bits(columns[0]) << 1 | is_below_level(t);
    change_count += popcount((to_bits(columns[width - 1]) ^ next_rows) << (64 - rows));
    if (rows == max_row_count) check_interrupt(rows * width);
  }
  const auto [tail_changes, tail_gaps] = sums<2, narrow_lanes>(n - 1 - t, [=](auto from_t) {
    const auto below = [&](auto at) { return select_if_less(at(x), level(at), 1.0); };
    const auto at = from_t.shifted(t);
    return std::array{absolute_value(below(at) - below(at.shifted(1))), at(x) * 0.0};
  });
  return static_cast<double>(change_count) + tail_changes + gaps + tail_gaps + x[n - 1] * 0.0;
}

}  // namespace fracspan::detail
