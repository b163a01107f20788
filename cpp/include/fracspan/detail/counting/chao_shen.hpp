#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/common/bits.hpp"
#include "fracspan/detail/counting/key_index.hpp"
#include "fracspan/detail/simd/vector.hpp"

namespace fracspan::detail {

/// The terms of the Chao-Shen entropy, each times the total count. A term depends only on its own
/// count, the total, and how many counts are 1.
class ChaoShen {
 public:
  static constexpr Size tabulated = 32;
  static constexpr std::ptrdiff_t all_singletons = -1;

  static const ChaoShen& get() {
    static const ChaoShen table;
    return table;
  }

  /// For a total up to `tabulated`, the term of each count from 2 up. Those of 0 and 1 are zero,
  /// and the one at `all_singletons` stands for all counts of 1.
  const double* terms(Size total, Size singletons) const {
    return terms_.data() + starts_[total][singletons];
  }

  /// Returns the coverage-adjusted probability of a count of 1.
  static double get_unit_probability(Size total, Size singletons) {
    const auto n = static_cast<double>(total);
    return maximum(n - static_cast<double>(singletons), 1.0) / (n * n);
  }

  /// Maps the inclusion probability in k draws to that in 2k draws, or in 2k + 1 if
  /// `extra_draw_probability` is the cell's probability and not 0. Unlike 1 - (1 - q)^k, it has no
  /// cancellation.
  template <class T>
  static T double_draw_count(T inclusion_probability, T extra_draw_probability) {
    return mul_add(inclusion_probability * (2.0 - inclusion_probability),
                   1.0 - extra_draw_probability, extra_draw_probability);
  }

  /// The term of a cell whose probability is q.
  static double term(double q, Size total) {
    if (total == 0) return 0;
    const double expected = q * static_cast<double>(total);
    double inclusion_probability = expected > 40 ? 1.0 : 0.0;
    for (unsigned bit = bit_length(total); inclusion_probability != 1 && bit-- != 0;) {
      inclusion_probability =
          double_draw_count(inclusion_probability, (total >> bit & 1) != 0 ? q : 0.0);
    }
    return -std::log(q) * expected / inclusion_probability;
  }

  /// Adds to sums[g] the terms of counts[cell_offsets[i] + g], of which some may be 0. Each g takes
  /// a lane, and none affects another.
  template <Size Width, class Count, class XLogX>
  FRACSPAN_KERNEL static void add_terms_per_lane(const Count* counts, const Id* cell_offsets,
                                                 Size cell_count,
                                                 const std::array<Id, Width>& totals,
                                                 const std::array<Id, Width>& singletons,
                                                 const XLogX& x_log_x, double* sums) {
    constexpr Size vectors = ceil_div(Width, lanes);
    constexpr Size group_size = 32;
    using LaneArray = std::array<double, vectors * lanes>;
    const unsigned bit_count = bit_length(*std::max_element(totals.begin(), totals.end()));
    LaneArray units;
    units.fill(1.0);
    std::array<LaneArray, 32> bits;  // Of the totals, most significant first.
    LaneArray lane_totals{};
    for (Size g = 0; g < Width; ++g) {
      units[g] = get_unit_probability(maximum(totals[g], Id{1}), singletons[g]);
      lane_totals[g] = totals[g];
    }
    std::array<Vec, vectors> unit, log_unit, sum;
    unroll<vectors>([&](auto k) {
      unit[k] = load(units.data() + k * lanes);
      log_unit[k] = logarithm(unit[k]);
      sum[k] = splat(0.0);
      Vec remainder = load(lane_totals.data() + k * lanes);
      for (unsigned bit_index = 0; bit_index < bit_count; ++bit_index) {
        const auto bit_value = static_cast<double>(Id{1} << (bit_count - 1 - bit_index));
        store(bits[bit_index].data() + k * lanes,
              select_if_greater_equal(remainder, bit_value, 1.0));
        remainder = remainder - select_if_greater_equal(remainder, bit_value, bit_value);
      }
    });

    std::array<LaneArray, group_size> values, logs;
    for (Size first = 0; first < cell_count; first += group_size) {
      const Size size = minimum(group_size, cell_count - first);
      for (Size i = 0; i < size; ++i) {
        const Count* cell = counts + cell_offsets[first + i];
        store(values[i].data() + (vectors - 1) * lanes, splat(0.0));
        store(logs[i].data() + (vectors - 1) * lanes, splat(0.0));
        unroll<Width>([&](auto g) {
          values[i][g] = cell[g];
          logs[i][g] = x_log_x(cell[g]);
        });
      }
      for (Size i = 0; i < size; ++i) {
        std::array<Vec, vectors> q, inclusion_probability;
        unroll<vectors>([&](auto k) {
          q[k] = load(values[i].data() + k * lanes) * unit[k];
          inclusion_probability[k] = q[k] * load(bits[0].data() + k * lanes);
        });
        for (unsigned bit_index = 1; bit_index < bit_count; ++bit_index) {
          unroll<vectors>([&](auto k) {
            inclusion_probability[k] = double_draw_count(
                inclusion_probability[k], q[k] * load(bits[bit_index].data() + k * lanes));
          });
        }
        unroll<vectors>([&](auto k) {
          const Vec log = mul_add(load(values[i].data() + k * lanes), log_unit[k],
                                  load(logs[i].data() + k * lanes));
          sum[k] = sum[k] + log / maximum(inclusion_probability[k], 1e-100);
        });
      }
    }
    LaneArray lane_sums;
    unroll<vectors>([&](auto k) {
      store(lane_sums.data() + k * lanes, sum[k] * unit[k] * load(lane_totals.data() + k * lanes));
    });
    for (Size g = 0; g < Width; ++g) sums[g] -= lane_sums[g];
  }

 private:
  FRACSPAN_NOINLINE ChaoShen() {
    Size next = 0;
    for (Size total = 0; total <= tabulated; ++total) {
      for (Size singletons = 0; singletons <= total; ++singletons) {
        const double unit = total < 2 ? 1.0 : get_unit_probability(total, singletons);
        terms_[next] = static_cast<double>(singletons) * term(unit, total);
        starts_[total][singletons] = static_cast<std::uint16_t>(next + 1);
        next += 3;
        for (Size count = 2; count + singletons <= total; ++count) {
          terms_[next++] = count == total ? 0.0 : term(static_cast<double>(count) * unit, total);
        }
      }
    }
  }

  static constexpr Size rows = (tabulated + 1) * (tabulated + 2) / 2;
  std::array<std::array<std::uint16_t, tabulated + 1>, tabulated + 1> starts_{};
  std::array<double, 3 * rows + (tabulated - 1) * tabulated*(tabulated + 1) / 6> terms_{};
};

}  // namespace fracspan::detail
