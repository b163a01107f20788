#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/counting/count_entropy.hpp"
#include "fracspan/detail/mtecm/row_walker.hpp"
#include "fracspan/detail/mtecm/smoothing.hpp"

namespace fracspan::detail {

/// The divergence of every channel from every other.
///
/// For each source state, the channels that visit it put their logs in a table with a line for each
/// cell. A channel's sums against all the others are then sums of whole lines.
class PairDivergence {
 public:
  /// Writes a k x k matrix for each span of the group; [p, q] is D(p || q).
  template <class Group>
  FRACSPAN_NOINLINE void compute(const Transitions& transitions, Group group,
                                 const Smoothing& smoothing, double* out) {
    channel_count_ = transitions.channels();
    double* matrices = out + group.first_result * channel_count_ * channel_count_;
    std::fill_n(matrices, Group::width * channel_count_ * channel_count_, 0.0);
    reserve(transitions, Group::width);
    walker_.walk(
        transitions, group, [&](const auto& row) { store_row(row); },
        [&] { add_state(Group::width, smoothing, matrices); });
    line_by_cell_.release_zeroed();
    for (Size g = 0; g < Group::width; ++g) {
      finish(matrices + g * channel_count_ * channel_count_,
             transitions.length() - group.first_span - g, smoothing);
    }
  }

 private:
  struct Edge {
    Id line, slot, count;
  };
  struct Member {
    Size channel, first_edge, end_edge;
    std::array<Id, RowWalker::max_span_count> totals;
  };

  FRACSPAN_NOINLINE void reserve(const Transitions& transitions, Size width) {
    const Size cells = RowWalker::cells(transitions, width);
    const Size max_edge_count =
        channel_count_ * width * minimum(transitions.length(), transitions.max_state_count());
    line_by_cell_.acquire_zeroed(cells);
    cell_by_line_.reserve(cells);
    edges_.reserve(max_edge_count);
    members_.reserve(channel_count_);
    sums_.reserve(3 * width * round_up(channel_count_, lanes));
    // Reserves for the worst case, up to a limit, so that a later case allocates nothing.
    logs_.reserve(
        minimum(minimum(cells, max_edge_count) * round_up(channel_count_, lanes), Size{1} << 20));
    member_count_ = edge_count_ = line_count_ = 0;
  }

  template <Size Width>
  void store_row(const TransitionRow<Width>& row) {
    Member& member = members_.data()[member_count_++];
    member = {row.channel, edge_count_, edge_count_ + row.size, {}};
    std::copy(row.totals.begin(), row.totals.end(), member.totals.begin());
    for (Size i = 0; i < row.size; ++i) {
      const Id cell = row.cells[i];
      Id& line = line_by_cell_.data()[cell];
      if (line == 0) {
        cell_by_line_.data()[line_count_] = cell;
        line = static_cast<Id>(++line_count_);
      }
      edges_.data()[edge_count_++] = {line - 1, row.get_span_slot(cell), row.counts[cell]};
    }
  }

  /// With a pseudocount this adds to C(p, q) = sum of R p ln q, and without one to D itself.
  FRACSPAN_NOINLINE void add_state(Size width, const Smoothing& smoothing, double* matrices) {
    const Size row_stride = round_up(member_count_, lanes);
    const Member* members = members_.data();
    double* totals = sums_.reserve_zeroed(3 * width * row_stride);
    double* cell_logs = totals + width * row_stride;
    double* row_logs = cell_logs + width * row_stride;
    const bool smoothed = smoothing.beta() > 0;
    const double* logs = tabulate_logs(width, row_stride, smoothing, cell_logs, row_logs);

    for (Size p = 0; p < member_count_; ++p) {
      const Member& member = members[p];
      std::fill_n(totals, width * row_stride, 0.0);
      for (Size e = member.first_edge; e < member.end_edge; ++e) {
        const Edge edge = edges_.data()[e];
        const double* line = logs + edge.line * row_stride;
        double* total = totals + edge.slot * row_stride;
        const double count = edge.count;
        for (Size q = 0; q < row_stride; q += lanes) {
          const Vec log = load(line + q);
          const Vec term = smoothed ? log : select_if_less(log, unvisited, line[p] - log);
          store(total + q, mul_add(term, count, load(total + q)));
        }
      }
      for (Size g = 0; g < width; ++g) {
        double* out = matrices + (g * channel_count_ + member.channel) * channel_count_;
        const double weight = smoothed ? smoothing.row(member.totals[g]).weight : 1.0;
        for (Size q = 0, i = g * row_stride; q < member_count_; ++q, ++i) {
          out[members[q].channel] +=
              weight * (totals[i] + cell_logs[i]) - member.totals[g] * row_logs[i];
        }
      }
      check_interrupt((member.end_edge - member.first_edge + width) * row_stride);
    }
    for (Size line = 0; line < line_count_; ++line)
      line_by_cell_.data()[cell_by_line_.data()[line]] = 0;
    member_count_ = edge_count_ = line_count_ = 0;
  }

  const double* tabulate_logs(Size width, Size row_stride, const Smoothing& smoothing,
                              double* cell_logs, double* row_logs) {
    const bool smoothed = smoothing.beta() > 0;
    const XLogXTable& x_log_x = XLogXTable::get();
    double* logs = logs_.reserve(line_count_ * row_stride);
    std::fill_n(logs, line_count_ * row_stride, smoothed ? 0.0 : unvisited);
    for (Size q = 0; q < member_count_; ++q) {
      const Member& member = members_.data()[q];
      for (Size e = member.first_edge; e < member.end_edge; ++e) {
        const Edge edge = edges_.data()[e];
        const Id total = member.totals[edge.slot];
        const double log = smoothed ? smoothing.cell_log(edge.count)
                                    : x_log_x(edge.count) / edge.count - x_log_x(total) / total;
        logs[edge.line * row_stride + q] = log;
        cell_logs[edge.slot * row_stride + q] += smoothing.beta() * log;
      }
      for (Size g = 0; smoothed && g < width; ++g) {
        row_logs[g * row_stride + q] = smoothing.row(member.totals[g]).log;
      }
    }
    return logs;
  }

  FRACSPAN_NOINLINE void finish(double* matrix, Size transitions,
                                const Smoothing& smoothing) const {
    const auto count = static_cast<double>(transitions);
    for (Size p = 0; p < channel_count_; ++p, matrix += channel_count_) {
      const double self_term = matrix[p];
      for (Size q = 0; q < channel_count_; ++q) {
        matrix[q] =
            (smoothing.beta() > 0 ? maximum(0.0, self_term - matrix[q]) : matrix[q]) / count;
      }
    }
  }

  static constexpr double unvisited = 1.0;  // No probability has this logarithm.

  Size channel_count_ = 0, member_count_ = 0, edge_count_ = 0, line_count_ = 0;
  RowWalker walker_;
  Buffer<Id> line_by_cell_, cell_by_line_;
  Buffer<Edge> edges_;
  Buffer<Member> members_;
  Buffer<double> logs_, sums_;
};

}  // namespace fracspan::detail
