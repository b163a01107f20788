#pragma once

#include <array>

#include "fracspan/detail/simd/vector.hpp"

namespace fracspan::detail {

/// Returns atan2(y, x) mapped to [0, 2 pi], or 0 at the origin, for vectors or scalars. The
/// absolute error is about 1e-15.
template <class T>
inline T compute_polar_angle(T x, T y) {
  // A Chebyshev fit of (atan(t) - t) / t^3 in t^2, for |t| <= tan(pi / 8); highest degree first.
  constexpr std::array<double, 10> coefficients{
      0.022800183912495012, -0.04488259457542837, 0.057383130385609174, -0.06650036804321213,
      0.07691107504998425,  -0.0909085637122331,  0.11111109794579141,  -0.1428571426945621,
      0.19999999999926782,  -0.3333333333333328};
  constexpr double tan_pi_8 = 0.41421356237309503;
  const T low = minimum(absolute_value(x), absolute_value(y));
  const T high = maximum(absolute_value(x), absolute_value(y));
  // 1 where atan(t) = pi / 4 + atan((t - 1) / (t + 1)) reduces the argument, and 0 elsewhere.
  const T is_reduced = select_if_less(high * tan_pi_8, low, 1.0);
  const T t = (low - high * is_reduced) / maximum(mul_add(low, is_reduced, high), 1e-305);
  const T square = t * t;
  T polynomial = mul_add(square, coefficients[0], coefficients[1]);
  unroll<8>([&](auto i) { polynomial = mul_add(polynomial, square, coefficients[i + 2]); });
  T angle = mul_add(is_reduced, pi / 4, mul_add(t * square, polynomial, t));
  const auto reflect_if_less = [&angle](T left, auto right, double total) {
    angle = absolute_value(select_if_less(left, right, total) - angle);
  };
  reflect_if_less(absolute_value(x), absolute_value(y), pi / 2);
  reflect_if_less(x, 0.0, pi);
  reflect_if_less(y, 0.0, 2 * pi);
  return angle;
}

}  // namespace fracspan::detail
