#pragma once

#include "fracspan/detail/common/base.hpp"

namespace fracspan::detail {

/// An inclusive range of indices.
struct FitRange {
  Size first, last;
};

/// The least-squares slope of y[i] on get_x(i) over the inclusive range [first, last].
template <class GetX>
double fit_slope(const double* y, Size first, Size last, GetX get_x) {
  double mean_x = 0;
  for (Size i = first; i <= last; ++i) mean_x += get_x(i);
  mean_x /= static_cast<double>(last - first + 1);
  double products = 0;
  double squares = 0;
  for (Size i = first; i <= last; ++i) {
    const double deviation = get_x(i) - mean_x;
    products += deviation * (y[i] - y[first]);
    squares += deviation * deviation;
  }
  return products / squares;
}

/// The least-squares slope of y[i] on i over the inclusive range [first, last].
inline double fit_slope(const double* y, Size first, Size last) {
  return fit_slope(y, first, last, [](Size i) { return static_cast<double>(i); });
}

}  // namespace fracspan::detail
