#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/mtecm/span_groups.hpp"

namespace fracspan::detail {

/// The transitions out of one state in one channel, at a group of spans.
template <Size Width>
struct TransitionRow {
  /// A cell stands for a target state at one span of the group.
  static constexpr Id row_stride = Width > 2 ? 8 : Width;
  static Id get_span_slot(Id cell) { return cell % row_stride; }

  Id source;
  Size channel;
  const Id* cells;   // Those that were visited.
  const Id* counts;  // By cell.
  Size size;
  std::array<Id, Width> totals;
};

/// Counts one row of the transition matrices at a time: nothing here has a size of states squared.
class RowWalker {
 public:
  static constexpr Size max_span_count = 5;

  /// The size of a table by cell that serves any data of this shape.
  static Size cells(const Transitions& transitions, Size width) {
    return (transitions.max_state_count() + 1) * (width > 2 ? 8 : width);
  }

  /// Calls count(worker, group) with groups that suit a walk. They are the same on any number of
  /// threads, since a compiler may round the sums of two widths differently.
  template <class Worker, class Count>
  static void for_each_group(Transitions& transitions, const Spans& spans,
                             PerThread<Worker>& workers, const Count& count) {
    transitions.sort_visits();
    detail::for_each_group<max_span_count>(
        transitions, spans, get_max_group_width(transitions, spans, max_span_count),
        choose_span_thread_count(transitions, spans, 1.5), workers, count);
  }

  void reserve(const Transitions& transitions, Size width) {
    counts_.acquire_zeroed(cells(transitions, width));
    counts_.release_zeroed();
    visited_cells_.reserve(cells(transitions, width));
  }

  /// Calls on_row for each state and each channel that visits it, and on_state after each state.
  /// The visits must be sorted.
  template <class Group, class OnRow, class OnState>
  void walk(const Transitions& transitions, Group group, OnRow on_row, OnState on_state) {
    using Row = TransitionRow<Group::width>;
    reserve(transitions, Group::width);
    Id* counts = counts_.acquire_zeroed(0);
    const Id* visited_cells = visited_cells_.data();
    Id* end_state_counts = counts + Size{transitions.end_state()} * Row::row_stride;
    const Id* targets = transitions.ids() + group.first_span;
    Row row{0, 0, visited_cells, counts, 0, {}};
    std::fill_n(end_state_counts, Group::width, 1);  // Never zero, so never listed as visited.
    for (Id state = 0; state < transitions.states(); ++state) {
      row.source = state;
      transitions.for_each_channel_row(state, [&](Size channel, Transitions::Visits visits) {
        row.channel = channel;
        const auto size = static_cast<Id>(visits.size());
        row.size = count_row<Group::width>(targets, visits.begin, visits.end, transitions.states());
        unroll<Group::width>([&](auto g) {
          row.totals[g] = size + 1 - end_state_counts[g];
          end_state_counts[g] = 1;
        });
        on_row(static_cast<const Row&>(row));
        for (Size i = 0; i < row.size; ++i) counts[visited_cells[i]] = 0;
      });
      on_state();
      if (transitions.visit_count() > 65536)
        check_interrupt(transitions.row_size(state) * Group::width);
    }
    std::fill_n(end_state_counts, Group::width, 0);
    counts_.release_zeroed();
  }

 private:
  using Visit = Transitions::Visit;

  template <Size Width>
  FRACSPAN_KERNEL Size count_row(const Id* targets, const Visit* visit, const Visit* end,
                                 Size states) {
    constexpr Id row_stride = TransitionRow<Width>::row_stride;
    Id* counts = counts_.data();
    Id* visited_cells = visited_cells_.data();
    Size size = 0;
    // In a long row, it is faster to look for the visited cells afterwards.
    if (static_cast<Size>(end - visit) > states) {
      for (; visit != end; ++visit) {
        const Id* target = targets + visit->position;
        unroll<Width>([&](auto g) { ++(counts + g)[Size{target[g]} * row_stride]; });
      }
      for (Size first = 0; first < states * row_stride; first += row_stride) {
        unroll<Width>([&](auto g) {
          visited_cells[size] = static_cast<Id>(first + g);
          size += counts[first + g] != 0 ? 1 : 0;
        });
      }
    }
    for (; visit != end; ++visit) {
      const Id* target = targets + visit->position;
      unroll<Width>([&](auto g) {
        const Id cell = target[g] * row_stride + static_cast<Id>(g);
        visited_cells[size] = cell;
        size += counts[cell]++ == 0 ? 1 : 0;
      });
    }
    return size;
  }

  Buffer<Id> counts_, visited_cells_;
};

}  // namespace fracspan::detail
