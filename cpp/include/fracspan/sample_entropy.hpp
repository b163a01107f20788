#pragma once

#include <cmath>

#include "fracspan/detail/common/accumulating_measure.hpp"
#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/neighbors/template_matcher.hpp"
#include "fracspan/template_options.hpp"

namespace fracspan {
namespace detail {

/// Writes ln(B / A), from the match counts or similarity sums at lengths m (B) and m + 1 (A).
template <class Totals>
Cause write_sample_entropy(const Totals& matches, double nats_per_unit, double* out) {
  const double ratio = static_cast<double>(matches.shorter) / static_cast<double>(matches.longer);
  *out = matches.shorter == 0 ? nan : std::log(ratio) / nats_per_unit;
  if (matches.shorter == 0) return Cause::no_match;
  return matches.longer == 0 ? Cause::no_longer_match : Cause::none;
}

inline TemplateMatcher make_template_matcher(const TemplateOptions& options) {
  return TemplateMatcher(validate_template_options(options), static_cast<Size>(options.delay));
}

class SampleEntropyAccumulator {
 public:
  explicit SampleEntropyAccumulator(const TemplateOptions& options)
      : options_(options),
        matcher_(make_template_matcher(options)),
        nats_per_unit_(get_nats_per_unit(options.base)) {}

  Size min_length() const { return get_length_for_templates(options_, 2); }
  static double nanoseconds_per_sample() { return 30; }

  void fit(const Series& x, double factor) { tolerance_ = compute_tolerance(options_, x) * factor; }
  void reset(Size /*max_length*/) { totals_ = {}; }

  void add(const Series& x) {
    matcher_.require_max_length(x.size);
    const MatchCounts matches = matcher_.count_pairs(sorter_.get_or_compute(x), tolerance_);
    totals_ = {totals_.shorter + matches.shorter, totals_.longer + matches.longer};
  }

  Cause write(double* out) const { return write_sample_entropy(totals_, nats_per_unit_, out); }

 private:
  TemplateOptions options_;
  TemplateMatcher matcher_;
  double nats_per_unit_, tolerance_ = 0;
  Sorter sorter_;
  MatchCounts totals_;
};

}  // namespace detail

/// Richman and Moorman's -ln(A / B), from exact counts. A distance equal to the tolerance matches.
class SampleEntropy final
    : public detail::AccumulatingMeasure<SampleEntropy, detail::SampleEntropyAccumulator> {
 public:
  static constexpr const char* name = "sample_entropy";

  explicit SampleEntropy(const TemplateOptions& options = {}) : AccumulatingMeasure(options) {}
};

template <class Derived>
double sample_entropy(const Eigen::DenseBase<Derived>& x, const TemplateOptions& options = {}) {
  return detail::compute_series_row(SampleEntropy(options), x)[0];
}

}  // namespace fracspan
