#pragma once

#include <algorithm>

#include "fracspan/detail/counting/key_index.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// Sums a weight for each code, as FrequencyCounter counts.
class WeightedFrequencyCounter {
 public:
  /// Resets the state, for at most `max_added_count` codes, each below `cells`.
  void reset(std::uint64_t cells, Size max_added_count) {
    index_.reset(cells, max_added_count);
    totals_.reserve_zeroed(static_cast<Size>(std::min<std::uint64_t>(cells, max_added_count)));
  }

  /// Returns the buffer for the non-negative weights of the next `add`.
  double* next_weights(Size n) { return weights_.reserve(n); }

  template <class Code>
  void add(Size n, Code code) {
    double* codes = codes_.reserve(chunk_size);
    for_each_chunk<chunk_size>(n, [&](Size first, Size end) {
      fill(codes, end - first, [=](auto at) { return code(at.shifted(first)); });
      add_chunk(codes, weights_.data() + first, end - first);
    });
  }

  /// The number of distinct codes.
  Size distinct_count() const { return index_.size(); }

  /// Finalizes the counts, and returns each code's fraction of the total weight, or zeros if the
  /// total is 0.
  const double* probabilities() {
    double* totals = totals_.data();
    const double total = sum(distinct_count(), [=](auto at) { return at(totals); });
    if (total != 0) fill(totals, distinct_count(), [=](auto at) { return at(totals) / total; });
    return totals;
  }

  /// Finalizes the counts, and returns the entropy of the probabilities in nats.
  double entropy() { return compute_entropy_of_weights(probabilities(), distinct_count(), 1); }

 private:
  static constexpr Size chunk_size = 1024;

  void add_chunk(const double* codes, const double* weights, Size n) {
    Id* ids = ids_.reserve(chunk_size);
    index_.add(
        n, [=](Size i) { return static_cast<std::uint64_t>(static_cast<std::int64_t>(codes[i])); },
        ids);
    double* totals = totals_.data();
    for (Size i = 0; i < n; ++i) totals[ids[i]] += weights[i];
  }

  KeyIndex<std::uint64_t> index_;
  Buffer<Id> ids_;
  Buffer<double> codes_, weights_, totals_;
};

}  // namespace fracspan::detail
