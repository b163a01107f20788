#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "fracspan/detail/common/bits.hpp"
#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/common/validation.hpp"
#include "fracspan/detail/neighbors/delay_vectors.hpp"
#include "fracspan/detail/parallel/parallel_for.hpp"
#include "fracspan/detail/simd/masks.hpp"

namespace fracspan::detail {

/// Counts the pairs of vectors within each of several Euclidean radii.
///
/// Squared distances are written to a cache-sized tile. Each pass over it counts a group of radii,
/// from the largest down, and keeps only the distances within the group's smallest radius.
class RadiusCounter {
 public:
  explicit RadiusCounter(const std::vector<double>& radii) : radius_count_(radii.size()) {
    require_count("the number of radii", static_cast<std::int64_t>(radii.size()), 1, 4096);
    double previous = 0;
    for (const double radius : radii) {
      require(std::isfinite(radius) && radius > std::exchange(previous, radius), "radii",
              "finite, above 0 and strictly increasing", radius);
      const double limit = radius + distance_margin;
      limits_.push_back(minimum(limit * limit, numeric_max<double>));
    }
    std::reverse(limits_.begin(), limits_.end());
    limits_.resize(round_up(radius_count_, group_size), -1);
  }

  /// Writes the number of pairs with j - i > theiler_window within each radius.
  FRACSPAN_NOINLINE void count(const DelayVectors& vectors, Size theiler_window, double* counts) {
    const Size row_count = vectors.count - theiler_window - 1;
    const Size chunk_count = ceil_div(row_count, chunk_rows);
    const Size thread_count = choose_thread_count(
        static_cast<double>(vectors.count_pairs(theiler_window)) / 4, chunk_count);
    const Size stride = limits_.size() + 16;  // Threads must not share a cache line.
    std::uint64_t* totals = totals_.reserve_zeroed(thread_count * stride);
    parallel_for(thread_count, chunk_count, [&](Size thread_index, Size chunk) {
      count_rows(vectors, theiler_window, chunk * chunk_rows,
                 minimum((chunk + 1) * chunk_rows, row_count), totals + thread_index * stride);
    });
    for (Size k = 0; k < radius_count_; ++k) {
      for (Size i = 1; i < thread_count; ++i) totals[k] += totals[i * stride + k];
      counts[radius_count_ - 1 - k] = static_cast<double>(totals[k]);
    }
  }

 private:
  static constexpr Size chunk_rows = 64, tile_size = 2048, group_size = 4;
  /// A block is `block_rows` rows of `row_vectors` SIMD vectors, which share their loads.
  static constexpr Size block_rows = 4, row_vectors = 2, vector_count = block_rows * row_vectors;

  FRACSPAN_KERNEL void count_rows(const DelayVectors vectors, Size theiler_window, Size first_row,
                                  Size end_row, std::uint64_t* totals) const {
    alignas(64) std::array<double, tile_size + (vector_count + 1) * lanes> tile;
    Size size = 0;
    const auto advance = [&](Size written_count) {
      size += written_count;
      if (size < tile_size) return;
      count_tile(tile.data(), std::exchange(size, 0), totals);
      check_interrupt(tile_size / 16 * vectors.dimension);
    };
    for (Size i = first_row; i < end_row; i += block_rows) {
      // The first rows of a block have six pairs before the columns that all its rows share.
      const Size first_column = i + block_rows + theiler_window;
      double* triangle = tile.data() + size;
      std::fill_n(triangle, 8, infinity);
      for (Size j = i + theiler_window + 1; j < minimum(first_column, vectors.count); ++j) {
        for (Size row = i; row + theiler_window < j; ++row) {
          *triangle++ = vectors.compute_squared_distance(row, j);
        }
      }
      advance(8);
      for (Size j = first_column; j < vectors.count; j += row_vectors * lanes) {
        auto squares =
            sum_squared_differences<vector_count>(vectors.dimension, [&](Size d, Size k) {
              const double* values = vectors.get_coordinate(d);
              return load(values + j + k % (row_vectors * lanes)) -
                     values[i + k / (row_vectors * lanes)];
            });
        if (j + row_vectors * lanes > vectors.count) {
          unroll<vector_count>([&](auto v) {
            const Vec columns = lane_indices() + static_cast<double>(j + v % row_vectors * lanes);
            squares[v] = squares[v] + select_if_greater_equal(
                                          columns, static_cast<double>(vectors.count), infinity);
          });
        }
        unroll<vector_count>([&](auto v) { store(tile.data() + size + v * lanes, squares[v]); });
        advance(vector_count * lanes);
      }
    }
    count_tile(tile.data(), size, totals);
  }

  void count_tile(double* squares, Size size, std::uint64_t* totals) const {
    for (Size first = 0; first < limits_.size() && size != 0; first += group_size) {
      store(squares + size, splat(infinity));
      std::array<double, group_size> limits;
      unroll<group_size>([&](auto k) { limits[k] = limits_[first + k]; });
      std::array<Size, group_size> counts{};
      for (Size t = 0; t < size; t += lanes) {
        const Vec values = load(squares + t);
        store_compressed(squares + counts.back(), values, mask_less_equal(values, limits.back()));
        unroll<group_size>(
            [&](auto k) { counts[k] += popcount(mask_less_equal(values, limits[k])); });
      }
      unroll<group_size>([&](auto k) { totals[first + k] += counts[k]; });
      size = counts.back();
    }
  }

  Size radius_count_;
  std::vector<double> limits_;  // Squared, in decreasing order.
  Buffer<std::uint64_t> totals_;
};

}  // namespace fracspan::detail
