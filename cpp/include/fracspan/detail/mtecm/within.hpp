#pragma once

#include <algorithm>

#include "fracspan/detail/mtecm/channel_counts.hpp"
#include "fracspan/detail/mtecm/row_entropies.hpp"

namespace fracspan::detail {

/// The entropy of the next state given the present one, averaged over a case's channels.
class WithinEntropy {
 public:
  WithinEntropy(Estimator estimator, std::uint64_t possible_states)
      : estimator_(estimator), walks_({{}, {estimator, possible_states}}) {}

  /// Writes one value per span.
  FRACSPAN_NOINLINE void compute(Transitions& transitions, const Spans& spans, double* out) {
    const bool plugin = estimator_ == Estimator::plugin;
    if (transitions.channels() > 1 || (!plugin && estimator_ != Estimator::chao_shen)) {
      return walk_rows(transitions, spans, out);
    }
    // The algorithm depends on the data. Reserve for all of them now, so that none allocates later.
    const Size max_width = get_max_group_width(transitions, spans, max_group_width);
    counts_[0].reserve(transitions, max_width);
    walks_[0].walker.reserve(transitions, minimum(max_width, RowWalker::max_span_count));
    walks_[0].rows.start(transitions, minimum(max_width, RowWalker::max_span_count));
    if (plugin) sum_row_logs(transitions, spans.max_lag());

    const bool in_matrix = ChannelCounts::fits_matrix(transitions);
    if (!in_matrix && (!plugin || transitions.max_row_size() >= XLogXTable::tabulated)) {
      return walk_rows(transitions, spans, out);
    }
    if (!in_matrix) transitions.sort_visits();
    const Size threads = choose_span_thread_count(transitions, spans, 0.4);
    // A compiler may round Chao-Shen's sums of two widths differently, so the length alone decides.
    const Size group_count = plugin ? threads : transitions.length() < 50'000 ? 1 : 2;
    const Size width = minimum(max_width, maximum(spans.size() / group_count, Size{1}));
    for_each_group<max_group_width>(
        transitions, spans, width, threads, counts_, [&](ChannelCounts& counts, auto group) {
          counts.reserve(transitions, group.width);
          auto totals = in_matrix ? counts.sum_from_matrix(transitions, group, !plugin)
                                  : counts.sum_logs_by_rows(transitions, group);
          FRACSPAN_NO_UNROLL
          for (Size g = 0; g < group.width; ++g) {
            const double total =
                plugin ? row_logs_.data()[group.first_span + g] - totals[g] : totals[g];
            totals[g] = total < 0.5 ? 0.0 : total;  // Less than 2 ln 2 can only be rounding.
          }
          write_entropies(transitions, group, totals.data(), out);
        });
  }

 private:
  struct Walk {
    RowWalker walker;
    RowEntropies rows;
  };

  FRACSPAN_NOINLINE void walk_rows(Transitions& transitions, const Spans& spans, double* out) {
    RowWalker::for_each_group(transitions, spans, walks_, [&](Walk& walk, auto group) {
      walk.rows.start(transitions, group.width);
      walk.walker.walk(transitions, group, [&](const auto& row) { walk.rows.add(row); }, [] {});
      write_entropies(transitions, group, walk.rows.totals(), out);
    });
  }

  /// The sum of R ln R at each span, for one channel.
  void sum_row_logs(const Transitions& transitions, Size max_span) {
    const XLogXTable& x_log_x = XLogXTable::get();
    double* by_span = row_logs_.reserve(max_span + 1);
    Id* dropped = dropped_.acquire_zeroed(transitions.max_state_count());
    const Id* last = transitions.ids() + transitions.length();
    double total = 0;
    for (Size state = 0; state < transitions.states(); ++state) {
      total += x_log_x(transitions.row_size(state));
    }
    // Each span takes one more time from its row, and gives it to that row's cell for the end
    // state.
    for (Size span = 1; span <= max_span; ++span) {
      const Id state = *(last - span);
      const Id dropped_count = dropped[state]++;
      const Id remaining_count = transitions.row_size(state) - dropped_count;
      total += (x_log_x(remaining_count - 1) - x_log_x(remaining_count)) +
               (x_log_x(dropped_count + 1) - x_log_x(dropped_count));
      by_span[span] = total;
    }
    for (Size span = 1; span <= max_span; ++span) dropped[*(last - span)] = 0;
    dropped_.release_zeroed();
  }

  Estimator estimator_;
  PerThread<ChannelCounts> counts_;
  PerThread<Walk> walks_;
  Buffer<Id> dropped_;
  Buffer<double> row_logs_;
};

}  // namespace fracspan::detail
