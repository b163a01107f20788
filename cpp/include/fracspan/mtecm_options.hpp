#pragma once

#include <cstdint>
#include <optional>

#include "fracspan/estimator.hpp"
#include "fracspan/parameter_lists.hpp"
#include "fracspan/partition.hpp"

namespace fracspan {

/// How divergences are averaged: over all ordered pairs, or by Eq. 19 of Xie et al. as printed.
enum class Pairs : std::uint8_t { mean, paper };

/// The amplitude feature of each coordinate: the mean over channels of the log variance, the
/// logarithm of the mean variance, or the mean variance.
enum class Amplitude : std::uint8_t { mean_log, log_variance, variance, none };

/// The options of all MTECM-FOSS steps. Each step ignores those that do not apply to it.
struct MtecmOptions {
  Orders alpha = 0.1;        ///< From 0 to 2.
  std::int64_t m = 4;        ///< The dimension of the state space.
  std::int64_t classes = 4;  ///< classes^m is at most 2^32.
  Spans spans = 10;
  bool center = true;
  std::optional<std::int64_t> memory;
  Estimator estimator = Estimator::plugin;
  double pseudocount = 0.5;
  Pairs pairs = Pairs::mean;
  Amplitude amplitude = Amplitude::mean_log;
  bool per_channel = false;  ///< Concatenate the features of each channel.
  Partition partition = Partition::normal;
  /// Divide the entropies within a channel by their expected value for randomly paired states.
  bool relative_to_chance = false;
};

}  // namespace fracspan
