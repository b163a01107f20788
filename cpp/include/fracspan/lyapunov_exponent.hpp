#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "fracspan/detail/common/sampling_rate.hpp"
#include "fracspan/detail/nonlinear/divergence.hpp"
#include "fracspan/detail/nonlinear/embedding_measure.hpp"
#include "fracspan/detail/nonlinear/linear_region.hpp"

namespace fracspan {

struct LyapunovOptions : EmbeddingOptions {
  /// The first and last step to fit, with no test of the curve. By default the linear region.
  std::optional<std::array<std::int64_t, 2>> fit_range;
  double rate = 1;  ///< The sampling rate, which sets the time unit of the exponent.
};

/// Rosenstein's estimate of the largest Lyapunov exponent; NaN if there is no linear region.
class LyapunovExponent final : public detail::EmbeddingMeasure<LyapunovExponent> {
 public:
  static constexpr const char* name = "lyapunov_exponent";

  /// If `includes_curve`, the exponent is followed by the first and last fitted step, and by the
  /// divergence curve, padded with NaN.
  explicit LyapunovExponent(const LyapunovOptions& options = {}, bool includes_curve = false)
      : EmbeddingMeasure(options, validate_last_step(options)),
        rate_(detail::require_rate(options.rate)),
        includes_curve_(includes_curve) {
    if (options.fit_range) fit_range_ = {static_cast<Size>((*options.fit_range)[0]), step_count()};
  }

 private:
  static Size validate_last_step(const LyapunovOptions& options) {
    if (!options.fit_range) return 0;
    const auto [first, last] = *options.fit_range;
    detail::require_count("the start of fit_range", first, 0);
    return detail::require_count("the end of fit_range", last, first + 1);
  }

  Size series_column_count(Size length) const override {
    if (!includes_curve_) return 1;
    return length == 0 ? 0 : 4 + (fit_range_ ? step_count() : length / 4);
  }

  Cause compute_embedded(const detail::Embedding& embedding, double* out) override {
    const detail::StandardizedSeries& z = embedding.series();
    if (!fit_range_ && detail::is_periodic(z.data(), z.size())) return fill_zero(out, 1);
    if (!embedding.is_long_enough(step_count())) return Cause::too_short;
    const detail::DelayVectors vectors = embedding.get_vectors();
    const Size max_step =
        fit_range_ ? step_count()
                   : detail::minimum(100 * embedding.correlation_time(), vectors.count / 4);
    if (!fit_range_ &&
        (!embedding.supports_automatic_fit() || !embedding.is_long_enough(max_step) ||
         max_step < vectors.dimension * vectors.stride + 2)) {
      return Cause::too_short;
    }
    divergence_.find_neighbors(vectors, max_step, embedding.theiler_window());
    const double saturation_level =
        fit_range_ ? detail::infinity : detail::compute_saturation_level(vectors);
    double* curve = curve_.reserve(max_step + 1);
    const Size last_step =
        divergence_.write_curve(saturation_level - detail::saturation_margin, curve);
    if (includes_curve_) std::copy_n(curve, last_step + 1, out + 3);
    const std::optional<detail::FitRange> range =
        fit_range_ ? fit_range_
                   : detail::find_linear_region(curve, last_step, saturation_level, vectors);
    if (!range) return Cause::no_linear_region;
    out[0] = rate_ * detail::fit_slope(curve, range->first, range->last);
    if (includes_curve_) {
      out[1] = static_cast<double>(range->first);
      out[2] = static_cast<double>(range->last);
    }
    if (std::isnan(out[0])) return Cause::no_neighbors;
    return std::isinf(out[0]) ? Cause::out_of_range : Cause::none;
  }

  double rate_;
  bool includes_curve_;
  std::optional<detail::FitRange> fit_range_;
  detail::Divergence divergence_;
  detail::Buffer<double> curve_;
};

template <class Derived>
double lyapunov_exponent(const Eigen::DenseBase<Derived>& x, const LyapunovOptions& options = {}) {
  return detail::compute_series_row(LyapunovExponent(options), x)[0];
}

}  // namespace fracspan
