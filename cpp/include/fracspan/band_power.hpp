#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "fracspan/detail/common/sampling_rate.hpp"
#include "fracspan/detail/fft/welch.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

/// The half-open frequency range [low, high) in Hz. A band that reaches the Nyquist frequency
/// includes it.
struct Band {
  double low = 0, high = detail::infinity;
  std::string name;  ///< The column label; by default, the limits.

  Band() = default;
  Band(double low_hz, double high_hz, std::string label = {})
      : low(low_hz), high(high_hz), name(std::move(label)) {}
};

inline std::vector<Band> eeg_bands() {
  return {
      {0.5, 4, "delta"}, {4, 8, "theta"}, {8, 13, "alpha"}, {13, 30, "beta"}, {30, 100, "gamma"}};
}

struct BandPowerOptions {
  std::vector<Band> bands = eeg_bands();
  bool relative = true;  ///< Divide by the power at all frequencies.
  /// Measure the envelope of the signal filtered to this band. Band() applies no filter.
  std::optional<Band> envelope;
  /// The Welch segment length in samples. The default is the smallest power of two that is at least
  /// 256 and covers 4 s, capped at the series length.
  std::optional<std::int64_t> segment;
};

namespace detail {

/// A Welch spectrum in Hz, of a series or its envelope.
class BandSpectrum {
 public:
  BandSpectrum(double rate, const BandPowerOptions& options)
      : rate_(require_rate(rate)),
        requested_segment_(require_segment(options.segment)),
        envelope_(options.envelope) {
    while (default_segment_ < Size{1} << 31 && static_cast<double>(default_segment_) < 4 * rate)
      default_segment_ *= 2;
    if (envelope_) require_limits("envelope", *envelope_);
  }

  double rate() const { return rate_; }
  bool uses_envelope() const { return envelope_.has_value(); }
  double nanoseconds_per_sample() const { return envelope_ ? 12 : 4; }
  Size min_length() const { return requested_segment_.value_or(4); }
  Size get_segment_length(Size n) const {
    return requested_segment_.value_or(minimum(default_segment_, n));
  }

  BinRange get_bins(const Band& band, Size length) const {
    const Size count = length / 2 + 1;
    const auto find_bin = [&](double frequency) {
      const double bin_index = std::ceil(frequency / rate_ * static_cast<double>(length) - 1e-9);
      return static_cast<Size>(std::clamp(bin_index, 0.0, static_cast<double>(count)));
    };
    return {find_bin(band.low), band.high >= rate_ / 2 ? count : find_bin(band.high)};
  }

  static void require_limits(const char* name, const Band& band) {
    if (band.low >= 0 && band.low < band.high) return;
    throw_invalid_argument(name, "(low, high) in Hz, with 0 <= low < high",
                           '(' + format_number(band.low) + ", " + format_number(band.high) + ')');
  }

  void require_bins(const std::string& subject, const Band& band, Size length,
                    const char* hint) const {
    if (!get_bins(band, length).empty()) return;
    const double spacing = rate_ / static_cast<double>(length);
    const Size last = length / 2;
    throw_invalid_argument(subject + " from " + format_number(band.low) + " to " +
                           format_number(band.high) +
                           " Hz contains no frequency bin: the bins are " +
                           format_number(spacing, 6) + " Hz apart, and the highest is " +
                           format_number(spacing * static_cast<double>(last), 6) + " Hz. " + hint);
  }

  bool envelope_has_bins(Size n) const { return !envelope_ || !get_bins(*envelope_, n).empty(); }

  void require_envelope_bins(Size n) const {
    if (envelope_) require_bins("the envelope's band", *envelope_, n, "Change `envelope=`");
  }

  const WelchPower& get_or_compute(const Series& x) {
    return welch_.get_or_compute(
        x, get_segment_length(x.size),
        envelope_ ? std::optional(get_bins(*envelope_, x.size)) : std::nullopt);
  }

 private:
  double rate_;
  std::optional<Size> requested_segment_;
  Size default_segment_ = 256;
  std::optional<Band> envelope_;
  Welch welch_;
};

}  // namespace detail

/// The power of a series, or of its envelope, in bands of frequency, by Welch's method.
class BandPower final : public detail::SeriesMeasure<BandPower> {
 public:
  static constexpr const char* name = "band_power";

  explicit BandPower(double rate, const BandPowerOptions& options = {})
      : spectrum_(rate, options), bands_(options.bands), relative_(options.relative) {
    detail::require(!bands_.empty(), "bands", "at least one (low, high)", "empty");
    for (const Band& band : bands_) detail::BandSpectrum::require_limits("each of the bands", band);
    // Reject bands that are invalid at every length here, since a ragged batch has no single length
    // to validate.
    if (options.segment || std::any_of(bands_.begin(), bands_.end(),
                                       [rate](const Band& band) { return band.low > rate / 2; })) {
      require_band_bins(detail::max_sample_count);
    }
    if (options.envelope && options.envelope->low > rate / 2) {
      spectrum_.require_envelope_bins(spectrum_.get_segment_length(detail::max_sample_count));
    }
  }

