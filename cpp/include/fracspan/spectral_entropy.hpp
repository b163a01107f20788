#pragma once

#include <cmath>
#include <optional>

#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/fft/welch.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct SpectralOptions {
  bool normalize = false;      ///< Divide by the logarithm of the number of frequencies.
  std::optional<double> base;  ///< The logarithm base; e by default.
  /// Average segments of this length, by Welch's method.
  std::optional<std::int64_t> segment = std::nullopt;
};

/// The entropy of the one-sided periodogram of the centered series, or of its Welch power.
class SpectralEntropy final : public detail::SeriesMeasure<SpectralEntropy> {
 public:
  static constexpr const char* name = "spectral_entropy";

  explicit SpectralEntropy(const SpectralOptions& options = {})
      : normalize_(options.normalize),
        nats_per_unit_(detail::get_nats_per_unit(options.base)),
        segment_(detail::require_segment(options.segment)) {}

  Size min_length() const override { return segment_.value_or(2); }
  double nanoseconds_per_sample() const override { return 3; }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_undefined(Cause::flat, out, 1);
    const Size half = segment_.value_or(x.size) / 2;
    double entropy = 0;
    if (segment_) {
      const detail::WelchPower& power = welch_.get_or_compute(x, *segment_);
      if (!power.exceeds_rounding_error(x)) return fill_undefined(Cause::no_power, out, 1);
      entropy = detail::compute_entropy_of_weights(power.values(), half + 1, 1 / power.total());
    } else if (half > 1) {
      entropy = compute_periodogram_entropy(x);
    }
    *out = detail::maximum(0.0, entropy) /
           (normalize_ ? std::log(static_cast<double>(half + 1)) : nats_per_unit_);
    return Cause::none;
  }

  double compute_periodogram_entropy(const detail::Series& x) {
    const Size half = x.size / 2;
    // The residual mean falls in bin 0, which is skipped.
    double* power = spectrum_.compute(x.data, x.size, x.scale, x.approximate_mean) + 1;
    if (x.size % 2 == 0) power[half - 1] /= 2;  // The Nyquist bin has no mirror bin.
    const double total = detail::sum(half, [power](auto at) { return at(power); });
    return detail::compute_entropy_of_weights(power, half, 1 / total);
  }

  bool normalize_;
  double nats_per_unit_;
  std::optional<Size> segment_;
  detail::PowerSpectrum spectrum_;
  detail::Welch welch_;
};

template <class Derived>
double spectral_entropy(const Eigen::DenseBase<Derived>& x, const SpectralOptions& options = {}) {
  return detail::compute_series_row(SpectralEntropy(options), x)[0];
}

}  // namespace fracspan
