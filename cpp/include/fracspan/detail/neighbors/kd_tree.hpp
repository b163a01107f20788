#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "fracspan/detail/common/bits.hpp"
#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/counting/key_index.hpp"
#include "fracspan/detail/neighbors/delay_vectors.hpp"
#include "fracspan/detail/simd/masks.hpp"

namespace fracspan::detail {

/// Finds exact Euclidean nearest neighbors outside a Theiler window.
///
/// The vectors are stored in k-d order. A leaf holds 32 vectors and a node the bounding boxes of 32
/// children, both by coordinate, so that each is tested in a few SIMD operations.
class KdTree {
 public:
  static constexpr Id no_neighbor = numeric_max<Id>;

  /// `vectors` must outlive the queries.
  FRACSPAN_NOINLINE void build(const DelayVectors& vectors) {
    vectors_ = vectors;
    Entry* entries = entries_.reserve(vectors.count);
    for (Size i = 0; i < vectors.count; ++i) entries[i] = i;
    sort_entries(entries, vectors.count);
    write_leaves();
    write_nodes();
  }

  /// Calls visit(i, j) for the vectors at positions [begin, end) of the k-d order. Among the
  /// vectors with |i - j| > theiler_window and a distance above distance_margin, j is the lowest
  /// index within distance_margin of the nearest, or no_neighbor.
  template <class Visit>
  void for_each_neighbor(Size begin, Size end, Size theiler_window, Visit visit) const {
    for (Size position = begin; position < end; ++position) {
      const auto index = static_cast<Id>(entries_.data()[position]);
      visit(Size{index}, find_neighbor(index, position / fanout, theiler_window));
    }
  }

 private:
  /// A sort key in the high half and a vector's index in the low half.
  using Entry = std::uint64_t;

  static constexpr Size fanout = 32, fanout_bits = 5, vector_count = fanout / lanes;
  using Distances = std::array<Vec, vector_count>;

  struct Query {
    Size index, home_leaf;
    double theiler_window;
    double distance = infinity;          // The minimum so far.
    double bound = numeric_max<double>;  // (distance + distance_margin)^2
    double neighbor = no_neighbor;
    Size leaf_count = 0;
  };

  /// Splits at a power of two, so that every node's vectors form a subtree.
  void sort_entries(Entry* entries, Size count) const {
    if (count <= fanout) return;
    const double* values = choose_split_coordinate(entries, count);
    for (Size i = 0; i < count; ++i) {
      // Standardized values are below 1024. An approximate order only affects the speed.
      const auto index = static_cast<Id>(entries[i]);
      entries[i] = to_bits(values[index] + (0x1p31 + 1024)) << 32 | index;
    }
    const Size lower_count = Size{1} << (bit_length(count - 1) - 1);
    select_lowest(entries, count, lower_count);
    if (count > 1024) check_interrupt(count);
    sort_entries(entries, lower_count);
    sort_entries(entries + lower_count, count - lower_count);
  }

  /// Moves approximately the `rank` lowest entries to the front, by a branch-free quickselect.
  /// std::nth_element is exact, but mispredicts a branch for every second entry.
  static void select_lowest(Entry* entries, Size count, Size rank) {
    const Size max_unordered_count = count / 64 + 4;
    for (int round = 0; round < 32 && count > max_unordered_count && rank != 0; ++round) {
      const Entry first = entries[0];
      const Entry middle = entries[count / 2];
      const Entry last = entries[count - 1];
      const Entry pivot = maximum(minimum(first, middle), minimum(maximum(first, middle), last));
      Size lower_count = 0;
      for (Size i = 0; i < count; ++i) {
        const Entry entry = std::exchange(entries[i], entries[lower_count]);
        entries[lower_count] = entry;
        lower_count += entry < pivot ? 1 : 0;
      }
      if (rank < lower_count) {
        count = lower_count;
      } else {
        entries += lower_count;
        count -= lower_count;
        rank -= lower_count;
      }
    }
  }

  /// Returns the coordinate with the largest variance in a sample of the entries.
  const double* choose_split_coordinate(const Entry* entries, Size count) const {
    constexpr Size sample_size = 16;
    const double* best = vectors_.data;
    double max_variance = 0;
    for (Size d = 0; d < vectors_.dimension; ++d) {
      const double* values = vectors_.get_coordinate(d);
      double total = 0;
      double squares = 0;
      for (Size i = 0; i < sample_size; ++i) {
        const double value = values[static_cast<Id>(entries[i * count / sample_size])];
        total += value;
        squares += value * value;
      }
      const double variance = squares * sample_size - total * total;
      if (variance > max_variance) best = values;
      max_variance = maximum(max_variance, variance);
    }
    return best;
  }

  Size leaf_size() const { return (vectors_.dimension + 1) * fanout; }
  Size node_size() const { return 2 * vectors_.dimension * fanout; }

  /// A leaf has a row for each coordinate and one for the indices. The last vector pads the last
  /// leaf.
  void write_leaves() {
    const Size leaf_count = ceil_div(vectors_.count, fanout);
    double* row = leaves_.reserve(saturating_product(leaf_count, leaf_size()));
    for (Size leaf = 0; leaf < leaf_count; ++leaf) {
      std::array<Id, fanout> indices;
      for (Size i = 0; i < fanout; ++i) {
        indices[i] =
            static_cast<Id>(entries_.data()[minimum(leaf * fanout + i, vectors_.count - 1)]);
      }
      for (Size d = 0; d < vectors_.dimension; ++d) {
        for (const Id index : indices) *row++ = vectors_.get_coordinate(d)[index];
      }
      for (const Id index : indices) *row++ = index;
      check_interrupt(leaf_size());
    }
  }

