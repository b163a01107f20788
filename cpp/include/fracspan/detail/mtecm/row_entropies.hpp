#pragma once

#include <array>

#include "fracspan/detail/counting/count_entropy.hpp"
#include "fracspan/detail/mtecm/row_walker.hpp"

namespace fracspan::detail {

/// Sums R H over the rows of a walk, by any estimator.
class RowEntropies {
 public:
  RowEntropies(Estimator estimator, std::uint64_t possible_states)
      : estimator_(estimator), possible_states_(static_cast<double>(possible_states)) {}

  void start(const Transitions& transitions, Size width) {
    totals_.fill(0);
    if (estimator_ == Estimator::plugin) return;
    by_span_stride_ = transitions.max_state_count();
    by_span_.reserve(by_span_stride_ * width);
  }

  template <Size Width>
  void add(const TransitionRow<Width>& row) {
    if (estimator_ != Estimator::plugin) return estimate(row);
    const XLogXTable& x_log_x = *x_log_x_;
    std::array<double, Width> row_sums;
    unroll<Width>([&](auto g) { row_sums[g] = x_log_x(row.totals[g]); });
    for (Size i = 0; i < row.size; ++i) {
      row_sums[row.get_span_slot(row.cells[i])] -= x_log_x(row.counts[row.cells[i]]);
    }
    unroll<Width>([&](auto g) { totals_[g] += row_sums[g]; });
  }

  /// One for each span of the group.
  const double* totals() const { return totals_.data(); }

 private:
  template <Size Width>
  FRACSPAN_NOINLINE void estimate(const TransitionRow<Width>& row) {
    std::array<Size, Width> nonzero_counts{};
    Id* counts = by_span_.data();
    for (Size i = 0; i < row.size; ++i) {
      const Id g = row.get_span_slot(row.cells[i]);
      counts[g * by_span_stride_ + nonzero_counts[g]++] = row.counts[row.cells[i]];
    }
    for (Size g = 0; g < Width; ++g) {
      if (nonzero_counts[g] == 0) continue;
      totals_[g] +=
          row.totals[g] * compute_count_entropy(estimator_, counts + g * by_span_stride_,
                                                nonzero_counts[g], row.totals[g], possible_states_);
    }
  }

  Estimator estimator_;
  double possible_states_;
  const XLogXTable* x_log_x_ = &XLogXTable::get();
  std::array<double, RowWalker::max_span_count> totals_{};
  Size by_span_stride_ = 0;
  Buffer<Id> by_span_;
};

/// Turns a group's sums of R H into means over the transitions.
template <class Group>
void write_entropies(const Transitions& transitions, Group group, const double* totals,
                     double* out) {
  FRACSPAN_NO_UNROLL
  for (Size g = 0; g < Group::width; ++g) {
    const Size count = transitions.channels() * (transitions.length() - group.first_span - g);
    out[group.first_result + g] = totals[g] / static_cast<double>(count);
  }
}

}  // namespace fracspan::detail
