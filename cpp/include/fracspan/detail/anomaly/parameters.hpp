#pragma once

#include <cstdint>
#include <vector>

#include "fracspan/detail/common/base.hpp"

namespace fracspan::detail::anomaly {

/// Scale s has windows of `get_window_length(s)` values that start `get_window_step(s)` apart.
inline constexpr Size scale_count = 8;
constexpr Size get_window_length(Size scale) { return Size{4} << scale; }
constexpr Size get_step_shift(Size scale) { return scale == 0 ? 0 : scale - 1; }
constexpr Size get_window_step(Size scale) { return Size{1} << get_step_shift(scale); }
/// A window's score applies to the `step` values that begin this far after its start.
constexpr Size get_center_offset(Size scale) {
  return get_window_length(scale) / 2 - get_window_step(scale) / 2;
}
inline constexpr Size max_window_length = get_window_length(scale_count - 1);

/// The band filters read this many earlier and later values.
inline constexpr Size past_tap_count = 32, future_tap_count = 24;
inline constexpr Size tap_count = past_tap_count + 1 + future_tap_count;
inline constexpr Size band_count = 9;
/// The absolute value and its logarithm for each band, and the tanh for all but the last.
inline constexpr Size texture_size = 3 * band_count - 1;

inline constexpr Size max_shape_size = 32;
constexpr Size get_shape_size(Size scale) {
  return minimum(get_window_length(scale), max_shape_size);
}

/// The three distances of a window: texture, shape and level.
inline constexpr Size family_count = 3;

inline constexpr Size max_block_length = 1024;
inline constexpr Size max_interpolated_gap_length = 31;
/// The artifact limit applies to consecutive spans of this many samples.
inline constexpr Size rejection_span_length = 64;
/// The number of samples that are processed together, which sizes the buffers.
inline constexpr Size max_batch_length = 512;

/// The part of a model file that only the anomaly task has. docs/model-file.md defines each field.
///
/// A track is one channel of one head, as samples or as block means. A track has several scales.
struct Parameters {
  std::int64_t warm_up_length = 0;

  // For each channel.
  std::vector<std::int32_t> max_gap_lengths, dead_run_lengths, known_value_counts;
  std::vector<double> known_values;

  // For each track.
  std::vector<std::int32_t> track_heads, track_channels, block_lengths, first_scales, scale_counts;
  std::vector<double> track_offsets, track_deviations;
  std::vector<float> band_taps;

  // For each scale of each track.
  std::vector<float> texture_means, texture_transforms, level_means;
  std::vector<std::int32_t> reference_counts;
  std::vector<float> reference_shapes, distance_means, distance_gains;
};

template <class Fields, class Visit>
void for_each_field(Fields& p, Visit&& visit) {
  visit("warm_up_length", p.warm_up_length);
  visit("max_gap_lengths", p.max_gap_lengths);
  visit("dead_run_lengths", p.dead_run_lengths);
  visit("known_value_counts", p.known_value_counts);
  visit("known_values", p.known_values);
  visit("track_heads", p.track_heads);
  visit("track_channels", p.track_channels);
  visit("block_lengths", p.block_lengths);
  visit("first_scales", p.first_scales);
  visit("scale_counts", p.scale_counts);
  visit("track_offsets", p.track_offsets);
  visit("track_deviations", p.track_deviations);
  visit("band_taps", p.band_taps);
  visit("texture_means", p.texture_means);
  visit("texture_transforms", p.texture_transforms);
  visit("level_means", p.level_means);
  visit("reference_counts", p.reference_counts);
  visit("reference_shapes", p.reference_shapes);
  visit("distance_means", p.distance_means);
  visit("distance_gains", p.distance_gains);
}

}  // namespace fracspan::detail::anomaly