  Size min_length() const override { return spectrum_.min_length(); }
  double nanoseconds_per_sample() const override { return spectrum_.nanoseconds_per_sample(); }

  void require_length(Size length) const override {
    Measure::require_length(length);
    require_band_bins(length);
    spectrum_.require_envelope_bins(length);
  }

 private:
  Size series_column_count(Size /*length*/) const override { return bands_.size(); }

  Columns series_columns() const override {
    const std::string stem = spectrum_.uses_envelope() ? "envelope_power_" : "band_power_";
    Columns columns;
    for (const Band& band : bands_) {
      const std::string label = band.name.empty() ? detail::format_number(band.low) + '-' +
                                                        detail::format_number(band.high) + "Hz"
                                                  : band.name;
      columns.push_back({stem + label, {{"band", label}, {"low", band.low}, {"high", band.high}}});
    }
    return columns;
  }

  void require_band_bins(Size n) const {
    const Size segment = spectrum_.get_segment_length(n);
    for (const Band& band : bands_) {
      if (!spectrum_.get_bins(band, segment).empty()) continue;
      spectrum_.require_bins(
          band.name.empty() ? "the band" : "the band " + band.name, band, segment,
          band.low > spectrum_.rate() / 2 ? "Check `rate=`, or choose other `bands=`"
          : segment < n                   ? "Choose wider `bands=`, or a longer `segment=`"
                                          : "Choose wider `bands=`, or measure more samples");
    }
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    const Size segment = spectrum_.get_segment_length(x.size);
    const auto get_bins = [&](const Band& band) { return spectrum_.get_bins(band, segment); };
    if (!spectrum_.envelope_has_bins(x.size) ||
        std::any_of(bands_.begin(), bands_.end(),
                    [&](const Band& band) { return get_bins(band).empty(); })) {
      if (segment < x.size) require_band_bins(x.size);  // Throws: a longer series would not help.
      return fill_undefined(Cause::too_short, out, bands_.size());
    }
    if (x.is_constant()) {
      return relative_ ? fill_undefined(Cause::flat, out, bands_.size())
                       : fill_zero(out, bands_.size());
    }
    const detail::WelchPower& power = spectrum_.get_or_compute(x);
    if (relative_ && !power.exceeds_rounding_error(x))
      return fill_undefined(Cause::no_power, out, bands_.size());
    Cause cause = Cause::none;
    for (const Band& band : bands_) {
      const double band_sum = power.sum_bins(get_bins(band));
      *out = relative_ ? band_sum / power.total() : band_sum / x.scale / x.scale;
      if (band_sum != 0 && (*out == 0 || std::isinf(*out))) cause = Cause::out_of_range;
      ++out;
    }
    return cause;
  }

  detail::BandSpectrum spectrum_;
  std::vector<Band> bands_;
  bool relative_;
};

/// The spectrum that BandPower sums, as (frequency, absolute power) pairs. `bands` and `relative`
/// are ignored.
class WelchPoints final : public detail::SeriesMeasure<WelchPoints> {
 public:
  static constexpr const char* name = "welch_points";

  explicit WelchPoints(double rate, const BandPowerOptions& options = {})
      : spectrum_(rate, options) {}

  Size min_length() const override { return spectrum_.min_length(); }
  double nanoseconds_per_sample() const override { return spectrum_.nanoseconds_per_sample(); }

  void require_length(Size length) const override {
    Measure::require_length(length);
    spectrum_.require_envelope_bins(length);
  }

 private:
  Columns series_columns() const override { return {}; }
  Size series_column_count(Size length) const override {
    return spectrum_.get_segment_length(length) / 2 * 2 + 2;
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    if (!spectrum_.envelope_has_bins(x.size)) {
      return fill_undefined(Cause::too_short, out, series_column_count(x.size));
    }
    const Size segment = spectrum_.get_segment_length(x.size);
    const double* power = spectrum_.get_or_compute(x).values();
    for (Size j = 0; j <= segment / 2; ++j) {
      *out++ = spectrum_.rate() / static_cast<double>(segment) * static_cast<double>(j);
      *out++ = x.is_constant() ? 0.0 : power[j] / x.scale / x.scale;
    }
    return Cause::none;
  }

  detail::BandSpectrum spectrum_;
};

/// A value for each band.
template <class Derived>
Eigen::VectorXd band_power(const Eigen::DenseBase<Derived>& x, double rate,
                           const BandPowerOptions& options = {}) {
  return detail::compute_series_row(BandPower(rate, options), x);
}

}  // namespace fracspan
