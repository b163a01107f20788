#pragma once

#include <algorithm>
#include <cmath>

#include "fracspan/detail/counting/normal_discretizer.hpp"
#include "fracspan/detail/counting/sorter.hpp"
#include "fracspan/detail/fft/dft.hpp"
#include "fracspan/detail/surrogates/random.hpp"

namespace fracspan::detail {

/// Generates series with the same Fourier moduli as the loaded series.
class SpectralSurrogates {
 public:
  /// Loads a finite, non-constant series. `iterate` requires `with_values`.
  void load(const Series& x, bool with_values) {
    n_ = x.size;
    bins_ = n_ / 2 + 1;
    statistics_ = MeanAndDeviation(x);
    double* re = re_.reserve(n_);
    double* im = im_.reserve(n_);
    statistics_.center(x.data, n_, re);
    transform();
    // A bin also represents its conjugate, and the inverse transform divides by n.
    double* moduli = moduli_.reserve(bins_);
    fill(moduli, bins_, [=, weight = 2 / static_cast<double>(n_)](auto at) {
      return square_root(mul_add(at(re), at(re), at(im) * at(im))) * weight;
    });
    moduli[0] = 0;
    if (n_ % 2 == 0) moduli[bins_ - 1] /= 2;
    if (with_values) store_values(x);
  }

  /// Loads the moduli of the normal scores of x, and the values of x. Ties share their mean rank.
  void load_normal_scores(const Series& x) {
    store_values(x);
    const double* sorted = sorted_.data();
    double* scores = previous_.reserve(x.size);
    for (Size first = 0, end = 0; first < x.size; first = end) {
      while (end < x.size && sorted[end] == sorted[first]) ++end;
      const double score = compute_normal_quantile(static_cast<double>(first + end) /
                                                   static_cast<double>(2 * x.size));
      for (Size rank = first; rank < end; ++rank) scores[sorter_.time(rank)] = score;
      check_interrupt(64 + end - first);
    }
    load({scores, x.size}, false);
  }

  void randomize_phases(Random& random, double* out) {
    double* re = re_.data();
    double* im = im_.data();
    for_each_index(bins_, [&, re, im, moduli = moduli_.data()](Size j) {
      const double fraction = random.uniform();
      const double angle = 2 * j == n_ ? (fraction < 0.5 ? 0.0 : pi) : 2 * pi * fraction;
      re[j] = moduli[j] * std::cos(angle);
      im[j] = moduli[j] * std::sin(angle);
    });
    invert();
    fill(out, n_, [re, statistics = statistics_](auto at) {
      return (at(re) + statistics.correction + statistics.approximate_mean) / statistics.scale;
    });
  }

  /// Alternately imposes the series' moduli and its values on x, a permutation of the series.
  void iterate(Size iterations, double* x) {
    double* current = x;
    double* previous = previous_.reserve(n_);
    for (Size i = 0; i < iterations; ++i) {
      statistics_.center(current, n_, re_.data());
      transform();
      impose_moduli();
      invert();
      std::swap(current, previous);
      impose_values(current);
      if (std::equal(current, current + n_, previous)) return;
      check_interrupt(4 * n_);
    }
    if (current != x) std::copy_n(current, n_, x);
  }

  /// Writes the loaded values to x, in the rank order of the last inverse transform.
  void impose_values(double* x) {
    sorter_.sort({re_.data(), n_});
    for_each_index(n_, [this, x, sorted = sorted_.data()](Size rank) {
      x[sorter_.time(rank)] = sorted[rank];
    });
  }

 private:
  void transform() { forward_.transform(re_.data(), im_.reserve_zeroed(n_), n_, bins_); }

  /// From the conjugates of the first bins to the series, in re_.
  void invert() {
    std::fill(re_.data() + bins_, re_.data() + n_, 0.0);
    std::fill(im_.data() + bins_, im_.data() + n_, 0.0);
    inverse_.transform(re_.data(), im_.data(), n_, n_);
  }

  void impose_moduli() {
    double* re = re_.data();
    double* im = im_.data();
    fill(re, bins_, [=, moduli = moduli_.data()](auto at) {
      const auto norm = mul_add(at(re), at(re), at(im) * at(im));
      const auto is_zero = select_if_less(norm, 1e-200, 1.0);  // Such a bin takes phase 0.
      const auto factor = at(moduli) / square_root(norm + is_zero);
      at.store(im, 0.0 - at(im) * factor);
      return (at(re) + is_zero) * factor;
    });
  }

  void store_values(const Series& x) {
    sorter_.sort(x);
    std::copy_n(sorter_.values(), x.size, sorted_.reserve(x.size));
  }

  Size n_ = 0, bins_ = 0;
  MeanAndDeviation statistics_;
  Dft forward_, inverse_;
  Sorter sorter_;
  Buffer<double> re_, im_, moduli_, sorted_, previous_;
};

}  // namespace fracspan::detail
