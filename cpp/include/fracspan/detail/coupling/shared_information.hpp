#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/counting/count_entropy.hpp"
#include "fracspan/detail/counting/histogram.hpp"

namespace fracspan::detail {

/// The mutual information of a source's state and a target's state one span later, conditional on
/// the target's present state. At span 0 there is no condition.
///
/// With S(...) the sum of v ln v over the counts v of those states together, n times the result is
/// S(later, condition, source) - S(condition, source) - [S(later, given) - S(condition)]. The
/// correction subtracts the same for rotations of the source, in which the bracket cancels.
class SharedInformation {
 public:
  explicit SharedInformation(bool corrected) : rotations_(corrected ? max_rotation_count : 1) {}

  /// For sequences of n states that are numbered below `states`. `is_conditional` if the spans are
  /// above 0.
  void reset(Size n, Size states, bool is_conditional) {
    n_ = n;
    states_ = states;
    condition_states_ = is_conditional ? states : 1;
    row_size_ = saturating_product(states, condition_states_);
    dense_ = saturating_product(row_size_, states) <= minimum(4 * std::uint64_t{n}, max_cell_count);
    bundle_size_ = 1;
    if (!dense_) return;
    // Summing a row of the table costs about as much as counting 48 samples.
    for (Size rows = states * states;
         bundle_size_ < minimum(rotations_, Size{3}) && rows <= n / 48 &&
         rows * row_size_ <= 4096 && rows * row_size_ <= n / 3;
         rows *= states) {
      ++bundle_size_;
    }
  }

  /// The states must outlive the calls for this source.
  void set_source(const Id* source) {
    source_ = source;
    if (!dense_) return;
    Id* bundles = bundles_.reserve_zeroed(ceil_div(rotations_, bundle_size_) * n_);
    for (Size r = 0; r < rotations_; ++r) {
      Id* bundle = bundles + r / bundle_size_ * n_;
      const auto weight = static_cast<Id>(row_size_ * get_row_count(r % bundle_size_));
      for_rotation(r, n_, [=](Size t, const Id* states, Size count) {
        for (Size i = 0; i < count; ++i) bundle[t + i] += states[i] * weight;
      });
    }
  }

  double compute_for_target(const Id* target, Size span) {
    const Size n = n_ - span;
    const double unconditioned = dense_ ? count_dense(target, span) : count_sparse(target, span);
    if (rotations_ == 1) return maximum(0.0, terms_[0] - unconditioned) / static_cast<double>(n);
    double excess = 0;
    for (Size r = 1; r < rotations_; ++r) excess += terms_[0] - terms_[r];
    return excess / static_cast<double>((rotations_ - 1) * n);
  }

 private:
  static constexpr Size max_rotation_count = 9;
  static constexpr std::uint64_t max_cell_count = std::uint64_t{1} << 30;

  Size get_row_count(Size rotations) const {
    Size rows = 1;
    for (Size r = 0; r < rotations; ++r) rows *= states_;
    return rows;
  }

  /// Calls visit(t, states, count) over the first n times of the source at rotation r. Rotation 0
  /// is none, and the others are by 9, 11, 13 and 15 32nds of the length, each way.
  template <class Visit>
  void for_rotation(Size r, Size n, Visit visit) const {
    const auto shift =
        static_cast<Size>(r == 0 ? 0 : std::uint64_t{n_} * (7 + (r + 1) / 2 * 2) / 32);
    const Size wrap = r % 2 == 1 ? shift : n_ - shift;
    const Size wrapped_count = minimum(wrap, n);
    for_each_chunk(wrapped_count,
                   [&](Size t, Size end) { visit(t, source_ + (n_ - wrap) + t, end - t); });
    for_each_chunk(n - wrapped_count,
                   [&](Size t, Size end) { visit(wrapped_count + t, source_ + t, end - t); });
  }

