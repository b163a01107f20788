#pragma once

#include <string>

#include "fracspan/detail/bearings/band_envelopes.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct SpectralKurtosisOptions {
  std::int64_t octaves = 4;  ///< The number of octave bands, from the Nyquist frequency down.
};

/// The excess kurtosis of the complex envelope in each octave band: 0 for Gaussian noise, -1 for a
/// tone, and large for impacts.
class SpectralKurtosis final : public detail::SeriesMeasure<SpectralKurtosis> {
 public:
  static constexpr const char* name = "spectral_kurtosis";

  explicit SpectralKurtosis(const SpectralKurtosisOptions& options = {})
      : octave_count_(detail::require_count("octaves", options.octaves, 1, 20)) {}

  /// The lowest band then has 8 bins.
  Size min_length() const override { return Size{16} << octave_count_; }
  double nanoseconds_per_sample() const override { return 8; }

 private:
  Size series_column_count(Size /*length*/) const override { return octave_count_; }

  Columns series_columns() const override {
    Columns columns;
    for (Size octave = 1; octave <= octave_count_; ++octave) {
      columns.push_back({"spectral_kurtosis_octave" + std::to_string(octave),
                         {{"octave", static_cast<std::int64_t>(octave)}}});
    }
    return columns;
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_undefined(Cause::flat, out, octave_count_);
    envelopes_.transform(x);
    Cause cause = Cause::none;
    for (Size octave = 0; octave < octave_count_; ++octave) {
      const detail::BinRange band{x.size >> (octave + 2), x.size >> (octave + 1)};
      // A power of two, since the fastest FFT size would depend on the instruction set.
      Size length = 64;
      while (length < 2 * (band.end - band.first)) length *= 2;
      const double* envelope = envelopes_.compute_squared_envelope(band, length);
      out[octave] = detail::BandEnvelopes::compute_kurtosis(envelope, length);
      if (std::isnan(out[octave])) cause = Cause::no_power;
    }
    return cause;
  }

  Size octave_count_;
  detail::BandEnvelopes envelopes_;
};

/// A value for each octave, the highest first.
template <class Derived>
Eigen::VectorXd spectral_kurtosis(const Eigen::DenseBase<Derived>& x,
                                  const SpectralKurtosisOptions& options = {}) {
  return detail::compute_series_row(SpectralKurtosis(options), x);
}

}  // namespace fracspan
