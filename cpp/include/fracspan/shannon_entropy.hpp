#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/counting/frequency_counter.hpp"
#include "fracspan/detail/counting/symbol_ids.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct ShannonOptions {
  Estimator estimator = Estimator::plugin;
  std::optional<std::int64_t> bins = 10;  ///< Without bins, each distinct value is a symbol.
  std::int64_t word = 1;                  ///< From 1 to 32.
  std::optional<double> base;             ///< The logarithm base; e by default.
};

/// The entropy of overlapping words of `word` symbols, minus that of words of `word - 1` symbols.
class ShannonEntropy final : public detail::SeriesMeasure<ShannonEntropy> {
 public:
  static constexpr const char* name = "shannon_entropy";

  explicit ShannonEntropy(const ShannonOptions& options = {})
      : estimator_(options.estimator),
        bin_count_(options.bins ? detail::require_count("bins", *options.bins, 1) : 0),
        word_length_(detail::require_count("word", options.word, 1, 32)),
        nats_per_unit_(detail::get_nats_per_unit(options.base)) {}

  Size min_length() const override { return word_length_; }
  double nanoseconds_per_sample() const override { return static_cast<double>(word_length_); }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    *out = x.is_constant() ? 0.0 : compute_entropy(x) / nats_per_unit_;
    return Cause::none;
  }

  double compute_entropy(const detail::Series& x) {
    const Size n = x.size;
    if (bin_count_ == 0) {
      const Size alphabet_size = detail::assign_symbol_ids(x.data, n, index_, symbols_.reserve(n));
      return compute_word_entropy(n, alphabet_size);
    }
    const auto bins = static_cast<double>(bin_count_);
    const double origin = x.low * x.scale;
    const auto bin = [=, in = x.data, scale = x.scale,
                      factor = bins / (x.high * x.scale - origin)](auto at) {
      const auto bin_position =
          detail::mul_add(detail::mul_add(at(in), scale, -origin), factor, 1e-9);
      return detail::round_down(detail::minimum(bin_position, bins - 1));
    };
    if (word_length_ == 1) {
      counter_.reset(bin_count_, n);
      counter_.add(n, bin);
      return counter_.entropy(estimator_, bins);
    }
    detail::fill(binned_.reserve(n), n, bin);
    detail::convert_to_codes(binned_.data(), n, symbols_.reserve(n));
    return compute_word_entropy(n, bin_count_);
  }

  /// Extends words by one symbol per pass, and renumbers them so that their codes stay small.
  double compute_word_entropy(Size n, Size alphabet_size) {
    const detail::Id* symbols = symbols_.data();
    detail::Id* words = words_.reserve_zeroed(n);
    std::uint64_t distinct_count = 1;
    double difference = 0;
    for (Size length = 1; length <= word_length_; ++length) {
      const Size count = n - length + 1;
      index_.reset(distinct_count * alphabet_size, count);
      index_.add(
          count,
          [=](Size t) { return std::uint64_t{words[t]} * alphabet_size + symbols[t + length - 1]; },
          words);
      distinct_count = index_.size();
      if (length + 1 < word_length_) continue;
      counter_.reset(distinct_count, count);
      counter_.add_ids(words, count);
      const double possible_word_count =
          std::pow(static_cast<double>(alphabet_size), static_cast<double>(length));
      difference = counter_.entropy(estimator_, possible_word_count) - difference;
    }
    return difference;
  }

  Estimator estimator_;
  Size bin_count_, word_length_;
  double nats_per_unit_;
  detail::FrequencyCounter counter_;
  detail::KeyIndex<std::uint64_t> index_;
  detail::Buffer<detail::Id> symbols_, words_;
  detail::Buffer<double> binned_;
};

template <class Derived>
double shannon_entropy(const Eigen::DenseBase<Derived>& x, const ShannonOptions& options = {}) {
  return detail::compute_series_row(ShannonEntropy(options), x)[0];
}

}  // namespace fracspan
