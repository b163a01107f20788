#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/neighbors/dominance_counter.hpp"
#include "fracspan/detail/neighbors/grid_buckets.hpp"

namespace fracspan::detail {

/// Counts the matches of one bucket's templates in an adjacent bucket. They are a contiguous range
/// of it, except those beyond a limit in each coordinate whose cell differs.
class BucketMatcher {
 public:
  using Bucket = GridBuckets::Bucket;

  /// Starts a count of 0 for each template of the bucket.
  FRACSPAN_NOINLINE void start(const Neighbors& neighbors, const GridBuckets& buckets,
                               const Bucket& bucket, Size length, Size delay) {
    buckets_ = &buckets;
    query_bucket_ = bucket;
    length_ = length;
    row_stride_ = round_up(bucket.size, group_size);
    counts_.reserve_zeroed(bucket.size);
    Rank* bounds = bounds_.reserve(2 * length * row_stride_);
    for_each_index(row_stride_,
                   [=, row_stride = row_stride_, last = Size{bucket.size} - 1,
                    times = buckets.times(bucket), by_time = neighbors.by_time()](Size i) {
                     prefetch(by_time + times[minimum(i + 32, last)]);
                     for (Size d = 0, t = times[minimum(i, last)]; d < length; ++d, t += delay) {
                       bounds[2 * d * row_stride + i] = static_cast<Rank>(by_time[t].begin);
                       bounds[(2 * d + 1) * row_stride + i] = static_cast<Rank>(by_time[t].end);
                     }
                   });
  }

  FRACSPAN_NOINLINE void add(const Bucket& other) {
    find_ranges(other);
    Size dimensions = 0;
    for (Size d = 1; d < length_; ++d) {
      if (other.cells[d - 1] != query_bucket_.cells[d - 1]) differing_dimensions_[dimensions++] = d;
    }
    if (dimensions == 1)
      return add_within_limits(counter_.lower_dimension_counter().lower_dimension_counter(), other);
    if (dimensions == 2) return add_within_limits(counter_.lower_dimension_counter(), other);
    if (dimensions == 3) return add_within_limits(counter_, other);
    Id* counts = counts_.data();
    const Rank* begins = ranges_.data();
    const Rank* ends = begins + row_stride_;
    for (Size i = 0, n = query_bucket_.size; i < n; ++i)
      counts[i] += static_cast<Id>(ends[i] - begins[i]);
  }

  const Id* counts() const { return counts_.data(); }

 private:
  using Rank = std::int32_t;
  static constexpr Size group_size = 16;

  /// Writes the ranks of a bucket's coordinate d, with their bits flipped by `flip_mask`.
  void copy_ranks(const Bucket& bucket, Size d, Rank flip_mask, Rank* out) const {
    const Id* ranks = buckets_->ranks(bucket, d);
    for (Size i = 0, n = bucket.size; i < n; ++i) out[i] = static_cast<Rank>(ranks[i]) ^ flip_mask;
  }

  /// Finds, for each template, the range of `other` whose first samples match its first sample.
  void find_ranges(const Bucket& other) {
    Rank* ranks = first_ranks_.reserve(other.size + group_size);
    copy_ranks(other, 0, 0, ranks);
    std::fill_n(ranks + other.size, group_size, numeric_max<Rank>);
    Rank* ranges = ranges_.reserve(2 * row_stride_);
    count_below(ranks, bounds_.data(), row_stride_, ranges);
    count_below(ranks, bounds_.data() + row_stride_, row_stride_, ranges + row_stride_);
  }

  /// Merges two ascending lists a group at a time, which vectorizes and seldom branches.
  FRACSPAN_KERNEL static void count_below(const Rank* __restrict ranks,
                                          const Rank* __restrict limits, Size n,
                                          Rank* __restrict counts) {
    Rank below = 0;
    for (const Rank* end = limits + n; limits != end; limits += group_size, counts += group_size) {
      std::fill_n(counts, group_size, below);
      const Rank* next = ranks + below;
      do {
        FRACSPAN_VECTOR_LOOP
        for (Size i = 0; i < group_size; ++i) {
          Rank count = counts[i];
          unroll<group_size>([&](auto k) { count += next[k] < limits[i] ? 1 : 0; });
          counts[i] = count;
        }
        next += group_size;
      } while (next[-1] < limits[group_size - 1]);
      below = counts[group_size - 1];
    }
  }

  template <Size Dimensions>
  void add_within_limits(DominanceCounter<Dimensions>& counter, const Bucket& other) {
    counter.reserve(other.size, query_bucket_.size);
    std::array<const Rank*, Dimensions> bounds;
    std::array<Rank, Dimensions> flip_masks;
    for (Size k = 0; k < Dimensions; ++k) {
      const Size d = differing_dimensions_[k];
      // In a lower cell, ranks are complemented, so that a match is again below a limit.
      const bool lower = other.cells[d - 1] < query_bucket_.cells[d - 1];
      flip_masks[k] = lower ? -1 : 0;
      bounds[k] = bounds_.data() + (2 * d + (lower ? 0 : 1)) * row_stride_;
      copy_ranks(other, d, flip_masks[k], counter.coordinates(k));
    }
    const Rank* begins = ranges_.data();
    const Rank* ends = begins + row_stride_;
    auto* queries = counter.queries();
    Size count = 0;
    std::uint64_t candidates = 0;
    for (Id i = 0, n = query_bucket_.size; i < n; ++i) {
      const auto begin = static_cast<Id>(begins[i]);
      const auto end = static_cast<Id>(ends[i]);
      auto& query = queries[count] = {i, begin, end, {}};
      unroll<Dimensions>(
          [&](auto k) { query.limits[k] = (bounds[k][i] ^ flip_masks[k]) - flip_masks[k]; });
      count += begin != end ? 1 : 0;
      candidates += end - begin;
    }
    counter.count(other.size, count, candidates, counts_.data());
  }

  const GridBuckets* buckets_ = nullptr;
  Bucket query_bucket_{};
  Size length_ = 0, row_stride_ = 0;
  std::array<Size, GridBuckets::max_length - 1> differing_dimensions_{};
  /// Rows of the intervals' begins and ends for each coordinate, and of the ranges'.
  Buffer<Rank> bounds_, ranges_, first_ranks_;
  Buffer<Id> counts_;
  DominanceCounter<GridBuckets::max_length - 1> counter_;
};

}  // namespace fracspan::detail
