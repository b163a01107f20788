#pragma once

#include <algorithm>

#include "fracspan/detail/common/series.hpp"
#include "fracspan/detail/fft/dft.hpp"

namespace fracspan::detail {

/// The half-open range [first, end) of bins in a one-sided spectrum.
struct BinRange {
  Size first = 0, end = 0;
  bool empty() const { return first >= end; }
};

/// The modulus of the analytic signal of a centered series, times the series' scale.
class Envelope {
 public:
  /// Frequencies outside `passband` are removed.
  void compute(const Series& x, BinRange passband) {
    const Size n = x.size;
    double* re = re_.reserve(n);
    double* im = im_.reserve_zeroed(n);
    MeanAndDeviation(x).center(x.data, n, re, 2 / static_cast<double>(n));
    dft_.transform(re, im, n, n);
    for (double* component : {re, im}) {
      if (n % 2 == 0) component[n / 2] /= 2;  // The Nyquist bin has no conjugate bin.
      std::fill(component, component + maximum(passband.first, Size{1}), 0.0);
      std::fill(component + passband.end, component + n, 0.0);
    }
    dft_.transform(im, re, n, n);  // Swapping the parts gives the inverse transform.
    fill(re, n, [=](auto at) { return square_root(mul_add(at(re), at(re), at(im) * at(im))); });
  }

  const double* values() const { return re_.data(); }

 private:
  Dft dft_;
  Buffer<double> re_, im_;
};

}  // namespace fracspan::detail
