#pragma once

#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/neighbors/template_matcher.hpp"
#include "fracspan/measure.hpp"
#include "fracspan/template_options.hpp"

namespace fracspan {

/// Pincus's Phi(m) - Phi(m + 1), from exact counts that include self-matches.
class ApproximateEntropy final : public detail::SeriesMeasure<ApproximateEntropy> {
 public:
  static constexpr const char* name = "approximate_entropy";

  explicit ApproximateEntropy(const TemplateOptions& options = {})
      : matcher_(detail::validate_template_options(options), static_cast<Size>(options.delay)),
        options_(options),
        nats_per_unit_(detail::get_nats_per_unit(options.base)) {}

  Size min_length() const override { return detail::get_length_for_templates(options_, 1); }
  double nanoseconds_per_sample() const override { return 40; }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_zero(out, 1);
    matcher_.require_max_length(x.size);
    const auto profile = matcher_.count_per_template(sorter_.get_or_compute(x),
                                                     detail::compute_tolerance(options_, x));
    *out = profile.approximate_entropy / nats_per_unit_;
    return Cause::none;
  }

  detail::Sorter sorter_;
  detail::TemplateMatcher matcher_;
  TemplateOptions options_;
  double nats_per_unit_;
};

template <class Derived>
double approximate_entropy(const Eigen::DenseBase<Derived>& x,
                           const TemplateOptions& options = {}) {
  return detail::compute_series_row(ApproximateEntropy(options), x)[0];
}

}  // namespace fracspan
