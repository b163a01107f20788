#pragma once

#include <algorithm>
#include <memory>

#include "fracspan/detail/fft/fft.hpp"

namespace fracspan::detail {

/// The complex discrete Fourier transform of any length, on separate real and imaginary arrays.
/// A length with a large prime factor becomes a convolution (Bluestein's method).
class Dft {
 public:
  /// Computes the first `bin_count` frequencies in place. The arrays need a Buffer's padding.
  void transform(double* re, double* im, Size n, Size bin_count) {
    if (n != n_ || bin_count != bin_count_) plan(n, bin_count);
    CVec* spectrum = spectrum_.reserve(fft_->spectrum_size());
    CVec* work = work_.reserve(fft_->workspace_size());
    if (chirp_) return convolve(re, im, spectrum, work);
    fft_->forward([=](Size /*row*/, Size t) { return CVec{load(re + t), load(im + t)}; }, spectrum,
                  work);
    // A column's last vector may overlap the next column, which is written after it.
    const Size rows = fft_->rows();
    const Size row_stride = fft_->row_stride();
    for (Size column = 0; column * rows < bin_count; ++column) {
      for (Size row = 0; row < rows; row += lanes) {
        const CVec& value = spectrum[row / lanes * row_stride + column];
        store(re + column * rows + row, value.re);
        store(im + column * rows + row, value.im);
      }
      if (rows > 256) check_interrupt(rows);
    }
  }

 private:
  struct Chirp {
    Buffer<CVec> factors;  // exp(-i pi t^2 / n)
    Buffer<CVec> filter;   // The spectrum of their conjugates.
    Size byte_count() const { return factors.byte_count() + filter.byte_count(); }
  };

  void plan(Size n, Size bin_count) {
    n_ = 0;
    chirp_.reset();
    const bool smooth = is_smooth(n);
    fft_ = Fft::plan(smooth ? n : fast_fft_size(n + bin_count - 1), false);
    if (!smooth)
      chirp_ = PlanCache::get_or_create<Chirp>(n, 0.0, bin_count,
                                               [&] { return make_chirp(n, bin_count); });
    n_ = n;
    bin_count_ = bin_count;
  }

  Chirp make_chirp(Size n, Size bin_count) {
    const Size size = fft_->size();
    const TwiddleTable root(2 * n);
    Chirp chirp;
    auto* factors = reinterpret_cast<double*>(chirp.factors.reserve_zeroed(ceil_div(n, lanes)));
    auto* re = reinterpret_cast<double*>(spectrum_.reserve_zeroed(fft_->spectrum_size()));
    double* im = re + size;
    const double scale = 1 / static_cast<double>(size);
    Size square = 0;
    for_each_index(n, [&](Size t) {
      const Complex factor = root(square);
      factors[t / lanes * 2 * lanes + t % lanes] = factor.re;
      factors[t / lanes * 2 * lanes + t % lanes + lanes] = factor.im;
      for (const Size index : {t < bin_count ? t : size - t, t == 0 ? 0 : size - t}) {
        re[index] = factor.re * scale;
        im[index] = -factor.im * scale;
      }
      square += 2 * t + 1;
      if (square >= 2 * n) square -= 2 * n;
    });
    fft_->forward([=](Size /*row*/, Size t) { return CVec{load(re + t), load(im + t)}; },
                  chirp.filter.reserve(fft_->spectrum_size()),
                  work_.reserve(fft_->workspace_size()));
    return chirp;
  }

  void convolve(double* re, double* im, CVec* spectrum, CVec* work) const {
    const CVec* factors = chirp_->factors.data();
    const CVec* filter = chirp_->filter.data();
    std::fill(re + n_, re + round_up(n_, lanes), 0.0);
    std::fill(im + n_, im + round_up(n_, lanes), 0.0);
    fft_->forward(
        [=, n = n_](Size /*row*/, Size t) {
          if (t >= n) return CVec{splat(0.0), splat(0.0)};
          return multiply(CVec{load(re + t), load(im + t)}, factors[t / lanes]);
        },
        spectrum, work);
    fft_->backward([=](Size i) { return swap_parts(multiply(spectrum[i], filter[i])); },
                   [=, bin_count = bin_count_](Size /*row*/, Size t, const CVec& value) {
                     if (t >= bin_count) return;
                     const CVec result = multiply(swap_parts(value), factors[t / lanes]);
                     store(re + t, result.re);
                     store(im + t, result.im);
                   },
                   spectrum, work);
  }

  Size n_ = 0, bin_count_ = 0;
  std::shared_ptr<const Fft> fft_;
  std::shared_ptr<const Chirp> chirp_;
  Buffer<CVec> spectrum_, work_;
};

}  // namespace fracspan::detail
