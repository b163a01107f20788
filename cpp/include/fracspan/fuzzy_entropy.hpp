#pragma once

#include <cmath>
#include <optional>

#include "fracspan/detail/common/length_limit.hpp"
#include "fracspan/detail/neighbors/fuzzy_matcher.hpp"
#include "fracspan/sample_entropy.hpp"

namespace fracspan {

struct FuzzyOptions {
  std::int64_t m = 2;               ///< The embedding dimension, at most 1024.
  double r = 0.2;                   ///< The tolerance in standard deviations, at most 2.
  std::optional<double> tolerance;  ///< The tolerance in the signal's unit; overrides `r`.
  double power = 1;                 ///< The similarity is exp(-(distance / tolerance)^power).
  std::int64_t delay = 1;           ///< The embedding delay in samples.
  std::optional<double> base;       ///< The logarithm base; e by default.
};

namespace detail {

class FuzzyEntropyAccumulator {
 public:
  explicit FuzzyEntropyAccumulator(const FuzzyOptions& options)
      : options_(options),
        m_(validate_template_options(options)),
        matcher_(static_cast<Size>(options.delay), options.power),
        nats_per_unit_(get_nats_per_unit(options.base)) {
    const double tolerance = options.tolerance.value_or(options.r);
    require(tolerance > 0, options.tolerance ? "tolerance" : "r", "above 0", tolerance);
    require(std::isfinite(options.power) && options.power > 0, "power", "finite and above 0",
            options.power);
  }

  Size min_length() const { return get_length_for_templates(options_, 2); }
  static double nanoseconds_per_sample() { return 300; }

  static void require_max_length(Size length) { require_quadratic_length("fuzzy_entropy", length); }

  void fit(const Series& x, double factor) {
    require_max_length(x.size);
    scale_ = x.scale / factor;
    tolerance_ =
        options_.tolerance ? *options_.tolerance * x.scale : options_.r * MeanAndDeviation(x).sd;
  }

  void reset(Size /*max_length*/) { totals_ = {}; }

  void add(const Series& x) {
    const Size template_count = x.size - get_length_for_templates(options_, 0);
    matcher_.load(x.data, scale_, tolerance_);
    totals_.shorter += matcher_.sum_pairs(template_count, m_);
    totals_.longer += matcher_.sum_pairs(template_count, m_ + 1);
  }

  Cause write(double* out) const {
    const Cause cause = write_sample_entropy(totals_, nats_per_unit_, out);
    if (cause == Cause::none && !std::isfinite(*out)) {  // The ratio overflowed or underflowed.
      *out = (std::log(totals_.shorter) - std::log(totals_.longer)) / nats_per_unit_;
    }
    return cause;
  }

 private:
  struct SimilaritySums {
    double shorter = 0, longer = 0;
  };

  FuzzyOptions options_;
  Size m_;
  FuzzyMatcher matcher_;
  double nats_per_unit_, scale_ = 1, tolerance_ = 0;
  SimilaritySums totals_;
};

}  // namespace detail

/// Sample entropy with mean-centered templates and a similarity that decays with distance.
class FuzzyEntropy final
    : public detail::AccumulatingMeasure<FuzzyEntropy, detail::FuzzyEntropyAccumulator> {
 public:
  static constexpr const char* name = "fuzzy_entropy";

  explicit FuzzyEntropy(const FuzzyOptions& options = {}) : AccumulatingMeasure(options) {}

  void require_length(Size length) const override {
    Measure::require_length(length);
    detail::FuzzyEntropyAccumulator::require_max_length(length);
  }
};

template <class Derived>
double fuzzy_entropy(const Eigen::DenseBase<Derived>& x, const FuzzyOptions& options = {}) {
  return detail::compute_series_row(FuzzyEntropy(options), x)[0];
}

}  // namespace fracspan
