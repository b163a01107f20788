#pragma once

#include "fracspan/detail/fft/dft.hpp"
#include "fracspan/detail/simd/loops.hpp"
#include "fracspan/samples.hpp"

namespace fracspan::detail::model {

/// The DFT bins k with low < k / length <= high, for band edges in cycles per sample.
struct BinRange {
  Size start, count;

  BinRange(double low, double high, Size length)
      : start(static_cast<Size>(low * static_cast<double>(length)) + 1),
        count(maximum(static_cast<Size>(high * static_cast<double>(length)) + 1, start) - start) {}
};

/// The real part of a window's cross-spectral matrix, summed over a band.
class CrossSpectra {
 public:
  /// `x` must have at least one sample, and no gap.
  void transform(const Samples& x) {
    length_ = x.length;
    channel_count_ = x.channels;
    const Size bin_count = length_ / 2 + 1;
    double* out = spectra_.reserve(saturating_product(channel_count_, row_stride()));
    double* re = re_.reserve(length_);
    const double factor = 1 / static_cast<double>(length_);
    for (Size channel = 0; channel < channel_count_; ++channel) {
      double* im = im_.reserve_zeroed(length_);
      x.read(channel, 0, length_, re);
      dft_.transform(re, im, length_, bin_count);
      for (Size k = 0; k < bin_count; ++k) {
        *out++ = re[k] * factor;
        *out++ = im[k] * factor;
      }
    }
  }

  /// Writes the symmetric matrix of the last transformed window.
  void sum_band(double low, double high, double* matrix) const {
    const BinRange bins(low, high, length_);
    const double* first = spectra_.data() + 2 * bins.start;
    for (Size i = 0; i < channel_count_; ++i) {
      for (Size j = 0; j <= i; ++j) {
        matrix[i * channel_count_ + j] = matrix[j * channel_count_ + i] =
            dot(first + i * row_stride(), first + j * row_stride(), 2 * bins.count);
      }
      check_interrupt(i * bins.count);
    }
  }

 private:
  Size row_stride() const { return 2 * (length_ / 2 + 1); }

  Size length_ = 0, channel_count_ = 0;
  Dft dft_;
  Buffer<double> re_, im_;
  Buffer<double> spectra_;  // One row per channel, with real and imaginary parts interleaved.
};

}  // namespace fracspan::detail::model
