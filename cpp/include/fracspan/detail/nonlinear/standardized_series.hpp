#pragma once

#include <algorithm>
#include <cmath>

#include "fracspan/detail/common/series.hpp"
#include "fracspan/detail/fft/convolver.hpp"

namespace fracspan::detail {

/// A series with mean 0 and standard deviation 1.
class StandardizedSeries {
 public:
  /// `x` must be finite and not constant.
  void load(const Series& x) {
    size_ = x.size;
    const MeanAndDeviation statistics(x);
    statistics.center(x.data, size_, values_.reserve(size_), 1 / statistics.sd);
  }

  const double* data() const { return values_.data(); }
  Size size() const { return size_; }

  /// Returns the first lag at which the autocorrelation is at most 1 - 1/e.
  FRACSPAN_NOINLINE Size compute_correlation_time() {
    const double* z = data();
    const double limit = (1 - std::exp(-1.0)) * dot(z, z, size_);
    Size lag = 1;
    for (; lag <= max_direct_lag; ++lag) {
      if (dot(z, z + lag, size_ - lag) <= limit) return lag;
    }
    // Convolving z with its reverse gives the sum for each lag, in reverse order.
    convolver_.prepare(size_);
    const FilterSpectrum reversed =
        convolver_.filter(size_, [&](double* taps) { std::reverse_copy(z, z + size_, taps); });
    double* products = products_.reserve(size_);
    convolver_.apply(reversed, z, products);
    while (lag < size_ && products[size_ - 1 - lag] > limit) ++lag;
    return lag;
  }

 private:
  static constexpr Size max_direct_lag = 256;

  Size size_ = 0;
  Convolver convolver_;
  Buffer<double> values_, products_;
};

}  // namespace fracspan::detail
