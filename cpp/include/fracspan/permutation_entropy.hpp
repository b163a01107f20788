#pragma once

#include <cmath>
#include <optional>

#include "fracspan/detail/common/accumulating_measure.hpp"
#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/counting/ordinal_patterns.hpp"
#include "fracspan/detail/counting/weighted_frequency_counter.hpp"

namespace fracspan {

/// What permutation entropy is divided by: nothing, ln(order!), or order - 1.
enum class Normalize : std::uint8_t { none, maximum, per_symbol };

struct PermutationOptions {
  std::int64_t order = 3;  ///< From 2 to 18.
  std::int64_t delay = 1;
  Normalize normalize = Normalize::none;
  std::optional<double> base;  ///< The logarithm base; e by default.
  bool weighted = false;       ///< Weight each window by its variance.
};

namespace detail {

class PermutationEntropyAccumulator {
 public:
  explicit PermutationEntropyAccumulator(const PermutationOptions& options)
      : patterns_(options.order, options.delay),
        weighted_(options.weighted),
        divisor_(get_nats_per_unit(options.base)) {
    if (options.normalize == Normalize::per_symbol) {
      divisor_ *= static_cast<double>(patterns_.order() - 1);
    } else if (options.normalize == Normalize::maximum) {
      divisor_ = std::log(static_cast<double>(patterns_.pattern_count()));
    }
  }

  Size min_length() const { return patterns_.window(); }
  double nanoseconds_per_sample() const {
    return static_cast<double>(patterns_.order()) / 3 + (weighted_ ? 2 : 0);
  }

  void fit(const Series& x, double factor) { scale_ = x.scale / factor; }

  void reset(Size max_length) {
    if (weighted_) return weighted_counter_.reset(patterns_.pattern_count(), max_length);
    counter_.reset(patterns_.pattern_count(), max_length);
  }

  void add(const Series& x) {
    if (!weighted_) return patterns_.add(x.data, x.size, counter_);
    patterns_.write_variances(x.data, x.size, scale_, weighted_counter_.next_weights(x.size));
    patterns_.add(x.data, x.size, weighted_counter_);
  }

  Cause write(double* out) {
    *out = (weighted_ ? weighted_counter_.entropy() : counter_.entropy()) / divisor_;
    return Cause::none;
  }

 private:
  OrdinalPatterns patterns_;
  bool weighted_;
  double divisor_, scale_ = 1;
  FrequencyCounter counter_;
  WeightedFrequencyCounter weighted_counter_;
};

}  // namespace detail

/// Bandt and Pompe's entropy of the ordinal patterns of all windows.
class PermutationEntropy final
    : public detail::AccumulatingMeasure<PermutationEntropy,
                                         detail::PermutationEntropyAccumulator> {
 public:
  static constexpr const char* name = "permutation_entropy";

  explicit PermutationEntropy(const PermutationOptions& options = {})
      : AccumulatingMeasure(options) {}
};

template <class Derived>
double permutation_entropy(const Eigen::DenseBase<Derived>& x,
                           const PermutationOptions& options = {}) {
  return detail::compute_series_row(PermutationEntropy(options), x)[0];
}

}  // namespace fracspan
