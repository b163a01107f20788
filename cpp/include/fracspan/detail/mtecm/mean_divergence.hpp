#pragma once

#include <Eigen/Core>
#include <array>

#include "fracspan/detail/mtecm/smoothing.hpp"
#include "fracspan/detail/mtecm/transitions.hpp"

namespace fracspan::detail {

/// An optional output with a row for each channel.
struct ChannelRows {
  double* data = nullptr;
  Size row_stride = 0;
};

/// The mean divergence over all ordered pairs of k channels in O(k), for a positive pseudocount.
///
/// With C(p, q) = sum of R p ln q, the divergence is C(p, p) - C(p, q). C is bilinear, so its sum
/// over all pairs is one product of the weights and the logs, each pooled over the channels.
class MeanDivergence {
 public:
  /// Writes a value for each span of the group to each output. The entropies are the plug-in ones.
  /// The visits must be sorted.
  template <class Group>
  FRACSPAN_KERNEL void compute(const Transitions& transitions, Group group,
                               const Smoothing& smoothing, double* entropies, double* divergences,
                               ChannelRows entropies_by_channel) {
    constexpr Size width = Group::width;
    const Size cell_count = (transitions.max_state_count() + 1) * width;
    const Tables tables{counts_.acquire_zeroed(cell_count), pooled_.acquire_zeroed(cell_count),
                        transitions.ids() + group.first_span, transitions.end_state()};
    const auto k = static_cast<double>(transitions.channels());
    std::array<double, width> totals{}, magnitudes{};
    double* channel_totals = channel_totals_.reserve_zeroed(transitions.channels() * width);
    for (Id state = 0; state < transitions.states(); ++state) {
      std::array<RowSums, width> sums{};
      transitions.for_each_channel_row(state, [&](Size channel, Visits row) {
        add_row(tables, row, smoothing, sums, channel_totals + channel * width);
      });
      std::array<double, width> products{};
      for_each_target(tables, transitions.get_visits(state), [&](auto get_target) {
        unroll<width>([&](auto g) {
          Pooled& cell = tables.pooled[get_target(g) * width + g];
          products[g] += (cell[0] + smoothing.beta() * sums[g].weight_and_total[0]) * cell[1];
          cell = Pooled{};
        });
      });
      unroll<width>([&](auto g) {
        const RowSums& sum = sums[g];
        const double pair_term = products[g] - sum.weight_and_total[1] * sum.logs[0];
        totals[g] += k * (sum.cell_terms - sum.logs[1]) - pair_term;
        magnitudes[g] += sum.cell_terms;
      });
      if (transitions.visit_count() > 65536) check_interrupt(transitions.row_size(state) * width);
    }
    counts_.release_zeroed();
    pooled_.release_zeroed();
    for (Size g = 0; g < width; ++g) {
      const auto count = static_cast<double>(transitions.length() - group.first_span - g);
      const Size result = group.first_result + g;
      double entropy_total = 0;
      for (Size channel = 0; channel < transitions.channels(); ++channel) {
        const double total = channel_totals[channel * width + g];
        entropy_total += total;
        if (entropies_by_channel.data == nullptr) continue;
        entropies_by_channel.data[channel * entropies_by_channel.row_stride + result] =
            total / count;
      }
      entropies[result] = entropy_total / (k * count);
      const bool is_rounding_error = totals[g] <= 2e-14 * k * magnitudes[g];
      divergences[result] = is_rounding_error ? 0.0 : totals[g] / (k * (k - 1) * count);
    }
  }

 private:
  using Pair = Eigen::Array2d;
  using Pooled = std::array<double, 2>;  // The sums over channels of weight N and of the cell log.
  using Visits = Transitions::Visits;

  /// The tables have a cell for each target state and span, and are zero between rows.
  struct Tables {
    Id* counts;
    Pooled* pooled;
    const Id* targets;
    Size end_state;
  };

  /// Sums over the channels, for one source state and one span.
  struct RowSums {
    Pair weight_and_total = Pair::Zero();
    Pair logs = Pair::Zero();  // The row's log, and R times it.
    double cell_terms = 0;     // Of the cross entropy, weighted.
  };

  /// Calls body(get_target) so that get_target(g) covers each target of `visits` at span g at least
  /// once, by whichever is shorter of the visits and the list of states.
  template <class Body>
  static void for_each_target(const Tables tables, Visits visits, Body body) {
    if (visits.size() > tables.end_state) {
      FRACSPAN_NO_UNROLL
      for (Size state = 0; state < tables.end_state; ++state) body([=](Size) { return state; });
      return;
    }
    FRACSPAN_NO_UNROLL
    for (const Transitions::Visit* visit = visits.begin; visit != visits.end; ++visit) {
      body([target = tables.targets + visit->position](Size g) { return Size{target[g]}; });
    }
  }

  template <Size Width>
  static void add_row(const Tables tables, Visits row, const Smoothing& smoothing,
                      std::array<RowSums, Width>& sums, double* entropy_totals) {
    FRACSPAN_NO_UNROLL
    for (const Transitions::Visit* visit = row.begin; visit != row.end; ++visit) {
      const Id* target = tables.targets + visit->position;
      unroll<Width>([&](auto g) { ++tables.counts[Size{target[g]} * Width + g]; });
    }
    const auto get_cell = smoothing.get_cell_lookup();
    std::array<Pair, Width> factors;
    std::array<Pair, Width> terms;
    unroll<Width>([&](auto g) {
      const Size total = row.size() - std::exchange(tables.counts[tables.end_state * Width + g], 0);
      const Smoothing::Row smoothed = smoothing.row(total);
      const auto count = static_cast<double>(static_cast<Id>(total));
      factors[g] = Pair(0.0, 1.0) + smoothed.weight * Pair(1.0, 0.0);
      terms[g] = get_cell(total).terms * Pair(0.0, -1.0);
      const Pair one_and_count = Pair(1.0, 0.0) + count * Pair(0.0, 1.0);
      sums[g].weight_and_total += factors[g] * one_and_count;
      sums[g].logs += smoothed.log * one_and_count;
    });
    // A cell is cleared as it is read, so a repeated target adds the terms of 0, which are zero.
    for_each_target(tables, row, [&](auto get_target) {
      unroll<Width>([&](auto g) {
        const Size index = get_target(g) * Width + g;
        const Smoothing::Cell cell = get_cell(std::exchange(tables.counts[index], 0));
        terms[g] += cell.terms;
        Pair::Map(tables.pooled[index].data()) += cell.count_and_log * factors[g];
      });
    });
    unroll<Width>([&](auto g) {
      sums[g].cell_terms += terms[g][0] * factors[g][0];
      entropy_totals[g] += terms[g][1];
    });
  }

  Buffer<Id> counts_;
  Buffer<Pooled> pooled_;
  Buffer<double> channel_totals_;
};

}  // namespace fracspan::detail
