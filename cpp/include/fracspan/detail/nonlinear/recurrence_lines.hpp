#pragma once

#include <cmath>
#include <cstdint>

#include "fracspan/detail/counting/key_index.hpp"
#include "fracspan/detail/neighbors/bit_row.hpp"

// Line statistics of a symmetric recurrence matrix, accumulated from its rows in linear memory.
namespace fracspan::detail {

/// The lines of at least the minimum length, and the longest line of any length.
struct LineSummary {
  std::uint64_t line_count = 0, point_count = 0;
  Size max_length = 0;
};

/// Vertical lines, which are the runs in each row because the matrix is symmetric.
///
/// Eroding a row to length L leaves the bits at which L set bits start, so a run of length
/// l >= L leaves l - L + 1 bits. No run is visited individually.
class VerticalLines {
 public:
  void reset(Size size, Size min_length) {
    eroded_.reset(size);
    min_length_ = min_length;
    summary_ = {};
  }

  /// `row` must not be empty.
  FRACSPAN_KERNEL void add_row(const BitRow& row) {
    eroded_.assign(row);
    Size length = 1;
    const auto erode_to = [&](Size target_length) {
      while (length < target_length) {
        const Size shift = minimum(length, target_length - length);
        length += shift;
        if (!eroded_.intersect_words(eroded_.words(), shift)) return false;
      }
      return true;
    };
    const auto extend_maximum = [&](Size limit) {
      for (; summary_.max_length < limit; ++summary_.max_length) {
        if (!erode_to(summary_.max_length + 1)) return false;
      }
      return true;
    };
    if (!extend_maximum(min_length_) || !erode_to(min_length_)) return;
    const Size start_count = eroded_.count();
    const bool has_longer_run = erode_to(min_length_ + 1);
    const Size line_count = start_count - (has_longer_run ? eroded_.count() : 0);
    summary_.line_count += line_count;
    summary_.point_count += start_count + (min_length_ - 1) * line_count;
    if (has_longer_run) extend_maximum(numeric_max<Size>);
  }

  const LineSummary& summary() const { return summary_; }

 private:
  Size min_length_ = 1;
  LineSummary summary_;
  BitRow eroded_;
};

/// The histogram of the lengths of the diagonal lines above the band.
///
/// Only links, which are recurrences that continue a line from the previous row, are tracked, so
/// isolated points cost nothing. A run of k links is a line of length k + 1.
class DiagonalLines {
 public:
  void reset(Size size, Size theiler_window) {
    size_ = size;
    first_diagonal_ = theiler_window + 1;
    const Size word_count = size / 64 + 1;
    previous_points_.reserve_zeroed(word_count);
    previous_links_.reserve_zeroed(word_count);
    changes_.reserve(word_count + 1);
    changed_diagonals_.reserve(size + 64);
    start_rows_.reserve_zeroed(size);
    histogram_.reserve_zeroed(size + 1);
  }

  /// Takes every row, in order.
  FRACSPAN_KERNEL void add_row(Size i, const BitRow& row) {
    const Size first_column = i + first_diagonal_;
    if (first_column > size_) return;
    // Bit k of the shifted row is on diagonal k. The bit past the border ends a line.
    const Word* words = row.words() + first_column / 64;
    Word* previous_points = previous_points_.data();
    Word* previous_links = previous_links_.data();
    Change* changes = changes_.data();
    Size change_count = 0;
    for (Size k = 0, last = (size_ - first_column) / 64; k <= last; ++k) {
      const Word points = BitRow::load_shifted(words + k, first_column % 64);
      const Word links = points & std::exchange(previous_points[k], points);
      const Word changed = links ^ std::exchange(previous_links[k], links);
      changes[change_count] = {changed, k};
      change_count += changed != 0 ? 1 : 0;
    }
    Id* start_rows = start_rows_.data();
    std::uint64_t* histogram = histogram_.data();
    const Id* diagonals = changed_diagonals_.data();
    for (const Id* end = list_diagonals(change_count); diagonals != end; ++diagonals) {
      const Id diagonal = *diagonals;
      const Id start_row = std::exchange(start_rows[diagonal], static_cast<Id>(i));
      const Word ends_line = ~previous_links[diagonal / 64] >> diagonal % 64 & 1;
      histogram[i - start_row + 1] += ends_line;
    }
  }

  /// Call once after the last row. `point_count` is the number of recurrences above the band.
  LineSummary summarize(std::uint64_t point_count, Size min_length) {
    std::uint64_t* histogram = histogram_.data();
    for (Size length = 2; length <= size_; ++length) point_count -= length * histogram[length];
    histogram[1] = point_count;
    LineSummary summary;
    for (Size length = 1; length <= size_; ++length) {
      if (histogram[length] != 0) summary.max_length = length;
      if (length < min_length) continue;
      summary.line_count += histogram[length];
      summary.point_count += length * histogram[length];
    }
    return summary;
  }

  /// The entropy in nats of the lengths of the lines in `summary`.
  double compute_entropy(const LineSummary& summary, Size min_length) const {
    double entropy = 0;
    for (Size length = min_length; length <= summary.max_length; ++length) {
      const double probability =
          static_cast<double>(histogram_.data()[length]) / static_cast<double>(summary.line_count);
      if (probability > 0) entropy -= probability * std::log(probability);
    }
    return summary.line_count == 0 ? nan : entropy;
  }

 private:
  using Word = BitRow::Word;

  struct Change {
    Word bits;
    Size word;
  };

  /// Writes the index of each changed bit to changed_diagonals_, and returns the end of the list.
  /// Writing several per iteration, needed or not, avoids most mispredicted branches.
  const Id* list_diagonals(Size change_count) {
    Id* end = changed_diagonals_.data();
    for (Size k = 0; k < change_count; ++k) {
      Change change = changes_.data()[k];
      Id* next = std::exchange(end, end + popcount(change.bits));
      while (change.bits != 0) {
        unroll<4>([&](auto /*i*/) {
          *next++ =
              static_cast<Id>(64 * change.word) + count_trailing_zeros(change.bits | Word{1} << 63);
          change.bits &= change.bits - 1;
        });
      }
    }
    return end;
  }

  Size size_ = 0, first_diagonal_ = 1;
  Buffer<Word> previous_points_, previous_links_;
  Buffer<Change> changes_;
  Buffer<Id> changed_diagonals_, start_rows_;
  Buffer<std::uint64_t> histogram_;
};

}  // namespace fracspan::detail
