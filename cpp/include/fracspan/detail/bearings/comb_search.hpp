#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "fracspan/detail/bearings/band_envelopes.hpp"
#include "fracspan/detail/bearings/noise_floor.hpp"
#include "fracspan/detail/fft/hann_window.hpp"
#include "fracspan/detail/fft/power_spectrum.hpp"

namespace fracspan::detail {

/// The strongest harmonic comb in a range of orders. A score is ln(1 + power / noise floor).
struct Comb {
  double score = 0, order = 0;
  Size band_index = 0;
};

/// Scores combs of five harmonics in the envelope spectra of many bands of one series.
class CombSearch {
 public:
  static constexpr Size harmonic_count = 5;
  static constexpr Size oversampling = 2;  // The zero-padding factor of the envelope spectra.
  static constexpr double max_speed_error = 0.1;

  /// Returns the number of spectral lines that the harmonics of `max_order` span.
  static Size count_lines(double max_order, double revolutions) {
    return static_cast<Size>(harmonic_count * max_order * revolutions) + 2;
  }

  /// Scores every order from `min_order` to `max_order`. Harmonics of `excluded_orders` count as
  /// noise.
  void compute(const Series& x, double revolutions, double min_order, double max_order,
               const std::vector<double>& excluded_orders) {
    revolutions_ = revolutions;
    line_count_ = count_lines(max_order, revolutions);
    envelopes_.transform(x);
    estimate_speed_factor(excluded_orders);
    envelopes_.whiten();
    list_bands();
    ratios_.resize(bands_.size() * get_point_count());
    for (Size band = 0; band < bands_.size(); ++band) {
      check_interrupt(x.size);
      compute_ratios(band);
      mask_harmonics(&ratios_[band * get_point_count()], get_point_count(), oversampling,
                     excluded_orders);
    }
    score_candidates(min_order, max_order);
  }

  /// The shaft speed that the spectrum shows, over the stated one. It is 1 without clear evidence.
  double speed_factor() const { return speed_factor_; }
  double kurtosis() const { return kurtosis_; }
  BinRange get_band(const Comb& comb) const { return bands_[comb.band_index]; }

  Comb find_strongest(double min_order, double max_order) const {
    Comb strongest{0, (min_order + max_order) / 2, 0};
    for (const Comb& comb : candidates_) {
      const bool is_in_range = comb.order >= min_order && comb.order <= max_order;
      if (is_in_range && comb.score > strongest.score) strongest = comb;
    }
    strongest.score = std::log(maximum(strongest.score, 1.0)) / harmonic_count;
    return strongest;
  }

  /// Returns the score of the lines that lie `phase` of a period after each line of `comb`.
  double score_between_lines(const Comb& comb, double phase) const {
    double total = 0;
    for (Size i = 0; i < harmonic_count; ++i) {
      const Size point = get_point(comb.order * (static_cast<double>(i) + phase));
      total += std::log1p(get_ratios(comb)[point]);
    }
    return total / harmonic_count;
  }

  /// The envelope spectrum in the band of `comb`, over its noise floor.
  const double* get_ratios(const Comb& comb) const {
    return &ratios_[comb.band_index * get_point_count()];
  }
  Size get_point_count() const { return oversampling * line_count_; }
  double get_points_per_order() const { return oversampling * revolutions_; }

 private:
  static Size round_to_index(double position) { return static_cast<Size>(std::lround(position)); }
  Size get_point(double order) const { return round_to_index(order * get_points_per_order()); }

  /// Returns exp(5 * score). The mean over the harmonics discounts a single interfering line, and
  /// the minimum requires the fundamental.
  static double compute_comb_product(const double* ratios, const Size (&points)[harmonic_count]) {
    double product = 1, fundamental_power = 1;
    for (const Size point : points) {
      product *= 1 + ratios[point];
      fundamental_power *= 1 + ratios[points[0]];
    }
    return minimum(product, fundamental_power);
  }

  static void list_points(double spacing, Size (&points)[harmonic_count]) {
    for (Size i = 0; i < harmonic_count; ++i) {
      points[i] = round_to_index(spacing * static_cast<double>(i + 1));
    }
  }

  void mask_harmonics(double* ratios, Size count, double points_per_line,
                      const std::vector<double>& orders) const {
    const auto end = static_cast<double>(count);
    for (const double order : orders) {
      const double spacing = maximum(order * revolutions_, 1.0) * points_per_line;
      for (Size harmonic = 1; static_cast<double>(harmonic) * spacing < end; ++harmonic) {
        const double center = static_cast<double>(harmonic) * spacing;
        const double radius = 2 * points_per_line + 0.002 * center;  // Main lobe, and drift.
        const Size stop = minimum(count, round_to_index(center + radius) + 1);
        for (Size i = round_to_index(maximum(center - radius, 0.0)); i < stop; ++i) {
          ratios[i] = minimum(ratios[i], 1.0);
        }
      }
    }
  }