  /// A node has a row of lower and a row of upper bounds for each coordinate. Level 0 holds the
  /// boxes of the leaves. Unused children have an empty box, at an infinite distance.
  void write_nodes() {
    Size child_count = ceil_div(vectors_.count, fanout);
    double* nodes =
        nodes_.reserve((child_count / (fanout - 1) + level_nodes_.size()) * node_size());
    for (root_level_ = 0;; ++root_level_) {
      const Size node_count = ceil_div(child_count, fanout);
      level_nodes_[root_level_] = nodes;
      for (Size child = 0; child < node_count * fanout; ++child) {
        double* bounds = nodes + child / fanout * node_size() + child % fanout;
        for (Size d = 0; d < vectors_.dimension; ++d, bounds += 2 * fanout) {
          const auto [low, high] =
              child < child_count ? compute_bounds(child, d) : std::array{infinity, -infinity};
          bounds[0] = low;
          bounds[fanout] = high;
        }
      }
      if (node_count == 1) return;
      nodes += node_count * node_size();
      child_count = node_count;
    }
  }

  /// Returns the range of coordinate d in a child of the level that is being written.
  std::array<double, 2> compute_bounds(Size child, Size d) const {
    const bool is_leaf = root_level_ == 0;
    const double* lows = is_leaf
                             ? leaves_.data() + child * leaf_size() + d * fanout
                             : level_nodes_[root_level_ - 1] + child * node_size() + 2 * d * fanout;
    const double* highs = is_leaf ? lows : lows + fanout;
    Vec low = load(lows);
    Vec high = load(highs);
    for (Size i = lanes; i < fanout; i += lanes) {
      low = minimum(low, load(lows + i));
      high = maximum(high, load(highs + i));
    }
    return {lane_min(low), lane_max(high)};
  }

  FRACSPAN_NOINLINE Id find_neighbor(Size index, Size home_leaf, Size theiler_window) const {
    Query query{index, home_leaf, static_cast<double>(theiler_window)};
    const auto search = [&] {
      scan_leaf(home_leaf, query);
      search_node(root_level_, 0, query);
      return static_cast<Id>(query.neighbor);
    };
    Id neighbor = search();
    // A chain of near ties can leave a neighbor that is outside the final margin.
    if (neighbor != no_neighbor &&
        vectors_.compute_squared_distance(index, neighbor) > query.bound) {
      query.neighbor = no_neighbor;
      neighbor = search();
    }
    if (query.leaf_count > 64) check_interrupt(query.leaf_count * vectors_.dimension);
    return neighbor;
  }

  static std::uint32_t select_within(const Distances& distances, double bound) {
    std::uint32_t mask = 0;
    unroll<vector_count>(
        [&](auto v) { mask |= mask_less_equal(distances[v], bound) << v * lanes; });
    return mask;
  }

  void search_node(Size level, Size node, Query& query) const {
    const double* bounds = level_nodes_[level] + node * node_size();
    const Distances distances =
        sum_squared_differences<vector_count>(vectors_.dimension, [&](Size d, Size offset) {
          const Vec value = splat(vectors_.get_coordinate(d)[query.index]);
          const double* lows = bounds + 2 * d * fanout + offset;
          return value - minimum(maximum(value, load(lows)), load(lows + fanout));
        });
    // Start at the child that holds the query, whose successors are close in k-d order.
    const Size home_child = query.home_leaf >> level * fanout_bits;
    std::uint32_t pending = ~std::uint32_t{0};
    if (home_child / fanout == node) {
      pending ^= std::uint32_t{1} << home_child % fanout;
      if (level != 0) search_node(level - 1, home_child, query);
    }
    while ((pending &= select_within(distances, query.bound)) != 0) {
      const Size child = node * fanout + count_trailing_zeros(pending);
      pending &= pending - 1;
      if (level == 0) {
        scan_leaf(child, query);
      } else {
        search_node(level - 1, child, query);
      }
    }
  }

  FRACSPAN_KERNEL void scan_leaf(Size leaf, Query& query) const {
    ++query.leaf_count;
    const double* rows = leaves_.data() + leaf * leaf_size();
    Distances distances =
        sum_squared_differences<vector_count>(vectors_.dimension, [&](Size d, Size offset) {
          return load(rows + d * fanout + offset) - vectors_.get_coordinate(d)[query.index];
        });
    if (select_within(distances, query.bound) == 0) return;
    const double* indices = rows + vectors_.dimension * fanout;
    Vec nearest = splat(infinity);
    unroll<vector_count>([&](auto v) {
      const Vec lag = absolute_value(load(indices + v * lanes) - static_cast<double>(query.index));
      distances[v] =
          distances[v] + select_if_greater_equal(query.theiler_window, lag, infinity) +
          select_if_greater_equal(distance_margin * distance_margin, distances[v], infinity);
      nearest = minimum(nearest, distances[v]);
    });
    if (mask_less_equal(nearest, query.bound) == 0) return;
    const double distance = std::sqrt(lane_min(nearest));
    if (distance + distance_margin < query.distance) query.neighbor = no_neighbor;
    query.distance = minimum(query.distance, distance);
    query.bound = (query.distance + distance_margin) * (query.distance + distance_margin);
    for (std::uint32_t ties = select_within(distances, query.bound); ties != 0; ties &= ties - 1) {
      query.neighbor = minimum(query.neighbor, indices[count_trailing_zeros(ties)]);
    }
  }

  DelayVectors vectors_;
  Size root_level_ = 0;
  std::array<const double*, 6> level_nodes_{};  // Enough for 2^32 vectors.
  Buffer<Entry> entries_;
  Buffer<double> leaves_, nodes_;
};

}  // namespace fracspan::detail
