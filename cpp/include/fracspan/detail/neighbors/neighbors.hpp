#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/counting/sorter.hpp"
#include "fracspan/detail/parallel/parallel_for.hpp"

namespace fracspan::detail {

/// The templates (x_t, x_(t + delay), ...) that start at t < count. For two concatenated series,
/// the second has the same count, starting at `second`.
struct Templates {
  Size delay, count;
  Size second = numeric_max<Size>;

  bool start_at(Size t) const { return (t < second ? t : t - second) < count; }
};

/// The samples within the tolerance of any one are an interval of ranks. With these intervals
/// found, matching compares only integers.
class Neighbors {
 public:
  struct Interval {
    Id begin, end;
  };

  /// The `padding` times after the series have no neighbors.
  void find(const Sorter& sorted, double tolerance, Size padding) {
    sorted_ = &sorted;
    const Size n = sorted.size();
    Interval* by_rank = by_rank_.reserve_zeroed(n + 1);
    mean_count_ = static_cast<Size>(2 * find_ends(sorted.values(), n, tolerance, by_rank) / n);
    Interval* by_time = by_time_.reserve(n + padding);
    Id* ranks = ranks_.reserve(n);
    Id begin = 0;
    for_each_index(
        n, [&](Size rank) { begin = by_rank[rank].begin = maximum(begin, by_rank[rank].begin); });
    parallel_for_chunks(n, [&sorted, by_rank, by_time, ranks](Size rank, Size stop) {
      for (; rank < stop; ++rank) {
        const Id prefetch_time = sorted.time(minimum(rank + 24, stop - 1));
        prefetch(by_time + prefetch_time);
        prefetch(ranks + prefetch_time);
        by_time[sorted.time(rank)] = by_rank[rank];
        ranks[sorted.time(rank)] = static_cast<Id>(rank);
      }
    });
    std::fill_n(by_time + n, padding, Interval{0, 0});
  }

  const Sorter& sorted() const { return *sorted_; }
  Size size() const { return sorted_->size(); }
  /// How many neighbors a sample has on average.
  Size mean_count() const { return mean_count_; }
  const Interval* by_rank() const { return by_rank_.data(); }
  const Interval* by_time() const { return by_time_.data(); }
  /// The rank of the sample at each time.
  const Id* ranks() const { return ranks_.data(); }

 private:
  /// Sets the end of each interval, and the begin of each interval that starts after the previous
  /// one. Returns the total count of neighbors from each rank upward.
  FRACSPAN_KERNEL static std::uint64_t find_ends(const double* values, Size n, double tolerance,
                                                 Interval* by_rank) {
    constexpr Size block_size = 8;  // The count of Sorter's sentinels.
    Size end = 0;
    std::uint64_t total = 0;
    for_each_chunk(n, [&](Size first, Size stop) {
      for (; first < stop; first += block_size) {
        const Size count = minimum(block_size, stop - first);
        std::array<Vec, block_size / lanes> ends;
        unroll<block_size / lanes>([&](auto i) { ends[i] = splat(static_cast<Id>(end)); });
        // Rounding is monotonic, so this agrees with |a - b| <= tolerance on every pair.
        for (const double last = values[first + count - 1]; values[end] - last <= tolerance;
             ++end) {
          unroll<block_size / lanes>([&](auto i) {
            const Vec distances = values[end] - load(values + first + i * lanes);
            ends[i] = ends[i] + select_if_greater_equal(tolerance, distances, 1.0);
          });
        }
        std::array<double, block_size> stored;
        unroll<block_size / lanes>([&](auto i) { store(&stored[i * lanes], ends[i]); });
        for (Size rank = first; rank < first + count; ++rank) {
          const auto rank_end = static_cast<Id>(stored[rank - first]);
          by_rank[rank].end = rank_end;
          by_rank[rank_end].begin = static_cast<Id>(rank + 1);
          total += rank_end - rank;
        }
      }
    });
    return total;
  }

  const Sorter* sorted_ = nullptr;
  Size mean_count_ = 0;
  Buffer<Interval> by_rank_, by_time_;
  Buffer<Id> ranks_;
};

}  // namespace fracspan::detail
