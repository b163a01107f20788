#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/neighbors/neighbors.hpp"
#include "fracspan/detail/parallel/parallel_for.hpp"

namespace fracspan::detail {

/// Groups templates so that each can match only those of its own bucket and the adjacent ones.
///
/// The ranks are partitioned into cells as wide as the tolerance. Samples in one cell match, those
/// two cells apart never do, and between adjacent cells only one end of an interval matters. A
/// bucket holds the templates whose later coordinates lie in the same cells, in order of their
/// first.
class GridBuckets {
 public:
  static constexpr Size max_length = 4;
  using Cells = std::array<Id, max_length - 1>;
  struct Bucket {
    Cells cells;
    Id first, size;
  };

  FRACSPAN_NOINLINE void assign_cells(const Neighbors& neighbors) {
    Id* cells = cells_.reserve(neighbors.size());
    Id cell = 0;  // Cell indices start at 1, so that each has a predecessor.
    Id end = 0;
    for_each_index(neighbors.size(), [&](Size rank) {
      if (rank == end) {
        end = neighbors.by_rank()[rank].end;
        ++cell;
      }
      prefetch(cells + neighbors.sorted().time(minimum(rank + 24, neighbors.size() - 1)));
      cells[neighbors.sorted().time(rank)] = cell;
    });
    cell_count_ = Size{cell} + 1;
  }

  FRACSPAN_NOINLINE void arrange(const Neighbors& neighbors, Templates templates, Size length) {
    const Size size = size_ = sort_by_cells(neighbors, templates, length);
    const Id* times = sorted_times_;
    Id* ranks = ranks_.reserve(length * size);
    parallel_for_chunks(size, [=, by_time = neighbors.ranks()](Size first, Size end) {
      for (Size i = first; i < end; ++i) {
        prefetch(by_time + times[minimum(i + 32, end - 1)]);
        for (Size d = 0; d < length; ++d)
          ranks[d * size + i] = by_time[times[i] + d * templates.delay];
      }
    });
    const auto get_cells = [=, cells = cells_.data()](const Id* time) {
      Cells template_cells{};
      for (Size d = 1; d < length; ++d) template_cells[d - 1] = cells[*time + d * templates.delay];
      return template_cells;
    };
    Size max_bucket_count = 1;
    for (Size d = 1; d < length; ++d)
      max_bucket_count = saturating_product(max_bucket_count, cell_count_);
    Bucket* buckets = buckets_.reserve(minimum(max_bucket_count, size));
    count_ = 0;
    for (const Id *first = times, *end = times + size; first != end;) {
      const Cells cells = get_cells(first);
      const auto is_in_bucket = [&](const Id& time) { return get_cells(&time) == cells; };
      const Id* bucket_end = first + 1;
      while (bucket_end != end && is_in_bucket(*bucket_end))
        bucket_end += minimum(bucket_end - first, end - bucket_end);
      bucket_end = std::partition_point(first + (bucket_end - first) / 2, bucket_end, is_in_bucket);
      buckets[count_++] = {cells, static_cast<Id>(first - times),
                           static_cast<Id>(bucket_end - first)};
      first = bucket_end;
      check_interrupt(16);
    }
  }

  /// In order of their cells.
  const Bucket* begin() const { return buckets_.data(); }
  const Bucket* end() const { return buckets_.data() + count_; }
  /// Returns the start times of a bucket's templates.
  const Id* times(const Bucket& bucket) const { return sorted_times_ + bucket.first; }
  /// The ranks of their coordinate d.
  const Id* ranks(const Bucket& bucket, Size d) const {
    return ranks_.data() + d * size_ + bucket.first;
  }

 private:
  /// Returns the number of templates.
  Size sort_by_cells(const Neighbors& neighbors, Templates templates, Size length) {
    const Size n = neighbors.size();
    Id* times = times_.reserve(2 * n);
    Id* scratch = times + n;
    Size size = 0;
    for_each_index(n, [&](Size rank) {
      const Id t = times[size] = neighbors.sorted().time(rank);
      size += templates.start_at(t) ? 1 : 0;
    });
    for (Size d = length - 1; d > 0; --d, std::swap(times, scratch)) {
      const Id* cells = cells_.data() + d * templates.delay;
      Id* offsets = offsets_.reserve_zeroed(cell_count_);
      for_each_index(n, [=](Size t) {
        if (templates.start_at(t)) ++offsets[cells[t]];
      });
      for (Id cell = 0, below = 0; cell < cell_count_; ++cell) {
        below += std::exchange(offsets[cell], below);
      }
      for_each_chunk<chunk_size>(size, [=](Size first, Size end) {
        std::array<Id, chunk_size>
            cell_indices;  // Fetched first, so that the cache misses overlap.
        for (Size i = first; i < end; ++i) cell_indices[i - first] = cells[times[i]];
        for (Size i = first; i < end; ++i) scratch[offsets[cell_indices[i - first]]++] = times[i];
      });
    }
    sorted_times_ = times;
    return size;
  }

  static constexpr Size chunk_size = 1024;

  Size cell_count_ = 0, count_ = 0, size_ = 0;
  const Id* sorted_times_ = nullptr;
  Buffer<Id> cells_, times_, offsets_, ranks_;
  Buffer<Bucket> buckets_;
};

}  // namespace fracspan::detail
