#pragma once

#include <algorithm>
#include <cmath>

#include "fracspan/detail/counting/ordinal_patterns.hpp"
#include "fracspan/detail/counting/weighted_frequency_counter.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct ComplexityOptions {
  std::int64_t order = 3;  ///< From 2 to 18.
  std::int64_t delay = 1;
};

/// The normalized permutation entropy times the normalized Jensen-Shannon divergence of the ordinal
/// pattern distribution from the uniform distribution.
class StatisticalComplexity final : public detail::SeriesMeasure<StatisticalComplexity> {
 public:
  static constexpr const char* name = "statistical_complexity";

  explicit StatisticalComplexity(const ComplexityOptions& options = {})
      : patterns_(options.order, options.delay),
        pattern_count_(static_cast<double>(patterns_.pattern_count())) {}

  Size min_length() const override { return patterns_.window(); }
  double nanoseconds_per_sample() const override {
    return static_cast<double>(patterns_.order()) / 3;
  }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    counter_.reset(patterns_.pattern_count(), x.size);
    std::fill_n(counter_.next_weights(x.size), x.size, 1.0);
    patterns_.add(x.data, x.size, counter_);
    const Size observed_count = counter_.distinct_count();
    const double* probabilities = counter_.probabilities();
    const double entropy = detail::compute_entropy_of_weights(probabilities, observed_count, 1);
    const double unit_probability = 1;
    *out = entropy / std::log(pattern_count_) *
           compute_divergence(probabilities, observed_count, entropy) /
           compute_divergence(&unit_probability, 1, 0);
    return Cause::none;
  }

  double compute_divergence(const double* probabilities, Size observed_count,
                            double entropy) const {
    const double uniform_weight = 0.5 / pattern_count_;
    const double unobserved_entropy = (pattern_count_ - static_cast<double>(observed_count)) *
                                      uniform_weight * -std::log(uniform_weight);
    const double mixture_entropy =
        detail::compute_entropy_of_weights(probabilities, observed_count, 0.5, uniform_weight) +
        unobserved_entropy;
    return detail::maximum(0.0, mixture_entropy - (entropy + std::log(pattern_count_)) / 2);
  }

  detail::OrdinalPatterns patterns_;
  double pattern_count_;
  detail::WeightedFrequencyCounter counter_;
};

template <class Derived>
double statistical_complexity(const Eigen::DenseBase<Derived>& x,
                              const ComplexityOptions& options = {}) {
  return detail::compute_series_row(StatisticalComplexity(options), x)[0];
}

}  // namespace fracspan
