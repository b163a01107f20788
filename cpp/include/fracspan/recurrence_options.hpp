#pragma once

#include <cstdint>
#include <optional>

namespace fracspan {

/// Set at most one of `tolerance` and `recurrence_rate`; either overrides `r`.
struct RecurrenceOptions {
  std::int64_t m = 3;                     ///< The embedding dimension, at most 1024.
  double r = 0.2;                         ///< The threshold in standard deviations, at most 2.
  std::optional<double> tolerance;        ///< The threshold in the signal's unit.
  std::optional<double> recurrence_rate;  ///< Chooses the threshold that gives this rate.
  std::int64_t delay = 1;                 ///< The embedding delay in samples.
  std::optional<double> alpha;            ///< Uses the fractional state space of this order.
  std::int64_t theiler_window = 0;        ///< Vectors at most this far apart do not recur.
  std::int64_t min_length = 2;            ///< The minimum length of a counted line.
  bool center = true;                     ///< With `alpha`: as in MtecmOptions.
  std::optional<std::int64_t> memory;     ///< With `alpha`: as in MtecmOptions.
  std::optional<double> base;             ///< The logarithm base; e by default.
};

}  // namespace fracspan
