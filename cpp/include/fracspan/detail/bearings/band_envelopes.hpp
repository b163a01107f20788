#pragma once

#include <algorithm>
#include <cmath>

#include "fracspan/detail/fft/envelope.hpp"

namespace fracspan::detail {

/// The one-sided spectrum of a series, and the squared envelope of any band of it.
class BandEnvelopes {
 public:
  /// Transforms the centered series. A taper over 2% at each end keeps the jump between the ends
  /// from becoming an impulse.
  void transform(const Series& x) {
    const Size n = x.size;
    bin_count_ = n / 2 + 1;
    double* re = re_.reserve(n);
    MeanAndDeviation(x).center(x.data, n, re);
    const double taper_length = 0.02 * static_cast<double>(n);
    for (Size t = 0; static_cast<double>(t) < taper_length; ++t) {
      const double weight = 0.5 - 0.5 * std::cos(pi * static_cast<double>(t) / taper_length);
      re[t] *= weight;
      if (t != 0) re[n - t] *= weight;
    }
    forward_.transform(re, im_.reserve_zeroed(n), n, bin_count_);
  }

  Size bin_count() const { return bin_count_; }

  /// Returns the power of an inner bin under a Hann window.
  double get_hann_power(Size bin) const {
    const auto smooth = [bin](const double* part) {
      return 2 * part[bin] - part[bin - 1] - part[bin + 1];
    };
    const double re = smooth(re_.data()), im = smooth(im_.data());
    return re * re + im * im;
  }

  /// Divides each bin by its magnitude to the power 0.75, which suppresses tones and resonances.
  /// Full whitening would lose more faults in broadband noise.
  void whiten() {
    double* re = re_.reserve(bin_count_);
    double* im = im_.reserve(bin_count_);
    double* factor = band_re_.reserve(bin_count_);
    fill(factor, bin_count_, [=](auto at) { return mul_add(at(re), at(re), at(im) * at(im)); });
    const double min_power = 1e-24 * *std::max_element(factor, factor + bin_count_);
    fill(factor, bin_count_, [=](auto at) {
      const auto fourth_root = square_root(square_root(at(factor) + min_power));
      return 1.0 / (fourth_root * square_root(fourth_root));
    });
    for (double* part : {re, im}) {
      fill(part, bin_count_, [=](auto at) { return at(part) * at(factor); });
    }
  }

  /// Returns `length` samples of the band's squared envelope, valid until the next call. Its first
  /// length - width spectral lines are free of aliasing.
  double* compute_squared_envelope(BinRange band, Size length) {
    double* re = band_re_.reserve(length);
    double* im = band_im_.reserve(length);
    std::fill(std::copy(re_.data() + band.first, re_.data() + band.end, re), re + length, 0.0);
    std::fill(std::copy(im_.data() + band.first, im_.data() + band.end, im), im + length, 0.0);
    inverse_.transform(im, re, length, length);  // With the parts exchanged, this is the inverse.
    fill(re, length, [=](auto at) { return mul_add(at(re), at(re), at(im) * at(im)); });
    return re;
  }

  /// Returns the excess kurtosis of an envelope, without its tapered ends: 0 for Gaussian noise.
  static double compute_kurtosis(const double* squared_envelope, Size length) {
    const double* interior = squared_envelope + length / 20;
    const Size count = length - length / 20 * 2;
    const auto [total, square_total] = sums<2>(
        count, [=](auto at) { return std::array{at(interior), at(interior) * at(interior)}; });
    return square_total * static_cast<double>(count) / (total * total) - 2;
  }

 private:
  Size bin_count_ = 0;
  Dft forward_, inverse_;
  Buffer<double> re_, im_, band_re_, band_im_;
};

}  // namespace fracspan::detail
