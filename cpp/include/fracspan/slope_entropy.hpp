#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/counting/frequency_counter.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct SlopeOptions {
  std::int64_t m = 3;  ///< Samples per window, which has m - 1 steps.
  std::int64_t delay = 1;
  bool normalize = false;  ///< Divide by the logarithm of the number of possible words.
  std::vector<double> thresholds{0.1, 1.0};  ///< Strictly increasing, in standard deviations.
  std::optional<double> base;                ///< The logarithm base; e by default.
};

/// Slope entropy (Cuesta-Frau 2019): the entropy of words of quantized steps.
class SlopeEntropy final : public detail::SeriesMeasure<SlopeEntropy> {
 public:
  static constexpr const char* name = "slope_entropy";

  explicit SlopeEntropy(const SlopeOptions& options = {})
      : step_count_(detail::require_count("m", options.m, 2) - 1),
        delay_(detail::require_count("delay", options.delay, 1)),
        thresholds_(options.thresholds),
        divisor_(detail::get_nats_per_unit(options.base)) {
    validate_thresholds();
    for (Size j = 0; j < step_count_; ++j) {
      word_count_ *= symbol_count();
      if (word_count_ > std::uint64_t{1} << 32) {
        detail::throw_invalid_argument(
            "the number of words, (2 * len(thresholds) + 1)^(m - 1),", "at most 2^32",
            std::to_string(symbol_count()) + "^" + std::to_string(step_count_));
      }
    }
    if (options.normalize) divisor_ = std::log(static_cast<double>(word_count_));
  }

  Size min_length() const override { return detail::saturating_product(step_count_, delay_) + 1; }
  double nanoseconds_per_sample() const override { return 1; }

 private:
  Size symbol_count() const { return 2 * thresholds_.size() + 1; }

  void validate_thresholds() const {
    detail::require(!thresholds_.empty(), "thresholds", "at least one number", "an empty list");
    double previous = -1;
    for (const double threshold : thresholds_) {
      previous = detail::require(std::isfinite(threshold) && threshold >= 0 && threshold > previous,
                                 "each of the thresholds",
                                 "finite, at least 0 and above the previous one", threshold);
    }
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_zero(out, 1);
    const double* symbols = quantize_steps(x);
    counter_.reset(word_count_, x.size);
    counter_.add(x.size - min_length() + 1, [symbols, count = step_count_, delay = delay_,
                                             base = static_cast<double>(symbol_count())](auto at) {
      auto code = at(symbols);
      for (Size j = 1; j < count; ++j) code = detail::mul_add(code, base, at(symbols + j * delay));
      return code;
    });
    *out = counter_.entropy() / divisor_;
    return Cause::none;
  }

  /// Returns each step's symbol: the number of thresholds that it exceeds, offset by their count
  /// if the step is negative.
  const double* quantize_steps(const detail::Series& x) {
    const Size count = x.size - delay_;
    const double deviation = detail::MeanAndDeviation(x).sd;
    double* symbols = symbols_.reserve_zeroed(count);
    auto negative_weight = static_cast<double>(thresholds_.size() + 1);
    for (const double threshold : thresholds_) {
      detail::fill(symbols, count,
                   [symbols, negative_weight, in = x.data, delay = delay_, scale = x.scale,
                    limit = (threshold + 1e-9) * deviation](auto at) {
                     const auto step = at(in + delay) * scale - at(in) * scale;
                     return at(symbols) + detail::select_if_less(limit, step, 1.0) +
                            detail::select_if_less(step, -limit, negative_weight);
                   });
      negative_weight = 1;
    }
    return symbols;
  }

  Size step_count_, delay_;
  std::vector<double> thresholds_;
  double divisor_;
  std::uint64_t word_count_ = 1;
  detail::Buffer<double> symbols_;
  detail::FrequencyCounter counter_;
};

template <class Derived>
double slope_entropy(const Eigen::DenseBase<Derived>& x, const SlopeOptions& options = {}) {
  return detail::compute_series_row(SlopeEntropy(options), x)[0];
}

}  // namespace fracspan
