#pragma once

#include <cmath>

#include "fracspan/band_power.hpp"

namespace fracspan {

struct VelocityOptions {
  double unit_scale = 1;  ///< The samples' unit in m/s^2: 9.80665 for g.
  Band band{10, 1000};    ///< In Hz. The default is that of vibration severity standards.
};

/// The RMS velocity in mm/s, from an acceleration, by integration of its Welch spectrum.
class VelocityRms final : public detail::SeriesMeasure<VelocityRms> {
 public:
  static constexpr const char* name = "velocity_rms";

  explicit VelocityRms(double rate, const VelocityOptions& options = {})
      : spectrum_(rate, {}), band_(options.band), unit_scale_(options.unit_scale) {
    detail::require(unit_scale_ > 0 && std::isfinite(unit_scale_), "unit_scale",
                    "finite and above 0", unit_scale_);
    detail::BandSpectrum::require_limits("band", band_);
    detail::require(band_.low >= 0.5, "low", "at least 0.5 Hz", band_.low);
    detail::require(band_.high <= rate / 2, "rate",
                    "at least twice `high=`, the upper limit of the band", rate);
  }

  /// Two periods of the lowest frequency keep an offset's leakage out of the band.
  Size min_length() const override {
    const double resolution = detail::minimum(band_.low / 2, band_.high - band_.low);
    return static_cast<Size>(detail::minimum(std::ceil(spectrum_.rate() / resolution), 1e15));
  }
  double nanoseconds_per_sample() const override { return 4; }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_zero(out, 1);
    const Size segment_length = spectrum_.get_segment_length(x.size);
    const detail::BinRange bins = spectrum_.get_bins(band_, segment_length);
    const double* power = spectrum_.get_or_compute(x).values();
    double total = 0;
    for (Size bin = bins.first; bin < bins.end; ++bin) {
      total += power[bin] / static_cast<double>(bin * bin);
    }
    const double radians_per_bin =
        2 * detail::pi * spectrum_.rate() / static_cast<double>(segment_length);
    *out = 1000 * unit_scale_ * std::sqrt(total) / radians_per_bin / x.scale;
    return Cause::none;
  }

  detail::BandSpectrum spectrum_;
  Band band_;
  double unit_scale_;
};

template <class Derived>
double velocity_rms(const Eigen::DenseBase<Derived>& x, double rate,
                    const VelocityOptions& options = {}) {
  return detail::compute_series_row(VelocityRms(rate, options), x)[0];
}

}  // namespace fracspan
