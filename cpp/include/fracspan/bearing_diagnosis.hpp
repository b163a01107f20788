#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "fracspan/detail/bearings/comb_search.hpp"
#include "fracspan/detail/common/sampling_rate.hpp"
#include "fracspan/fault_orders.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

/// The first three values index BearingDiagnosis::scores.
enum class BearingState : std::uint8_t { outer, inner, ball, undetermined, no_evidence };

inline const char* describe(BearingState state) {
  constexpr const char* names[] = {"outer", "inner", "ball", "undetermined", "no_evidence"};
  return names[static_cast<Size>(state)];
}

enum class BearingReason : std::uint8_t {
  comb,
  comb_at_measured_speed,
  two_combs,
  shaft_harmonics,
  stronger_comb,
  unmatched_comb,
  conflicting_speeds,
  weak_comb,
  impulsive,
  no_comb,
  gap,
  constant,
  no_speed,
};

inline const char* describe(BearingReason reason) {
  constexpr const char* texts[] = {
      "a harmonic comb is at the fault order",
      "a harmonic comb is at the fault order of the measured shaft speed",
      "the combs of two parts are present",
      "the comb cannot be separated from shaft harmonics",
      "a stronger comb matches no fault: check the speed and the orders",
      "a comb matches no fault: check the speed and the orders",
      "the stated and the measured shaft speed indicate different parts",
      "the comb is weak",
      "the signal is impulsive but has no comb",
      "there is no comb, and the signal is not impulsive",
      "the signal has a gap",
      "the signal is constant",
      "the shaft speed is missing, too low or not constant"};
  return texts[static_cast<Size>(reason)];
}

struct BearingOptions {
  double tolerance = 0.02;      ///< The relative distance from a fault order that still matches.
  std::vector<double> exclude;  ///< Frequencies in Hz whose harmonics are ignored.
};

/// A score is ln(1 + power / noise floor), averaged over five harmonics. Noise gives about 1.3.
struct BearingDiagnosis {
  static constexpr Size spectrum_size = 512;

  BearingState state = BearingState::undetermined;
  BearingReason reason = BearingReason::gap;
  std::array<double, 3> scores{detail::nan, detail::nan, detail::nan};  ///< Outer, inner, ball.
  double rpm = detail::nan;  ///< The stated speed, or the measured one if the result uses that.
  /// The comb that `reason` refers to: its order at `rpm`, and its band in Hz.
  double order = detail::nan, band_low = detail::nan, band_high = detail::nan;
  double kurtosis = detail::nan;  ///< Of the whitened signal's envelope; 0 for Gaussian noise.
  /// The envelope spectrum of that band over its noise floor, from order 0 to `spectrum_max_order`.
  /// Each value is the maximum of its interval.
  std::array<float, spectrum_size> spectrum{};
  double spectrum_max_order = detail::nan;
};

/// Names the damaged part of a rolling-element bearing from its acceleration at a constant speed.
/// It needs no training. Use one instance per thread.
class BearingDiagnoser {
 public:
  static constexpr double min_revolutions = 10;
  static constexpr double fault_score = 2.5;  ///< The least score that names a fault.

  BearingDiagnoser(double rate, const FaultOrders& orders, BearingOptions options = {})
      : rate_(detail::require_rate(rate)), options_(std::move(options)) {
    detail::require_fault_orders(orders);
    part_orders_ = {orders.bpfo, orders.bpfi, 2 * orders.bsf};
    const auto [low, high] = std::minmax_element(part_orders_.begin(), part_orders_.end());
    min_order_ = *low * (1 - search_extension);
    max_order_ = *high * (1 + search_extension);
    detail::require(options_.tolerance > 0 && options_.tolerance <= search_extension, "tolerance",
                    "above 0 and at most 0.1", options_.tolerance);
    for (const double frequency : options_.exclude) {
      detail::require(frequency > 0 && std::isfinite(frequency), "each value of exclude",
                      "a finite frequency above 0 Hz", frequency);
    }
  }

  /// Throws unless `length` samples at `rpm` can be diagnosed.
  void validate(Size length, double rpm) const {
    using detail::format_number;
    detail::require(rpm >= 1 && rpm <= 1e6, "rpm", "from 1 to 1,000,000 revolutions per minute",
                    rpm);
    const double revolutions = count_revolutions(length, rpm);
    if (revolutions < min_revolutions) {
      detail::throw_invalid_argument(
          "the signal spans " + format_number(revolutions, 3) + " revolutions at " +
          format_number(rpm, 6) +
          " rpm, and a diagnosis needs at least 10: use a longer signal or " +
          "window, and check that rpm is per minute");
    }
    const Size line_count = detail::CombSearch::count_lines(max_order_, revolutions);
    if (line_count > length / 2) {
      const double min_rate =
          2 * rate_ * static_cast<double>(line_count) / static_cast<double>(length);
      detail::throw_invalid_argument(
          "five harmonics of the fault orders at " + format_number(rpm, 6) +
          " rpm need a sampling rate of at least " + format_number(std::ceil(min_rate), 9) +
          " Hz, not " + format_number(rate_, 9) + ": check rpm and the rate");
    }
  }

