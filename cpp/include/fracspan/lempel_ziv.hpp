#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <variant>

#include "fracspan/detail/counting/sorter.hpp"
#include "fracspan/detail/counting/symbol_ids.hpp"
#include "fracspan/detail/lempel_ziv/binary_phrases.hpp"
#include "fracspan/detail/lempel_ziv/run_phrases.hpp"
#include "fracspan/detail/lempel_ziv/suffix_tree_phrases.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

/// The binarization threshold. With `none`, each distinct value is a symbol.
enum class Threshold : std::uint8_t { mean, median, none };

struct LempelZivOptions {
  std::variant<Threshold, double> threshold = Threshold::mean;
  bool normalize = true;  ///< Multiply by log(n) / n, in the base of the number of symbols.
};

/// The number of phrases in Lempel and Ziv's 1976 parsing, including an incomplete last phrase.
class LempelZiv final : public detail::SeriesMeasure<LempelZiv> {
 public:
  static constexpr const char* name = "lempel_ziv";

  explicit LempelZiv(const LempelZivOptions& options = {}) : options_(options) {
    if (const double* level = std::get_if<double>(&options.threshold)) {
      detail::require(std::isfinite(*level), "threshold", "finite", *level);
    }
  }

  double nanoseconds_per_sample() const override { return 5; }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    const Size n = x.size;
    detail::Id* symbols = symbols_.reserve(n);
    const Size alphabet_size = detail::maximum(symbolize(x, symbols), Size{2});
    const auto binary_count = alphabet_size == 2 ? count_binary_phrases(symbols, n) : std::nullopt;
    *out =
        static_cast<double>(binary_count ? *binary_count : tree_.count(symbols, n, alphabet_size));
    const auto size = static_cast<double>(n);
    if (options_.normalize)
      *out *= std::log2(size) / std::log2(static_cast<double>(alphabet_size)) / size;
    return Cause::none;
  }

  std::optional<Size> count_binary_phrases(const detail::Id* bits, Size n) {
    // The algorithm depends on the data. For short series, reserve the tables of all three, so that
    // later calls do not allocate.
    if (n <= Size{1} << 16) {
      binary_.reserve(n);
      runs_.reserve(n);
      tree_.reserve_for_bits(n);
    }
    detail::Id change_count = 0;
    for (Size t = 1; t < n; ++t) change_count += bits[t] ^ bits[t - 1];
    const auto phrase_count = change_count > n / 4 ? binary_.count(bits, n) : std::nullopt;
    return phrase_count ? phrase_count : runs_.count(bits, n);
  }

  /// Returns the number of symbols.
  Size symbolize(const detail::Series& x, detail::Id* symbols) {
    const auto binarize = [&](double level, double scale = 1, double origin = 0) {
      const double* in = x.data;
      for (Size t = 0, n = x.size; t < n; ++t) symbols[t] = in[t] * scale - origin >= level ? 1 : 0;
      return Size{2};
    };
    if (const double* level = std::get_if<double>(&options_.threshold)) return binarize(*level);
    switch (std::get<Threshold>(options_.threshold)) {
      case Threshold::mean: {
        // Samples within rounding error of the mean count as equal to it, so that the result is
        // invariant to scale and offset.
        const detail::MeanAndDeviation moments(x);
        return binarize(moments.correction - 1e-9 * moments.sd, moments.scale,
                        moments.approximate_mean);
      }
      case Threshold::median: {
        // No sample lies between the two middle ones, so the upper one is an equivalent threshold.
        const double median = sorter_.get_or_compute(x).values()[x.size / 2];
        return binarize(median == x.low ? std::nextafter(median, detail::infinity) : median);
      }
      case Threshold::none:
        break;
    }
    return detail::assign_symbol_ids(x.data, x.size, index_, symbols);
  }

  LempelZivOptions options_;
  detail::Buffer<detail::Id> symbols_;
  detail::Sorter sorter_;
  detail::KeyIndex<std::uint64_t> index_;
  detail::BinaryPhrases binary_;
  detail::RunPhrases runs_;
  detail::SuffixTreePhrases tree_;
};

template <class Derived>
double lempel_ziv(const Eigen::DenseBase<Derived>& x, const LempelZivOptions& options = {}) {
  return detail::compute_series_row(LempelZiv(options), x)[0];
}

}  // namespace fracspan
