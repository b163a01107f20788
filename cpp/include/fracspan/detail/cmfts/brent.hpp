#pragma once

#include <cmath>

namespace fracspan::detail {

/// Brent's 1973 minimizer: golden sections, with parabolic steps where they are safe.
///
/// It stops at a resolution of about 4e-5. Agreeing with R more closely than that takes the same
/// sequence of trials, so the details here are fixed.
template <class Function>
double minimize(Function f, double low, double high) {
  struct Point {
    double at, value;
  };
  const double golden = (3 - std::sqrt(5.0)) / 2;
  const auto evaluate = [&](double at) { return Point{at, f(at)}; };
  Point best = evaluate(low + golden * (high - low));
  Point second = best;
  Point third = best;
  double step = 0;
  double previous_step = 0;
  for (int evaluations = 1; evaluations < 100; ++evaluations) {
    const double resolution = 0x1p-26 * (std::abs(best.at) + 1) + 0x1p-13 / 3;
    const double lower_distance = best.at - low;
    const double upper_distance = high - best.at;
    if (lower_distance <= 2 * resolution && upper_distance <= 2 * resolution) break;

    const double second_term = (best.at - second.at) * (best.value - third.value);
    const double third_term = (best.at - third.at) * (best.value - second.value);
    const double to_vertex =
        ((best.at - second.at) * second_term - (best.at - third.at) * third_term) /
        (2 * (third_term - second_term));
    if (std::abs(previous_step) > resolution && std::abs(to_vertex) < std::abs(previous_step) / 2 &&
        to_vertex > -lower_distance && to_vertex < upper_distance) {
      previous_step = step;
      const bool near_end = to_vertex + lower_distance < 2 * resolution ||
                            upper_distance - to_vertex < 2 * resolution;
      step = near_end ? std::copysign(resolution, upper_distance > lower_distance ? 1.0 : -1.0)
                      : to_vertex;
    } else {
      previous_step = upper_distance > lower_distance ? upper_distance : -lower_distance;
      step = golden * previous_step;
    }

    const double min_step = step > 0 ? resolution : -resolution;
    const Point trial = evaluate(best.at + (std::abs(step) >= resolution ? step : min_step));
    if (trial.value <= best.value) {
      (trial.at < best.at ? high : low) = best.at;
      third = second;
      second = best;
      best = trial;
      continue;
    }
    (trial.at < best.at ? low : high) = trial.at;
    if (trial.value <= second.value || second.at == best.at) {
      third = second;
      second = trial;
    } else if (trial.value <= third.value || third.at == best.at || third.at == second.at) {
      third = trial;
    }
  }
  return best.at;
}

}  // namespace fracspan::detail
