#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "fracspan/detail/neighbors/delay_vectors.hpp"
#include "fracspan/detail/neighbors/neighbor_sets.hpp"
#include "fracspan/detail/surrogates/random.hpp"

namespace fracspan::detail {

/// Generates the recurrence matrix of some vectors one row at a time, in the Chebyshev metric.
class RecurrenceRows {
 public:
  void load(const DelayVectors& vectors, Size theiler_window) {
    vectors_ = vectors;
    theiler_window_ = theiler_window;
    sets_.load(vectors.data, vectors.value_count());
    row_.reset(vectors.count);
    inner_row_.reset(vectors.count);
  }

  /// Calls visit(i, row) for each row of the matrix, without its band |i - j| <= theiler_window.
  template <class Visit>
  void for_each_row(double threshold, Visit visit) {
    neighbors_.find(sets_.sorted(), threshold, 0);
    for (Size i = 0; i < vectors_.count; ++i) {
      write_row(neighbors_, i, 0, row_);
      row_.clear(i - minimum(i, theiler_window_), minimum(i + theiler_window_ + 1, vectors_.count));
      visit(i, static_cast<const BitRow&>(row_));
    }
  }

  /// Returns the distance at which the fraction `rate` of the pairs outside the band recur.
  FRACSPAN_NOINLINE double find_threshold(double rate) {
    const auto pair_count = static_cast<double>(vectors_.count_pairs(theiler_window_));
    const auto rank = static_cast<std::uint64_t>(std::ceil(rate * pair_count * (1 - 1e-12)));
    sample_distances();
    double standard_errors = 2.5;
    // Each pass narrows the closed range to one bin of a histogram, or widens a wrong estimate.
    for (Range range = estimate_range(rate, standard_errors);;) {
      std::uint64_t count = fill_histogram(range);
      const Bin* end = bins_.data() + bin_count();
      const Bin* bin = rank <= count ? end : bins_.data();
      while (bin != end && (count += bin->count) < rank) ++bin;
      if (bin != end && bin->range.low == bin->range.high) return bin->range.low;
      range = bin != end ? bin->range : estimate_range(rate, standard_errors *= 2);
    }
  }

 private:
  using Word = BitRow::Word;

  struct Range {
    double low, high;
  };

  struct Bin {
    Range range;
    std::uint64_t count;
  };

  Size sample_size() const { return 4 * vectors_.count; }
  Size bin_count() const { return vectors_.count + 256; }

  /// Writes the columns of row i from `first_column` on.
  void write_row(const Neighbors& neighbors, Size i, Size first_column, BitRow& row) {
    row.fill(vectors_.count - first_column);
    for (Size d = 0, offset = 0; d < vectors_.dimension; ++d, offset += vectors_.stride) {
      if (!sets_.intersect(neighbors, i + offset, first_column + offset, row)) break;
    }
    check_interrupt(vectors_.dimension * row.word_count());
  }

  /// Draws the distances of random pairs, which affect only the speed of find_threshold.
  void sample_distances() {
    double* distances = sample_.reserve(sample_size());
    Random random(0);
    // Ordered pairs of distinct indices below this map one to one to the pairs outside the band.
    const Size index_count = vectors_.count - theiler_window_;
    for_each_index(sample_size(), [&](Size k) {
      const Size i = random.next_index(index_count);
      Size j = random.next_index(index_count - 1);
      j += j >= i ? 1 : 0;
      distances[k] =
          vectors_.compute_chebyshev_distance(minimum(i, j), maximum(i, j) + theiler_window_);
    });
  }

  /// Returns a confidence interval for the threshold, from the sample.
  Range estimate_range(double rate, double standard_errors) {
    const auto size = static_cast<double>(sample_size());
    const auto select = [&](double position, double fallback) {
      if (position < 0 || position >= size) return fallback;
      double* nth = sample_.data() + static_cast<Size>(position);
      std::nth_element(sample_.data(), nth, sample_.data() + sample_size());
      return *nth;
    };
    const double* sorted = sets_.sorted().values();
    const double max_distance = sorted[vectors_.value_count() - 1] - sorted[0];
    const double margin = standard_errors * (std::sqrt(size * rate * (1 - rate)) + 0.5);
    return {select(rate * size - margin, 0), select(rate * size + margin, max_distance)};
  }

  /// Bins the distances in `range`, and returns the number of those below it.
  std::uint64_t fill_histogram(Range range) {
    const bool has_inner = range.low > 0;
    neighbors_.find(sets_.sorted(), range.high, 0);
    if (has_inner) inner_neighbors_.find(sets_.sorted(), std::nextafter(range.low, 0.0), 0);
    Bin* bins = bins_.reserve(bin_count());
    std::fill_n(bins, bin_count(), Bin{{infinity, 0}, 0});
    const double width = range.high - range.low;
    const auto last_bin = static_cast<double>(bin_count() - 1);
    std::uint64_t inner_count = 0;
    inner_row_.fill(0);
    for (Size i = 0, first = theiler_window_ + 1; first < vectors_.count; ++i, ++first) {
      write_row(neighbors_, i, first, row_);
      if (has_inner) write_row(inner_neighbors_, i, first, inner_row_);
      inner_count += inner_row_.count();
      if (width == 0) {  // Quantized data can have very many ties, which need no distances.
        bins[0] = {range, bins[0].count + row_.count() - inner_row_.count()};
        continue;
      }
      for (Size k = 0; k < row_.word_count(); ++k) {
        for (Word bits = row_.words()[k] ^ inner_row_.words()[k]; bits != 0; bits &= bits - 1) {
          const double distance =
              vectors_.compute_chebyshev_distance(i, first + 64 * k + count_trailing_zeros(bits));
          Bin& bin = bins[static_cast<int>((distance - range.low) / width * last_bin)];
          bin = {{minimum(bin.range.low, distance), maximum(bin.range.high, distance)},
                 bin.count + 1};
        }
      }
    }
    return inner_count;
  }

  DelayVectors vectors_;
  Size theiler_window_ = 0;
  NeighborSets sets_;
  Neighbors neighbors_, inner_neighbors_;
  BitRow row_, inner_row_;
  Buffer<double> sample_;
  Buffer<Bin> bins_;
};

}  // namespace fracspan::detail
