#pragma once

#include <algorithm>

#include "fracspan/detail/counting/count_entropy.hpp"
#include "fracspan/detail/counting/histogram.hpp"
#include "fracspan/detail/counting/key_index.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// Counts how often each code occurs.
class FrequencyCounter {
 public:
  /// Resets the state, for at most `max_added_count` codes, each below `cells`.
  void reset(std::uint64_t cells, Size max_added_count) {
    total_ = 0;
    dense_ = cells <= 2 * max_added_count + 64;
    histogram_.reset(dense_ ? static_cast<Size>(cells) : max_added_count, max_added_count);
    if (!dense_) index_.reset(cells, max_added_count);
  }

  /// Adds code(at) at each of n positions: integers, as in the loops of loops.hpp.
  template <class Code>
  void add(Size n, Code code) {
    double* codes = codes_.reserve(chunk_size);
    const double offset = dense_ ? rounding_constant : 0.0;
    for_each_chunk<chunk_size>(n, [&](Size first, Size end) {
      fill(codes, end - first, [=](auto at) { return code(at.shifted(first)) + offset; });
      if (dense_)
        return increment(end - first, [=](Size i) { return static_cast<Id>(to_bits(codes[i])); });
      Id* ids = ids_.reserve(chunk_size);
      index_.add(
          end - first,
          [=](Size i) { return static_cast<std::uint64_t>(static_cast<std::int64_t>(codes[i])); },
          ids);
      add_ids(ids, end - first);
    });
  }

  /// Requires that the counter was reset with no more cells than codes.
  void add_ids(const Id* ids, Size n) {
    increment(n, [=](Size i) { return ids[i]; });
  }

  /// Finalizes the counts, and returns the number of distinct codes.
  Size finish() {
    Id* counts = histogram_.finish();
    if (!dense_) return index_.size();
    Size distinct_count = 0;
    for (Size cell = 0, cells = histogram_.cells(); cell < cells; ++cell) {
      const Id count = counts[cell];
      counts[distinct_count] = count;
      distinct_count += count != 0 ? 1 : 0;
    }
    return distinct_count;
  }

  /// Calls visit(code, count) for each distinct code. Call it instead of finish.
  template <class Visitor>
  void for_each_count(Visitor visit) {
    const Id* counts = histogram_.finish();
    for (Size i = 0, end = dense_ ? histogram_.cells() : index_.size(); i < end; ++i) {
      if (counts[i] != 0) visit(dense_ ? std::uint64_t{i} : index_.key(i), counts[i]);
    }
  }

  /// Finalizes the counts, and returns the codes' entropy in nats.
  double entropy(Estimator estimator = Estimator::plugin, double possible_count = 0) {
    const Size distinct_count = finish();
    return compute_count_entropy(estimator, histogram_.finish(), distinct_count, total_,
                                 possible_count);
  }

 private:
  static constexpr Size chunk_size = 1024;

  template <class CellAt>
  void increment(Size n, CellAt cell_at) {
    histogram_.add(n, cell_at);
    total_ += n;
  }

  bool dense_ = true;
  Size total_ = 0;
  Histogram histogram_;
  KeyIndex<std::uint64_t> index_;
  Buffer<Id> ids_;
  Buffer<double> codes_;
};

}  // namespace fracspan::detail
