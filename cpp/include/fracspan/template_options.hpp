#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "fracspan/column.hpp"
#include "fracspan/detail/common/series.hpp"
#include "fracspan/detail/common/validation.hpp"

namespace fracspan {

/// The options of sample, approximate and cross-sample entropy.
struct TemplateOptions {
  std::int64_t m = 2;               ///< The embedding dimension, at most 1024.
  double r = 0.2;                   ///< The tolerance in standard deviations, at most 2.
  std::optional<double> tolerance;  ///< The tolerance in the signal's unit; overrides `r`.
  std::optional<double> base;       ///< The logarithm base; e by default.
  std::int64_t delay = 1;           ///< The embedding delay in samples.
};

namespace detail {

/// Validates TemplateOptions or FuzzyOptions, and returns `m`.
template <class Options>
Size validate_template_options(const Options& options) {
  for (const auto& [name, value] :
       {std::pair{"r", options.r}, std::pair{"tolerance", options.tolerance.value_or(0)}}) {
    require(std::isfinite(value) && value >= 0, name, "finite and at least 0", value);
  }
  // In some libraries `r` is an absolute tolerance. Read as standard deviations, such a value would
  // match nearly all templates.
  if (options.r > 2) {
    throw_invalid_argument("r is in standard deviations and must be at most 2, not " +
                           format_number(options.r) +
                           ": pass a distance in the signal's unit as `tolerance=`");
  }
  require_count("delay", options.delay, 1);
  return require_count("m", options.m, 1, 1024);
}

/// Returns the minimum length that holds `template_count` templates of length m + 1.
template <class Options>
Size get_length_for_templates(const Options& options, Size template_count) {
  const Size extent =
      saturating_product(static_cast<Size>(options.m), static_cast<Size>(options.delay));
  return maximum(extent, extent + template_count);
}

template <class Options>
double compute_tolerance(const Options& options, const Series& x) {
  return options.tolerance ? *options.tolerance : options.r * MeanAndDeviation(x).sd / x.scale;
}

}  // namespace detail
}  // namespace fracspan