  /// For few states. One increment counts a bundle of rotations: the table has a row for each
  /// combination of their states, and a column for each transition of the target.
  double count_dense(const Id* target, Size span) {
    const Size n = n_ - span;
    const Id* columns = target;
    if (span != 0) {
      Id* transition_codes = transitions_.reserve(n);
      for_each_index(n, [=, states = static_cast<Id>(states_)](Size t) {
        transition_codes[t] = target[t + span] * states + target[t];
      });
      columns = transition_codes;
    }
    const Id* table = nullptr;
    for (Size first = 0; first < rotations_; first += bundle_size_) {
      const Size size = minimum(bundle_size_, rotations_ - first);
      const Size rows = get_row_count(size);
      const Id* bundle = bundles_.data() + first / bundle_size_ * n_;
      histogram_.reset(rows * row_size_, n);
      for_each_chunk(n, [&](Size t, Size end) {
        histogram_.add(end - t, [a = bundle + t, b = columns + t](Size i) { return a[i] + b[i]; });
      });
      const Id* counts = histogram_.finish();
      for (Size r = 0; r < size; ++r) {
        table = size == 1 ? counts : sum_rows(counts, rows, get_row_count(r), states_);
        terms_[first + r] = conditional_sum(table, states_);
      }
    }
    return rotations_ == 1 ? conditional_sum(sum_rows(table, states_, 1, 1), 1) : 0.0;
  }

  /// Adds row i of `counts` to row i / stride % output_rows of a new table.
  FRACSPAN_KERNEL const Id* sum_rows(const Id* counts, Size rows, Size stride, Size output_rows) {
    const Size width = row_size_;
    Id* table = table_.reserve_zeroed(output_rows * width);
    for (const Id* end = counts + rows * width; counts != end;) {
      for (Id* row = table; row != table + output_rows * width; row += width) {
        for (Size i = 0; i < stride; ++i, counts += width) add_row(counts, width, row);
      }
    }
    return table;
  }

  static void add_row(const Id* __restrict from, Size width, Id* __restrict sums) {
    for (Size i = 0; i < width; ++i) sums[i] += from[i];
  }

  /// S(later, condition, row) - S(condition, row).
  double conditional_sum(const Id* table, Size rows) const {
    const XLogXTable& x_log_x = *x_log_x_;
    double total = 0;
    for (Size row = 0; row < rows; ++row, table += row_size_) {
      for (Size condition = 0; condition < condition_states_; ++condition) {
        Size count = 0;
        double cell_sum = 0;
        for (Size cell = condition; cell < row_size_; cell += condition_states_) {
          count += table[cell];
          cell_sum += x_log_x(table[cell]);
        }
        total += cell_sum - x_log_x(count);
      }
      if (row_size_ > 1024) check_interrupt(row_size_);
    }
    return total;
  }

  /// For many states: only the combinations that occur get an id and a count.
  double count_sparse(const Id* target, Size span) {
    const Size n = n_ - span;
    const Id* condition = span != 0 ? target : condition_.reserve_zeroed(n);
    Id* transitions = transitions_.reserve(n);
    Id* rotated = bundles_.reserve(n);
    Id* cells = table_.reserve(n);
    const double transition_sum =
        joint_sum(condition, condition_states_, target + span, n, transitions);
    const Size transition_count = index_.size();
    for (Size r = 0; r < rotations_; ++r) {
      for_rotation(r, n, [rotated](Size t, const Id* states, Size count) {
        std::copy_n(states, count, rotated + t);
      });
      terms_[r] = joint_sum(transitions, transition_count, rotated, n, cells) -
                  joint_sum(condition, condition_states_, rotated, n, cells);
    }
    return rotations_ == 1 ? transition_sum - sum_of_counts(condition, condition_states_, n) : 0.0;
  }

  /// S(first, second), where `first` is numbered below `count`. Writes the ids of the combinations
  /// to `ids`.
  double joint_sum(const Id* first, Size count, const Id* second, Size n, Id* ids) {
    const std::uint64_t states = states_;
    index_.reset(count * states, n);
    index_.add(n, [=](Size t) { return first[t] * states + second[t]; }, ids);
    return sum_of_counts(ids, index_.size(), n);
  }

  double sum_of_counts(const Id* ids, Size cells, Size n) {
    histogram_.reset(cells, n);
    for_each_chunk(n, [&](Size t, Size end) {
      histogram_.add(end - t, [chunk = ids + t](Size i) { return chunk[i]; });
    });
    const Id* counts = histogram_.finish();
    double total = 0;
    for (Size cell = 0; cell < cells; ++cell) total += (*x_log_x_)(counts[cell]);
    return total;
  }

  Size rotations_;
  Size n_ = 0, states_ = 0, condition_states_ = 0, row_size_ = 0, bundle_size_ = 1;
  bool dense_ = true;
  const Id* source_ = nullptr;
  std::array<double, max_rotation_count>
      terms_{};  // S(later, condition, source) - S(condition, source)
  const XLogXTable* x_log_x_ = &XLogXTable::get();
  Histogram histogram_;
  KeyIndex<std::uint64_t> index_;
  Buffer<Id> bundles_, transitions_, table_, condition_;
};

}  // namespace fracspan::detail
