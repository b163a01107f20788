#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/counting/key_index.hpp"
#include "fracspan/detail/simd/vector.hpp"

// Before a loop of a few full vectors, which g++ would otherwise unroll and leave scalar.
#if defined(__GNUC__) && !defined(__clang__)
#define FRACSPAN_VECTOR_LOOP _Pragma("GCC unroll 1")
#else
#define FRACSPAN_VECTOR_LOOP
#endif

namespace fracspan::detail {

/// For each query, counts the points in a range of a list that lie below it in every dimension.
///
/// The points are halved by their last coordinate, keeping their order. A query above the pivot is
/// above all the lower half there, so that half is a problem with one dimension fewer. That takes n
/// log^Dimensions n steps.
template <Size Dimensions>
class DominanceCounter {
 public:
  using Coordinate = std::int32_t;
  struct Query {
    Id id, begin, end;
    std::array<Coordinate, Dimensions> limits;
  };

  /// Reserves storage for the caller to write `coordinates` and `queries`.
  void reserve(Size points, Size queries) {
    for (Size d = 0; d < Dimensions; ++d) {
      coordinates_[d].reserve(points + chunk_size);
      upper_coordinates_[d].reserve(points + 1);
    }
    lower_before_.reserve(points + 1);
    queries_.reserve(queries + 1);
    upper_queries_.reserve(queries + 1);
    if constexpr (Dimensions > 1) lower_dimension_counter_.reserve(points, queries);
  }

  /// No two points may share a coordinate.
  Coordinate* coordinates(Size dimension) { return coordinates_[dimension].data(); }
  Query* queries() { return queries_.data(); }

  /// Adds to counts[id] for each query, and overwrites the points and the queries. `candidates` is
  /// the sum of the ranges' lengths.
  void count(Size points, Size queries, std::uint64_t candidates, Id* counts) {
    solve({0, points, queries_.data(), queries, candidates}, counts);
  }

  /// The counter of one dimension fewer. It is idle between calls of `count`.
  auto& lower_dimension_counter() { return lower_dimension_counter_; }

 private:
  /// The ranges of its queries are relative to its first point.
  struct Subproblem {
    Size first, points;
    Query* queries;
    Size query_count;
    std::uint64_t candidates;
  };
  struct Empty {};

  static constexpr Size last = Dimensions - 1;
  static constexpr Size chunk_size = 8 * narrow_lanes;
  /// Comparing a query with this many points costs about as much as halving them once more.
  static constexpr std::uint64_t max_compared_count = 80 * narrow_lanes;

  FRACSPAN_NOINLINE void solve(Subproblem subproblem, Id* counts) {
    while (subproblem.candidates >
           max_compared_count * subproblem.query_count + 8 * subproblem.points) {
      check_interrupt(subproblem.points + subproblem.query_count);
      const Coordinate pivot = choose_pivot(subproblem);
      const Size lower = split_points(subproblem, pivot);
      const auto [below, above] = split_queries(subproblem, pivot, lower, counts);
      solve(below, counts);
      subproblem = above;
    }
    for_each_chunk<1024>(subproblem.query_count, [&](Size from, Size to) {
      compare(subproblem.first, subproblem.queries + from, subproblem.queries + to, counts);
    });
  }

  Coordinate choose_pivot(const Subproblem& subproblem) {
    const Coordinate* values = coordinates(last) + subproblem.first;
    Coordinate low = values[0];
    Coordinate high = low;
    for (Size i = 0; i < subproblem.points; ++i) {
      low = values[i] < low ? values[i] : low;
      high = values[i] > high ? values[i] : high;
    }
    return high - (high - low) / 2;
  }

  /// Moves the points below the pivot to the front, and returns their number.
  FRACSPAN_KERNEL Size split_points(const Subproblem& subproblem, Coordinate pivot) {
    std::array<Coordinate*, Dimensions> lower;
    std::array<Coordinate*, Dimensions> upper;
    unroll<Dimensions>([&](auto d) {
      lower[d] = coordinates(d) + subproblem.first;
      upper[d] = upper_coordinates_[d].data();
    });
    Id* lower_before = lower_before_.data();
    const Size n = subproblem.points;
    Size count = 0;
    for (Size i = 0; i < n; ++i) {
      lower_before[i] = static_cast<Id>(count);
      const Size is_lower = lower[last][i] < pivot ? 1 : 0;
      unroll<Dimensions>([&](auto d) { lower[d][count] = upper[d][i - count] = lower[d][i]; });
      count += is_lower;
    }
    lower_before[n] = static_cast<Id>(count);
    unroll<Dimensions>([&](auto d) { std::copy_n(upper[d], n - count, lower[d] + count); });
    return count;
  }

