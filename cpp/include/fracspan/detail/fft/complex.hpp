#pragma once

#include <cmath>
#include <vector>

#include "fracspan/detail/simd/vector.hpp"

namespace fracspan::detail {

template <class Component>
struct ComplexOf {
  Component re, im;
};
using Complex = ComplexOf<double>;
using CVec = ComplexOf<Vec>;  // One complex number per lane.

/// Assigns by component, because g++ copies the whole struct through memory with narrow moves.
inline void assign(CVec& target, const CVec& value) {
  target.re.packet = value.re.packet;
  target.im.packet = value.im.packet;
}

inline CVec operator+(const CVec& a, const CVec& b) { return {a.re + b.re, a.im + b.im}; }
inline CVec operator-(const CVec& a, const CVec& b) { return {a.re - b.re, a.im - b.im}; }

template <class A, class B>
inline ComplexOf<A> multiply(const ComplexOf<A>& a, const ComplexOf<B>& b) {
  return {a.re * b.re - a.im * b.im, mul_add(a.re, b.im, a.im * b.re)};
}

inline CVec multiply_real(const CVec& a, double factor) { return {a.re * factor, a.im * factor}; }

/// Swapping the real and imaginary parts before and after a forward transform gives the inverse.
inline CVec swap_parts(const CVec& a) { return {a.im, a.re}; }

/// exp(-2 pi i k / n) for any k < n, as the product of entries from two short tables.
class TwiddleTable {
 public:
  explicit TwiddleTable(Size n) : n_(n) {
    while ((Size{1} << (2 * shift_)) < n) ++shift_;
    for (Size k = 0; k < (Size{1} << shift_); ++k) fine_.push_back(compute_root(k));
    for (Size k = 0; k < n; k += Size{1} << shift_) coarse_.push_back(compute_root(k));
  }

  Complex operator()(Size k) const {
    return multiply(coarse_[k >> shift_], fine_[k & ((Size{1} << shift_) - 1)]);
  }

  /// Returns the roots with indices first, first + step, ... modulo n, one per lane.
  CVec get_lane_roots(Size first, Size step) const {
    std::array<double, lanes> re{};
    std::array<double, lanes> im{};
    for (Size lane = 0; lane < lanes; ++lane) {
      const Complex root = (*this)((first + lane * step) % n_);
      re[lane] = root.re;
      im[lane] = root.im;
    }
    return {load(re.data()), load(im.data())};
  }

 private:
  Complex compute_root(Size k) const {
    // Range reduction to one quadrant keeps the angle, and so its rounding error, small.
    const Size quadrant = (4 * k + n_ / 2) / n_;
    const double remainder = static_cast<double>(4 * k) - static_cast<double>(quadrant * n_);
    const double angle = -0.5 * pi * remainder / static_cast<double>(n_);
    Complex root{std::cos(angle), std::sin(angle)};
    for (Size rotation = 0; rotation < quadrant % 4; ++rotation) root = {root.im, -root.re};
    return root;
  }

  Size n_;
  Size shift_ = 0;
  std::vector<Complex> coarse_, fine_;
};

}  // namespace fracspan::detail
