#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "fracspan/detail/neighbors/delay_vectors.hpp"
#include "fracspan/detail/nonlinear/line_fit.hpp"

// The rules that decide whether, and over which steps, a divergence curve has an exponent.
namespace fracspan::detail {

/// The curve is cut at the first step that is this close to the saturation level.
inline constexpr double saturation_margin = 0.25;

/// Returns whether z repeats, to within distance_margin, with a period of at most n / 2.
FRACSPAN_NOINLINE inline bool is_periodic(const double* z, Size n) {
  const auto differs = [z](Size t, Size u) { return std::abs(z[t] - z[u]) > distance_margin; };
  // Testing a rare value first, and later the last mismatch, rejects most periods at once.
  auto witness = static_cast<Size>(
      std::max_element(z, z + n, [](double a, double b) { return std::abs(a) < std::abs(b); }) - z);
  for (Size period = 1; period <= n / 2; ++period) {
    if ((witness + period < n && differs(witness, witness + period)) ||
        (witness >= period && differs(witness, witness - period))) {
      continue;
    }
    Size t = period;
    while (t < n && !differs(t, t - period)) ++t;
    if (t == n) return true;
    witness = t;
    check_interrupt(t - period);
  }
  return false;
}

/// Returns the mean log distance between unrelated vectors, at which the curve saturates.
inline double compute_saturation_level(const DelayVectors& vectors) {
  double total = 0;
  double count = 0;
  for_each_index(vectors.count / 2, [&](Size i) {
    const double square = vectors.compute_squared_distance(i, vectors.count - 1 - i);
    if (square <= distance_margin * distance_margin) return;
    total += std::log(square);
    ++count;
  });
  return total / (2 * count);
}

/// Returns the steps to fit in curve[0 ... last_step], if it has a linear region.
FRACSPAN_NOINLINE inline std::optional<FitRange> find_linear_region(const double* curve,
                                                                    Size last_step,
                                                                    double saturation_level,
                                                                    const DelayVectors& vectors) {
  if (std::isnan(saturation_level) || !all_finite(curve, last_step + 1)) return std::nullopt;
  const double* end = curve + last_step + 1;
  const double peak = *std::max_element(curve, end);
  // Neighbors share samples with the vectors that selected them during the first steps.
  const Size transient = vectors.dimension * vectors.stride;
  if (peak < saturation_level - 1) {
    const double rise =
        fit_slope(curve, transient, last_step) * static_cast<double>(last_step - transient);
    if (std::abs(rise) < 0.25) return FitRange{transient, last_step};  // The neighbors stay close.
  }
  const double top = minimum(peak, saturation_level - saturation_margin) - 1;
  if (top - curve[0] < 1.75) return std::nullopt;
  const auto find_step = [&](double level) {
    return static_cast<Size>(std::find_if(curve, end, [=](double y) { return y >= level; }) -
                             curve);
  };
  const Size first = find_step(curve[0] + (top - curve[0]) / 4);
  const Size last = find_step(top);
  if (last < first + 2 || last < transient - vectors.stride) return std::nullopt;
  const double early_slope = fit_slope(curve, first, (first + last + 1) / 2);
  const double late_slope = fit_slope(curve, (first + last) / 2, last);
  if (maximum(early_slope, late_slope) >= 2 * minimum(early_slope, late_slope)) return std::nullopt;
  return FitRange{first, last};
}

}  // namespace fracspan::detail
