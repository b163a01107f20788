#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/counting/frequency_counter.hpp"

namespace fracspan::detail {

/// The entropy of the length-m subsequences of the concatenated windows of several channels of
/// symbols, pooled over time.
class SubsequenceEntropy {
 public:
  static constexpr Size max_word_length = 16;

  SubsequenceEntropy(Size symbol_count, Size m, Size delay)
      : symbol_count_(symbol_count), m_(m), delay_(delay) {
    // The counts of the prefixes of length j are stored from offsets_[j] to offsets_[j + 1].
    for (Size j = 0, size = 1; j <= m; ++j, size *= symbol_count) {
      offsets_[j + 1] = offsets_[j] + size;
    }
  }

  /// `symbols` holds `length` integers for each channel in turn. Returns nats.
  double compute(const double* symbols, Size channel_count, Size length) {
    const Size position_count = channel_count * m_;
    const double** rows = rows_.reserve(position_count);
    for (Size i = 0; i < position_count; ++i) rows[i] = symbols + i / m_ * length + i % m_ * delay_;
    const Size window_count = length - (m_ - 1) * delay_;

    double subsequence_count = 1;
    for (Size j = 0; j < m_; ++j) {
      subsequence_count *= static_cast<double>(position_count - j) / static_cast<double>(j + 1);
    }
    const double total = subsequence_count * static_cast<double>(window_count);
    const auto prefix_cost = static_cast<double>(position_count * (16 * m_ + offsets_[m_])) / 4;
    return subsequence_count <= prefix_cost && total < 1e9
               ? enumerate_subsequences(position_count, window_count, static_cast<Size>(total) + 1)
               : count_by_prefixes(position_count, window_count);
  }

 private:
  Size get_level_size(Size j) const { return offsets_[j + 1] - offsets_[j]; }

  /// Makes one vectorized pass over time for each combination of positions.
  double enumerate_subsequences(Size position_count, Size window_count, Size max_total) {
    counter_.reset(get_level_size(m_), max_total);
    std::array<Size, max_word_length> positions{};
    for (Size j = 0; j < m_; ++j) positions[j] = j;
    while (true) {
      std::array<const double*, max_word_length> rows{};
      for (Size j = 0; j < m_; ++j) rows[j] = rows_.data()[positions[j]];
      counter_.add(window_count,
                   [&rows, m = m_, base = static_cast<double>(symbol_count_)](auto at) {
                     auto code = at(rows[0]);
                     for (Size j = 1; j < m; ++j) code = mul_add(code, base, at(rows[j]));
                     return code;
                   });
      check_interrupt(window_count);
      Size j = m_;
      while (j != 0 && positions[j - 1] == position_count - m_ + j - 1) --j;
      if (j == 0) return counter_.entropy();
      for (++positions[j - 1]; j < m_; ++j) positions[j] = positions[j - 1] + 1;
    }
  }

  /// Each position extends every prefix counted so far, so the time is linear in the channel
  /// count. The counts are doubles, because they can exceed any integer type.
  double count_by_prefixes(Size position_count, Size window_count) {
    double* counts = prefix_counts_.reserve_zeroed(offsets_[m_ + 1]);
    const double* const* rows = rows_.data();
    counts[0] = 1;
    for (Size t = 0; t < window_count; ++t) {
      std::fill(counts + 1, counts + offsets_[m_], 0.0);
      for (Size i = 0; i < position_count; ++i) {
        const auto symbol = static_cast<Size>(static_cast<int>(rows[i][t]));
        for (Size j = m_; j-- > 0;) {
          const Size size = get_level_size(j);
          const double* prefixes = counts + offsets_[j];
          double* extensions = counts + offsets_[j + 1] + symbol * size;
          for (Size p = 0; p < size; ++p) extensions[p] += prefixes[p];
        }
      }
      check_interrupt(position_count * offsets_[m_]);
    }
    const double* words = counts + offsets_[m_];
    const double total = sum(get_level_size(m_), [words](auto at) { return at(words); });
    return compute_entropy_of_weights(words, get_level_size(m_), 1 / total);
  }

  Size symbol_count_, m_, delay_;
  std::array<Size, max_word_length + 2> offsets_{};
  Buffer<const double*> rows_;
  Buffer<double> prefix_counts_;
  FrequencyCounter counter_;
};

}  // namespace fracspan::detail