  /// Finds the comb of shaft harmonics in the series' own spectrum.
  void estimate_speed_factor(const std::vector<double>& excluded_orders) {
    constexpr double min_score = 3, min_margin = 1, same_peak_distance = 0.015;
    const Size count = count_lines(1 + 2 * max_speed_error, revolutions_);
    speed_factor_ = 1;
    if (count + 1 >= envelopes_.bin_count()) return;
    ratios_.resize(count);
    for (Size bin = 0; bin < count; ++bin) {
      ratios_[bin] = envelopes_.get_hann_power(maximum(bin, Size{1}));
    }
    noise_floor_.normalize(ratios_.data(), count,
                           maximum(Size{32}, round_to_index(revolutions_ / 2)));
    mask_harmonics(ratios_.data(), count, 1, excluded_orders);
    list_candidates(1 - max_speed_error, 1 + max_speed_error);
    for (Comb& comb : candidates_) {
      Size points[harmonic_count];
      list_points(comb.order * revolutions_, points);
      comb.score = compute_comb_product(ratios_.data(), points);
    }
    const Comb best = find_strongest(0, 2);
    const double distance = maximum(same_peak_distance, 1 / revolutions_);
    const double rival_score = maximum(find_strongest(0, best.order - distance).score,
                                       find_strongest(best.order + distance, 2).score);
    if (best.score >= maximum(min_score, rival_score + min_margin)) speed_factor_ = best.order;
  }

  /// Lists the full band, then half-overlapping bands of 1/2 to 1/16 of it.
  void list_bands() {
    const Size bin_count = envelopes_.bin_count();
    bands_.assign(1, {0, bin_count});
    for (Size level = 1; level <= 4 && bin_count >> level >= line_count_; ++level) {
      const Size width = bin_count >> level;
      for (Size first = 0; first + width <= bin_count; first += width / 2) {
        bands_.push_back({first, first + width});
      }
    }
  }

  void compute_ratios(Size band_index) {
    const BinRange band = bands_[band_index];
    const Size length = fast_fft_size(band.end - band.first + line_count_ + 1);
    const double* envelope = envelopes_.compute_squared_envelope(band, length);
    if (band_index == 0) kurtosis_ = BandEnvelopes::compute_kurtosis(envelope, length);
    const double mean =
        sum(length, [=](auto at) { return at(envelope); }) / static_cast<double>(length);
    const double* hann = hann_.get(length);
    double* padded = padded_.reserve(oversampling * length);
    fill(padded, length, [=](auto at) { return (at(envelope) - mean) * at(hann); });
    std::fill(padded + length, padded + oversampling * length, 0.0);
    double* ratios = &ratios_[band_index * get_point_count()];
    std::copy_n(spectrum_.compute(padded, oversampling * length), get_point_count(), ratios);
    noise_floor_.normalize(ratios, get_point_count(),
                           maximum(Size{64}, static_cast<Size>(2 * revolutions_)));
  }

  /// The step moves the last harmonic by one point.
  void list_candidates(double min_order, double max_order) {
    const double step = 1 / (get_points_per_order() * harmonic_count);
    candidates_.resize(static_cast<Size>(std::ceil((max_order - min_order) / step)));
    for (Size i = 0; i < candidates_.size(); ++i) {
      candidates_[i] = {0, min_order + static_cast<double>(i) * step, 0};
    }
  }

  void score_candidates(double min_order, double max_order) {
    list_candidates(min_order, max_order);
    for (Comb& comb : candidates_) {
      Size points[harmonic_count];
      list_points(comb.order * get_points_per_order(), points);
      for (Size band = 0; band < bands_.size(); ++band) {
        const double product = compute_comb_product(&ratios_[band * get_point_count()], points);
        if (product > comb.score) comb = {product, comb.order, band};
      }
    }
  }

  double revolutions_ = 0, speed_factor_ = 1, kurtosis_ = 0;
  Size line_count_ = 0;
  BandEnvelopes envelopes_;
  NoiseFloor noise_floor_;
  PowerSpectrum spectrum_;
  HannWindow hann_;
  Buffer<double> padded_;
  std::vector<BinRange> bands_;
  std::vector<double> ratios_;    // One envelope spectrum for each band.
  std::vector<Comb> candidates_;  // With exp(5 * score), so that only results need a logarithm.
};

}  // namespace fracspan::detail
