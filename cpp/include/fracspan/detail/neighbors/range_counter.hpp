#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "fracspan/detail/neighbors/bucket_matcher.hpp"

namespace fracspan::detail {

/// Counts the matches of short templates in n times a power of log n steps, a bucket at a time.
class RangeCounter {
 public:
  static constexpr Size max_length = GridBuckets::max_length;

  void load(const Neighbors& neighbors) {
    neighbors_ = &neighbors;
    buckets_.assign_cells(neighbors);
  }

  /// The pairs of different templates of this length that match.
  std::uint64_t count_pairs(Templates templates, Size length) {
    return count(templates, length, nullptr);
  }

  /// Writes each template's matches, itself included, at the rank of its first sample.
  void count_per_template(Templates templates, Size length, double* by_rank) {
    count(templates, length, by_rank);
  }

 private:
  using Bucket = GridBuckets::Bucket;
  /// Each parallel item is the buckets that start in one of this many equal partitions of the
  /// templates.
  static constexpr Size partition_count = 128;

  FRACSPAN_NOINLINE std::uint64_t count(Templates templates, Size length, double* by_rank) {
    buckets_.arrange(*neighbors_, templates, length);
    delay_ = templates.delay;
    length_ = length;
    const Size n = neighbors_->size();
    const auto find_first_bucket = [&, size = ceil_div(n, partition_count)](Size item) {
      return std::partition_point(buckets_.begin(), buckets_.end(),
                                  [&](const Bucket& bucket) { return bucket.first < item * size; });
    };
    const Size threads = choose_thread_count(50.0 * static_cast<double>(n), partition_count);
    if (matchers_.size() < threads) matchers_.resize(threads);
    std::array<std::uint64_t, partition_count> pairs{};
    parallel_for(threads, partition_count, [&](Size thread, Size item) {
      pairs[item] = count_buckets(matchers_[thread], find_first_bucket(item),
                                  find_first_bucket(item + 1), by_rank);
    });
    return std::accumulate(pairs.begin(), pairs.end(), std::uint64_t{0});
  }

  std::uint64_t count_buckets(BucketMatcher& matcher, const Bucket* bucket, const Bucket* end,
                              double* by_rank) const {
    Size directions = 1;  // Offsets to adjacent buckets, in order, with zero in the middle.
    for (Size d = 1; d < length_; ++d) directions *= 3;
    std::array<const Bucket*, 27> cursors{};
    std::uint64_t pairs = 0;
    for (; bucket != end; ++bucket) {
      matcher.start(*neighbors_, buckets_, *bucket, length_, delay_);
      const auto add = [&](Size first_direction, Size end_direction) {
        for (Size direction = first_direction; direction < end_direction; ++direction) {
          if (find_adjacent_bucket(*bucket, direction, cursors[direction]))
            matcher.add(*cursors[direction]);
        }
        return std::accumulate(matcher.counts(), matcher.counts() + bucket->size, std::uint64_t{0});
      };
      if (by_rank == nullptr) {  // A pair in two buckets is counted only from the first.
        const std::uint64_t within = add(directions / 2, directions / 2 + 1);
        pairs += (within - bucket->size) / 2 + (add(directions / 2 + 1, directions) - within);
      } else {
        add(0, directions);
        for_each_index(bucket->size,
                       [=, counts = matcher.counts(), ranks = buckets_.ranks(*bucket, 0)](Size i) {
                         by_rank[ranks[i]] = counts[i];
                       });
      }
      check_interrupt(16 * (Size{bucket->size} + 16));
    }
    return pairs;
  }

  /// Moves the cursor to the bucket that lies in this direction, if there is one.
  bool find_adjacent_bucket(const Bucket& bucket, Size direction, const Bucket*& cursor) const {
    GridBuckets::Cells target = bucket.cells;
    for (Size d = length_ - 1; d > 0; --d, direction /= 3) {
      target[d - 1] += static_cast<Id>(direction % 3) - 1;
    }
    const auto comes_before = [&](const Bucket& other) { return other.cells < target; };
    // Buckets are visited in order, so the cursor only advances.
    cursor = cursor == nullptr
                 ? std::partition_point(buckets_.begin(), buckets_.end(), comes_before)
                 : std::find_if_not(cursor, buckets_.end(), comes_before);
    return cursor != buckets_.end() && cursor->cells == target;
  }

  const Neighbors* neighbors_ = nullptr;
  Size length_ = 0, delay_ = 0;
  GridBuckets buckets_;
  std::vector<BucketMatcher> matchers_;
};

}  // namespace fracspan::detail
