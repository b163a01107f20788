#pragma once

#include <array>
#include <cstddef>

#include "fracspan/detail/simd/float_vector.hpp"

// Batcher's bitonic sort, which has no data-dependent branches. The keys form rows of one vector
// each, and are sorted column by column, so that most comparisons are between whole rows.
namespace fracspan::detail::bitonic {

inline constexpr Size width = FloatVec::size;

/// Runs the last stages of a merge, which compare at distances Length / 2, ..., 1.
template <Size Length, Size Count>
inline void merge_in_registers(std::array<FloatVec, Count>& rows) {
  if constexpr (Length > 1) {
    unroll<Count / 2>([&](auto i) {
      constexpr Size low = i / (Length / 2) * Length + i % (Length / 2);
      const FloatVec smaller = minimum(rows[low], rows[low + Length / 2]);
      rows[low + Length / 2] = maximum(rows[low], rows[low + Length / 2]);
      rows[low] = smaller;
    });
    merge_in_registers<Length / 2>(rows);
  }
}

/// Merges each group of Radix rows that are `stride` apart. Runs of `run_length` rows alternate in
/// direction.
template <Size Radix>
FRACSPAN_KERNEL void merge_rows(float* keys, Size row_count, Size stride, Size run_length) {
  for (Size start = 0; start < row_count; start += Radix * stride) {
    const bool is_descending = (start & run_length) != 0;
    const auto step = static_cast<std::ptrdiff_t>(stride * width) * (is_descending ? -1 : 1);
    float* first = keys + (start + (is_descending ? (Radix - 1) * stride : 0)) * width;
    FRACSPAN_NO_UNROLL
    for (Size row = 0; row < stride; ++row, first += width) {
      std::array<FloatVec, Radix> rows;
      unroll<Radix>([&](auto i) { rows[i] = FloatVec::load(first + step * int{i}); });
      merge_in_registers<Radix>(rows);
      unroll<Radix>([&](auto i) { rows[i].store(first + step * int{i}); });
    }
  }
}

inline void merge_runs(float* keys, Size row_count, Size run_length) {
  Size length = run_length;
  for (; length >= 8; length /= 8) merge_rows<8>(keys, row_count, length / 8, run_length);
  if (length == 4) merge_rows<4>(keys, row_count, 1, run_length);
  if (length == 2) merge_rows<2>(keys, row_count, 1, run_length);
}

/// Merges runs of Length columns. A column of a descending run holds negated keys.
template <Size Length>
FRACSPAN_KERNEL void merge_columns(float* keys, Size row_count) {
  for (float* first = keys; first != keys + row_count * width; first += width * width) {
    std::array<FloatVec, width> tile;
    unroll<width>([&](auto i) { tile[i] = FloatVec::load(first + i * width); });
    transpose(tile);
    unroll<width>([&](auto i) {
      constexpr bool was_descending = (i & Length / 2) != 0, is_descending = (i & Length) != 0;
      if constexpr (was_descending != is_descending) tile[i] = FloatVec::splat(0) - tile[i];
    });
    merge_in_registers<Length>(tile);
    transpose(tile);
    unroll<width>([&](auto i) { tile[i].store(first + i * width); });
  }
}

/// Sorts row_count * width nonzero keys, where row_count is a power of two of at least `width`. The
/// key of rank r ends in row r % row_count and column r / row_count.
template <Size Length = width>
void sort(float* keys, Size row_count) {
  if constexpr (Length == 1) {
    for (Size run_length = 2; run_length < row_count; run_length *= 2) {
      merge_runs(keys, row_count, run_length);
    }
  } else {
    sort<Length / 2>(keys, row_count);
  }
  merge_columns<Length>(keys, row_count);
  merge_runs(keys, row_count, row_count);
}

}  // namespace fracspan::detail::bitonic
