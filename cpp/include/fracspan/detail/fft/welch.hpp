#pragma once

#include <memory>
#include <optional>

#include "fracspan/detail/common/validation.hpp"
#include "fracspan/detail/fft/envelope.hpp"
#include "fracspan/detail/fft/hann_window.hpp"
#include "fracspan/detail/fft/power_spectrum.hpp"

namespace fracspan::detail {

inline std::optional<Size> require_segment(const std::optional<std::int64_t>& segment) {
  if (!segment) return std::nullopt;
  return require_count("segment", *segment, 4);
}

/// The one-sided power at each frequency, averaged over segments that overlap by half. Each segment
/// is centered and multiplied by a Hann window.
class WelchPower {
 public:
  /// Computes the power of x * scale. `offset` is near its mean, or 0 if the mean is not large.
  void compute(const double* x, Size n, Size segment, double scale, double offset) {
    const Size bins = segment / 2 + 1;
    const double* window = hann_.get(segment);
    double* tapered = tapered_.reserve(segment);
    double* power = power_.reserve_zeroed(bins);
    const auto length = static_cast<double>(segment);
    double segment_count = 0;
    for (Size first = 0; first + segment <= n; first += segment - segment / 2, ++segment_count) {
      const auto value = [=, from = x + first](auto at) {
        return mul_add(at(from), scale, -offset);
      };
      const double mean = sum(segment, value) / length;
      fill(tapered, segment, [=](auto at) { return (value(at) - mean) * at(window); });
      const double* segment_power = spectrum_.compute(tapered, segment);
      fill(power, bins, [=](auto at) { return at(power) + at(segment_power); });
      check_interrupt(4 * segment);
    }
    // The window's squares sum to 3/8 of its length. The outermost bins have no conjugate bins.
    const double factor = 2 / (segment_count * length * length * 0.375);
    fill(power, bins, [=](auto at) { return at(power) * factor; });
    power[0] /= 2;
    if (segment % 2 == 0) power[bins - 1] /= 2;
    total_ = sum_bins({0, bins});
  }

  const double* values() const { return power_.data(); }
  double total() const { return total_; }
  double sum_bins(BinRange bins) const {
    return sum(bins.end - bins.first, [from = values() + bins.first](auto at) { return at(from); });
  }

  /// Returns whether the total power exceeds the rounding error of the series x.
  bool exceeds_rounding_error(const Series& x) const {
    const double range = x.high * x.scale - x.low * x.scale;  // Its square exceeds the variance.
    return total_ > 1e-20 * range * range || total_ > 1e-20 * MeanAndDeviation(x).variance();
  }

 private:
  PowerSpectrum spectrum_;
  HannWindow hann_;
  Buffer<double> tapered_, power_;
  double total_ = 0;
};

/// The Welch power of a series or of its envelope, times the square of the series' scale. Within a
/// feature set each is computed once.
class Welch {
 public:
  const WelchPower& get_or_compute(const Series& x, Size segment,
                                   const std::optional<BinRange>& envelope = {}) {
    const BinRange passband = envelope.value_or(BinRange{});
    return x.get_or_compute(
        power_, {segment, passband.first, passband.end}, [&](WelchPower& power) {
          if (!envelope) return power.compute(x.data, x.size, segment, x.scale, x.approximate_mean);
          const Envelope& cached_envelope =
              x.get_or_compute(envelope_, {passband.first, passband.end},
                               [&](Envelope& result) { result.compute(x, passband); });
          power.compute(cached_envelope.values(), x.size, segment, 1, 0);
        });
  }

 private:
  WelchPower power_;
  Envelope envelope_;
};

}  // namespace fracspan::detail