  /// Sends each query to the half that holds its limit, and counts the lower half for those above.
  FRACSPAN_KERNEL std::array<Subproblem, 2> split_queries(const Subproblem& subproblem,
                                                          Coordinate pivot, Size lower,
                                                          Id* counts) {
    const Id* lower_before = lower_before_.data();
    // Of the queries that go below the pivot, above it, and on to the counter of fewer dimensions.
    Query* below = subproblem.queries;
    Query* above = upper_queries_.data();
    [[maybe_unused]] Size forwarded_count = 0;
    std::array<std::uint64_t, 3> candidates{};
    // Each query is written to every list and kept in some, because a branch would be
    // unpredictable.
    for (const Query *next = subproblem.queries, *stop = next + subproblem.query_count;
         next != stop; ++next) {
      Query query = *next;
      const Id begin = lower_before[query.begin];
      const Id end = lower_before[query.end];
      const Id is_above = 0 - static_cast<Id>(query.limits[last] >= pivot);
      const Id forwarded_size = (end - begin) & is_above;
      const Id lower_size = end - begin - forwarded_size;
      const Id upper_size = (query.end - query.begin - forwarded_size) & is_above;
      *above = query;
      above->begin -= begin;
      above->end -= end;
      above += upper_size != 0 ? 1 : 0;
      *below = query;
      below->begin = begin;
      below->end = end;
      below += lower_size != 0 ? 1 : 0;
      candidates[0] += lower_size;
      candidates[1] += upper_size;
      if constexpr (Dimensions == 1) {
        counts[query.id] += forwarded_size;
      } else {
        auto& forwarded = lower_dimension_counter_.queries()[forwarded_count];
        forwarded.id = query.id;
        forwarded.begin = begin;
        forwarded.end = end;
        unroll<last>([&](auto d) { forwarded.limits[d] = query.limits[d]; });
        forwarded_count += forwarded_size != 0 ? 1 : 0;
        candidates[2] += forwarded_size;
      }
    }
    const auto above_count = static_cast<Size>(above - upper_queries_.data());
    std::copy_n(upper_queries_.data(), above_count, below);
    if constexpr (Dimensions > 1) {
      for (Size d = 0; d < last; ++d) {
        std::copy_n(coordinates(d) + subproblem.first, lower,
                    lower_dimension_counter_.coordinates(d));
      }
      lower_dimension_counter_.count(lower, forwarded_count, candidates[2], counts);
    }
    return {Subproblem{subproblem.first, lower, subproblem.queries,
                       static_cast<Size>(below - subproblem.queries), candidates[0]},
            Subproblem{subproblem.first + lower, subproblem.points - lower, below, above_count,
                       candidates[1]}};
  }

  FRACSPAN_KERNEL void compare(Size first, const Query* next, const Query* stop, Id* counts) {
    std::array<const Coordinate*, Dimensions> values;
    unroll<Dimensions>([&](auto d) { values[d] = coordinates(d) + first; });
    for (; next != stop; ++next) {
      const Query query = *next;
      const auto is_below = [&](Size i) {
        int is_dominated = 1;
        unroll<Dimensions>([&](auto d) { is_dominated &= values[d][i] < query.limits[d] ? 1 : 0; });
        return is_dominated;
      };
      // Full chunks, so that the vector loops have no tails.
      const Size remainder = (query.end - query.begin) % chunk_size;
      const Size full_chunks_size = (query.end - query.begin) / chunk_size * chunk_size;
      int total = 0;
      FRACSPAN_VECTOR_LOOP
      for (int i = 0; i < int{chunk_size}; ++i) {
        total += is_below(query.begin + full_chunks_size + static_cast<Size>(i)) &
                 (i < static_cast<int>(remainder) ? 1 : 0);
      }
      for (Size i = 0; i < full_chunks_size; ++i) total += is_below(query.begin + i);
      counts[query.id] += static_cast<Id>(total);
    }
  }

  std::array<Buffer<Coordinate>, Dimensions> coordinates_, upper_coordinates_;
  Buffer<Query> queries_, upper_queries_;
  Buffer<Id> lower_before_;
  std::conditional_t<(Dimensions > 1), DominanceCounter<Dimensions - 1>, Empty>
      lower_dimension_counter_;
};

}  // namespace fracspan::detail
