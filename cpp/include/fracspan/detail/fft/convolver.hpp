#pragma once

#include <algorithm>
#include <memory>

#include "fracspan/detail/fft/ring_fft.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// A filter's spectrum, ready for a Convolver of one size.
struct FilterSpectrum {
  Size size;
  Buffer<CVec> values;
  Size byte_count() const { return values.byte_count(); }
};

/// Causal filtering: y_t = sum over k <= t of w_k x_(t-k), for t < n.
class Convolver {
 public:
  /// Returns whether direct convolution is faster than the FFT.
  static bool is_direct(Size taps, Size n) { return n <= 32 || (taps < n && taps <= 80); }

  /// Sets the series' length for the calls below, and returns the transform's size.
  Size prepare(Size n) {
    if (n != n_) {
      const Size size = RingFft::choose_size(n);
      if (!fft_ || fft_->size() != size) fft_ = RingFft::plan(size);
      n_ = n;
    }
    return fft_->size();
  }

  /// make_taps(w) writes `taps` weights.
  template <class MakeTaps>
  FilterSpectrum filter(Size taps, MakeTaps make_taps) {
    FilterSpectrum created{fft_->size(), {}};
    auto* weights = reinterpret_cast<double*>(staging());
    make_taps(weights);
    const double factor = 1.0 / static_cast<double>(fft_->size());
    parallel_for_chunks(taps, [=](Size first, Size end) {
      for (Size k = first; k < end; ++k) weights[k] *= factor;
    });
    fft_->forward(weights, taps, created.values.reserve(fft_->spectrum_size()));
    return created;
  }

  /// Transforms a series once, for any number of calls to `apply_to_cached_input`.
  void cache_input(const double* x) {
    fft_->forward(x, n_, input_spectrum_.reserve(fft_->spectrum_size()));
  }

  void apply_to_cached_input(const FilterSpectrum& filter, double* y) {
    fft_->backward(input_spectrum_.data(), filter.values.data(), staging(), y, n_);
  }

  /// y may alias x.
  void apply(const FilterSpectrum& filter, const double* x, double* y) {
    fft_->convolve(x, filter.values.data(), staging(), y, n_);
  }

  /// Direct convolution, for any n. y may alias x.
  void apply_directly(const double* weights, Size taps, const double* x, Size n, double* y) {
    const Size padded_taps = round_up(taps, 2 * lanes);
    double* w = padded_.reserve(2 * padded_taps + n + block);
    double* samples = w + 2 * padded_taps;
    std::fill(std::copy_n(weights, taps, w), samples, 0.0);
    std::fill_n(std::copy_n(x, n, samples), block, 0.0);
    sum_directly(w, padded_taps, samples, n, y);
  }

 private:
  static constexpr Size block = 8 * lanes;

  FRACSPAN_KERNEL static void sum_directly(const double* weights, Size taps, const double* x,
                                           Size n, double* y) {
    for (Size t = 0; t < n; t += block) {
      std::array<Vec, block / lanes> total;
      unroll<block / lanes>([&](auto i) { total[i] = splat(0.0); });
      // Two taps that are one vector apart share all but one of their loads.
      for (Size k = 0, end = minimum({taps, t + block, n}); k < end;
           k += k % lanes == lanes - 1 ? lanes + 1 : 1) {
        const double* first = x + t - k;
        Vec previous = load(first - lanes);
        unroll<block / lanes>([&](auto i) {
          const Vec current = load(first + i * lanes);
          total[i] = mul_add(current, weights[k], mul_add(previous, weights[k + lanes], total[i]));
          previous = current;
        });
      }
      unroll<block / lanes>([&](auto i) {
        const Size offset = t + i * lanes;
        if (offset < n) store_partial(y + offset, total[i], n - offset);
      });
      if (t % 8192 == 8192 - block) check_interrupt(8192 * taps / 8);
    }
  }

  CVec* staging() { return staging_.reserve(fft_->spectrum_size()); }

  Size n_ = 0;
  std::shared_ptr<const RingFft> fft_;
  Buffer<CVec> input_spectrum_, staging_;
  Buffer<double> padded_;
};

}  // namespace fracspan::detail
