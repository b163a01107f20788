#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fracspan/cause.hpp"
#include "fracspan/detail/parallel/parallel_for.hpp"
#include "fracspan/samples.hpp"

namespace fracspan::detail {

/// Computes a per-channel measure in parallel for the channels from `first_channel` on, writes
/// their values to `out` and returns the first cause. Returns nullopt and computes nothing if no
/// thread is idle or the work is too small. Call it before each channel, since a thread can become
/// idle at any time.
template <class Measure>
std::optional<Cause> compute_channels_in_parallel(Measure& measure, const Samples& x,
                                                  Size first_channel, double* out) {
  const Size channel_count = x.channels - first_channel;
  if (channel_count < 2) return std::nullopt;
  // Each clone allocates scratch space, so a thread needs 8 times the usual work to pay off.
  const double estimated_nanoseconds = measure.nanoseconds_per_sample() *
                                       static_cast<double>(channel_count) *
                                       static_cast<double>(x.length);
  const Size thread_count = choose_thread_count(estimated_nanoseconds / 8, channel_count);
  if (thread_count == 1) return std::nullopt;

  std::vector<std::unique_ptr<Measure>> clones(thread_count - 1);
  for (auto& clone : clones) clone = measure.clone();
  std::vector<Cause> causes(channel_count);
  const Size column_count = measure.column_count(1, x.length);
  const Size channels_per_item = ceil_div(channel_count, 64 * thread_count);
  parallel_for(thread_count, ceil_div(channel_count, channels_per_item),
               [&](Size thread_index, Size item_index) {
                 Measure& thread_measure = thread_index == 0 ? measure : *clones[thread_index - 1];
                 for (Size i = item_index * channels_per_item;
                      i < minimum(channel_count, (item_index + 1) * channels_per_item); ++i) {
                   Samples channel = x;
                   channel.data = x.address(first_channel + i, 0);
                   channel.channels = 1;
                   causes[i] = thread_measure.compute(channel, out + i * column_count);
                 }
               });
  Cause cause = Cause::none;
  for (const Cause channel_cause : causes) cause = first_cause(cause, channel_cause);
  return cause;
}

}  // namespace fracspan::detail