  /// A gap or a constant signal gives BearingState::undetermined.
  BearingDiagnosis diagnose(const Samples& x, Size channel, double rpm) {
    validate(x.length, rpm);
    x.read(channel, 0, x.length, samples_.reserve(x.length));
    const detail::Series series(samples_.data(), x.length);
    BearingDiagnosis result;
    result.rpm = rpm;
    if (!series.finite || series.is_constant()) {
      result.reason = series.finite ? BearingReason::constant : BearingReason::gap;
      return result;
    }
    excluded_orders_ = options_.exclude;
    for (double& value : excluded_orders_) value *= 60 / rpm;
    search_.compute(series, count_revolutions(x.length, rpm), min_order_, max_order_,
                    excluded_orders_);

    const Decision decision = decide_at_both_speeds();
    result.state = decision.state;
    result.reason = decision.reason;
    result.scores = decision.scores;
    result.rpm *= decision.speed_factor;
    result.order = decision.comb.order / decision.speed_factor;
    const double bin_width = rate_ / static_cast<double>(x.length);
    result.band_low = static_cast<double>(search_.get_band(decision.comb).first) * bin_width;
    result.band_high = detail::minimum(
        static_cast<double>(search_.get_band(decision.comb).end) * bin_width, rate_ / 2);
    result.kurtosis = search_.kurtosis();
    summarize_spectrum(decision, result);
    return result;
  }

 private:
  static constexpr double search_extension = 0.1;
  static constexpr double suspect_score = 2.1, min_margin = 0.5;
  static constexpr double max_kurtosis = 4;

  struct Decision {
    BearingState state;
    BearingReason reason;
    detail::Comb comb;
    std::array<double, 3> scores;
    double speed_factor;

    bool names_part() const { return state < BearingState::undetermined; }
  };

  double count_revolutions(Size length, double rpm) const {
    return rpm / 60 * static_cast<double>(length) / rate_;
  }

  /// Returns the score of the shaft harmonics between the lines of a comb near an integer order.
  double score_shaft_harmonics(const detail::Comb& comb, double speed_factor) const {
    const double order = comb.order / speed_factor, multiple = std::round(order);
    if (multiple < 2 || std::abs(order / multiple - 1) > options_.tolerance) return 0;
    return search_.score_between_lines(comb, std::floor(multiple / 2) / multiple);
  }

  Decision decide(double speed_factor) const {
    std::array<detail::Comb, 3> combs;
    std::array<double, 3> scores{};
    for (Size part = 0; part < combs.size(); ++part) {
      const double order = part_orders_[part] * speed_factor;
      combs[part] = search_.find_strongest(order * (1 - options_.tolerance),
                                           order * (1 + options_.tolerance));
      scores[part] = combs[part].score;
    }
    const auto part =
        static_cast<Size>(std::max_element(scores.begin(), scores.end()) - scores.begin());
    const detail::Comb best = combs[part],
                       strongest = search_.find_strongest(min_order_, max_order_);
    const auto undetermined = [&](BearingReason reason, const detail::Comb& comb) {
      return Decision{BearingState::undetermined, reason, comb, scores, speed_factor};
    };

    if (best.score >= fault_score) {
      const double rival_score = detail::maximum(scores[(part + 1) % 3], scores[(part + 2) % 3]);
      if (best.score - rival_score < min_margin)
        return undetermined(BearingReason::two_combs, best);
      if (best.score - score_shaft_harmonics(best, speed_factor) < min_margin) {
        return undetermined(BearingReason::shaft_harmonics, best);
      }
      if (strongest.score - best.score > min_margin)
        return undetermined(BearingReason::stronger_comb, strongest);
      return {static_cast<BearingState>(part), BearingReason::comb, best, scores, speed_factor};
    }
    if (strongest.score >= fault_score)
      return undetermined(BearingReason::unmatched_comb, strongest);
    if (best.score >= suspect_score) return undetermined(BearingReason::weak_comb, best);
    if (search_.kurtosis() > max_kurtosis) return undetermined(BearingReason::impulsive, best);
    return {BearingState::no_evidence, BearingReason::no_comb, best, scores, speed_factor};
  }

  /// The stated speed comes first, because the measured one may be the mains frequency.
  Decision decide_at_both_speeds() const {
    Decision stated = decide(1);
    if (std::abs(search_.speed_factor() - 1) < options_.tolerance / 2) return stated;
    Decision measured = decide(search_.speed_factor());
    if (!measured.names_part() || measured.state == stated.state) return stated;
    // A second attempt gives interference a second chance, so it needs a stronger comb.
    if (measured.comb.score < fault_score + 2 * min_margin) return stated;
    if (stated.names_part()) {
      stated.state = BearingState::undetermined;
      stated.reason = BearingReason::conflicting_speeds;
      return stated;
    }
    measured.reason = BearingReason::comb_at_measured_speed;
    return measured;
  }

  void summarize_spectrum(const Decision& decision, BearingDiagnosis& result) const {
    const double* ratios = search_.get_ratios(decision.comb);
    const Size count = search_.get_point_count(), size = result.spectrum.size();
    for (Size i = 0; i < size; ++i) {
      const Size start = i * count / size,
                 stop = detail::maximum((i + 1) * count / size, start + 1);
      result.spectrum[i] = static_cast<float>(*std::max_element(ratios + start, ratios + stop));
    }
    result.spectrum_max_order =
        static_cast<double>(count) / search_.get_points_per_order() / decision.speed_factor;
  }

  double rate_, min_order_ = 0, max_order_ = 0;
  BearingOptions options_;
  std::array<double, 3> part_orders_{};
  std::vector<double> excluded_orders_;
  detail::Buffer<double> samples_;
  detail::CombSearch search_;
};

/// Diagnoses one series of accelerations, sampled at `rate` Hz.
template <class Derived>
BearingDiagnosis diagnose_bearing(const Eigen::DenseBase<Derived>& x, double rate,
                                  const FaultOrders& orders, double rpm,
                                  const BearingOptions& options = {}) {
  const auto& evaluated = detail::materialize(x);
  const Samples samples = Samples::of(evaluated);
  detail::require(samples.channels == 1, "the channel count of x", "1", samples.channels);
  return BearingDiagnoser(rate, orders, options).diagnose(samples, 0, rpm);
}

}  // namespace fracspan
