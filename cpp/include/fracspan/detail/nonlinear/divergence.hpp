#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/neighbors/kd_tree.hpp"
#include "fracspan/detail/parallel/parallel_for.hpp"

namespace fracspan::detail {

/// Rosenstein's curve: the mean log distance between nearest neighbors after each number of steps.
class Divergence {
 public:
  /// Finds the neighbors among the vectors that can be followed for `step_count` steps.
  FRACSPAN_NOINLINE void find_neighbors(const DelayVectors& vectors, Size step_count,
                                        Size theiler_window) {
    vectors_ = vectors;
    vectors_.count -= step_count;
    step_count_ = step_count;
    tree_.build(vectors_);
    Id* neighbors = neighbors_.reserve(vectors_.count);
    constexpr Size chunk_size = 256;
    const Size chunk_count = ceil_div(vectors_.count, chunk_size);
    const Size thread_count =
        choose_thread_count(50.0 * static_cast<double>(vectors_.count), chunk_count);
    parallel_for(thread_count, chunk_count, [&](Size /*thread_index*/, Size chunk) {
      tree_.for_each_neighbor(chunk * chunk_size, minimum((chunk + 1) * chunk_size, vectors_.count),
                              theiler_window, [neighbors](Size i, Id j) { neighbors[i] = j; });
      check_interrupt(16 * chunk_size);
    });
  }

  /// Writes the curve from step 0, and returns the last step written: the first whose value is at
  /// least `stop_level`, or else `step_count`.
  FRACSPAN_NOINLINE Size write_curve(double stop_level, double* curve) const {
    const Size block_count = step_count_ / block_size + 1;
    for (Size block = 0; block < block_count;) {
      // Blocks past the stop are wasted, so each round at most doubles the number computed.
      const Size round_size = minimum(block / 2 + 1, block_count - block);
      const Size thread_count =
          choose_thread_count(2.0 * static_cast<double>(vectors_.count * round_size), round_size);
      const Size item_count = thread_count == 1 ? 1 : round_size;
      parallel_for(thread_count, item_count, [&](Size /*thread_index*/, Size i) {
        write_block((block + i) * block_size, curve);
      });
      Size step = block * block_size;
      block += item_count;
      for (; step < minimum(block * block_size, step_count_); ++step) {
        if (curve[step] >= stop_level) return step;
      }
    }
    return step_count_;
  }

 private:
  static constexpr Size vector_count = 2, block_size = vector_count * lanes;
  /// Squared distances are from 1e-18 to 1e10, so a product of this many cannot underflow.
  static constexpr Size factor_count = 16;

  /// Each lane is one step. One logarithm serves the product of several pairs' squared distances.
  FRACSPAN_KERNEL void write_block(Size first_step, double* curve) const {
    const DelayVectors vectors = vectors_;
    const Id* neighbors = neighbors_.data();
    std::array<Vec, vector_count> log_sums;
    std::array<Vec, vector_count> counts;
    unroll<vector_count>([&](auto v) { log_sums[v] = counts[v] = splat(0.0); });
    for (Size first = 0; first < vectors.count; first += factor_count) {
      std::array<Vec, vector_count> products;
      unroll<vector_count>([&](auto v) { products[v] = splat(1.0); });
      for (Size i = first; i < minimum(first + factor_count, vectors.count); ++i) {
        const Id j = neighbors[i];
        if (j == KdTree::no_neighbor) continue;
        const auto squares =
            sum_squared_differences<vector_count>(vectors.dimension, [&](Size d, Size offset) {
              const double* values = vectors.get_coordinate(d) + first_step + offset;
              return load(values + i) - load(values + j);
            });
        unroll<vector_count>([&](auto v) {
          const Vec is_distinct =
              select_if_less(distance_margin * distance_margin, squares[v], 1.0);
          counts[v] = counts[v] + is_distinct;
          products[v] = products[v] * mul_add(squares[v], is_distinct, 1.0 - is_distinct);
        });
      }
      unroll<vector_count>([&](auto v) { log_sums[v] = log_sums[v] + logarithm(products[v]); });
      if (first % 1024 == 0) check_interrupt(1024 * vectors.dimension);
    }
    unroll<vector_count>([&](auto v) {
      const Size step = first_step + v * lanes;
      if (step > step_count_) return;
      store_partial(curve + step, log_sums[v] / (counts[v] * 2.0), step_count_ + 1 - step);
    });
  }

  DelayVectors vectors_;
  Size step_count_ = 0;
  KdTree tree_;
  Buffer<Id> neighbors_;
};

}  // namespace fracspan::detail
