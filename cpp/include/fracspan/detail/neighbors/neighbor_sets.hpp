#pragma once

#include <algorithm>

#include "fracspan/detail/neighbors/bit_row.hpp"
#include "fracspan/detail/neighbors/neighbors.hpp"

namespace fracspan::detail {

/// Builds the set of times at which a series is within a tolerance of one sample, 64 per operation.
///
/// Those samples are an interval of ranks (see Neighbors), so the set is the difference of two sets
/// of lowest-ranked samples. These are stored at evenly spaced ranks, which keeps the memory
/// linear, and the samples between a stored rank and the requested one are toggled individually.
class NeighborSets {
 public:
  using Word = BitRow::Word;

  FRACSPAN_NOINLINE void load(const double* values, Size n) {
    sorter_.sort({values, n});
    row_stride_ = n / 64 + 1;
    const Size table_words = maximum(Size{1} << 16, 8 * n);
    for (spacing_bits_ = 0; (n >> spacing_bits_) * row_stride_ > table_words;) ++spacing_bits_;
    const Size spacing = Size{1} << spacing_bits_;
    Word* set = prefix_sets_.reserve(((n >> spacing_bits_) + 1) * row_stride_ + padding_words);
    std::fill_n(set, row_stride_, 0);
    for (Size rank = 0; rank + spacing <= n; rank += spacing) {
      set = std::copy_n(set, row_stride_, set + row_stride_) - row_stride_;
      toggle(rank, rank + spacing, set);
      check_interrupt(spacing);
    }
    matches_.reserve_zeroed(row_stride_ + padding_words);
  }

  const Sorter& sorted() const { return sorter_; }

  /// Keeps bit j of `row` only if the sample at `first_time` + j is a neighbor of the sample at
  /// `query_time`. Returns whether any bit remains.
  FRACSPAN_KERNEL bool intersect(const Neighbors& neighbors, Size query_time, Size first_time,
                                 BitRow& row) {
    const Neighbors::Interval interval = neighbors.by_time()[query_time];
    const Size low = round_to_stored_rank(interval.begin);
    const Size high = round_to_stored_rank(interval.end);
    const auto read_difference = [superset = get_prefix_set(high),
                                  subset = get_prefix_set(low)](Size k) {
      return BitRow::load_block(superset + k) ^ BitRow::load_block(subset + k);
    };
    if (spacing_bits_ == 0) return row.intersect(read_difference, first_time);
    Word* matches = matches_.data();
    // A shifted read takes bits from one more word.
    for (Size k = first_time / 64, last = k + row.word_count(); k <= last;
         k += BitRow::block_words) {
      BitRow::store_block(matches + k, read_difference(k));
    }
    toggle(low, interval.begin, matches);
    toggle(high, interval.end, matches);
    return row.intersect_words(matches, first_time);
  }

 private:
  static constexpr Size padding_words = 2 * BitRow::block_words + 2;

  Size round_to_stored_rank(Size rank) const {
    const Size nearest = minimum(rank + (Size{1} << spacing_bits_) / 2, sorter_.size());
    return nearest >> spacing_bits_ << spacing_bits_;
  }

  const Word* get_prefix_set(Size rank) const {
    return prefix_sets_.data() + (rank >> spacing_bits_) * row_stride_;
  }

  /// Toggles the times of the samples between two ranks, which may be in either order.
  void toggle(Size rank, Size other_rank, Word* set) const {
    for (Size i = minimum(rank, other_rank), end = maximum(rank, other_rank); i < end; ++i) {
      const Id time = sorter_.time(i);
      set[time / 64] ^= Word{1} << time % 64;
    }
  }

  Sorter sorter_;
  Size row_stride_ = 0, spacing_bits_ = 0;
  Buffer<Word> prefix_sets_, matches_;
};

}  // namespace fracspan::detail
