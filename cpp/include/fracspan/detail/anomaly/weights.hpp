#pragma once

#include <numeric>
#include <vector>

#include "fracspan/detail/anomaly/channel_monitor.hpp"
#include "fracspan/detail/anomaly/track.hpp"
#include "fracspan/detail/model/errors.hpp"
#include "fracspan/detail/model/parameters.hpp"

namespace fracspan::detail::anomaly {

/// The validated parameters of a detector, in the layout that its kernels read.
struct Weights {
  std::vector<ChannelRules> channels;
  std::vector<TrackWeights> tracks;  // In the order of their heads, and then of their channels.
  Size delay = 0;                    // Of the conditioned samples.
  Size latency = 0;

  explicit Weights(const model::Parameters& p) {
    read_channels(p);
    read_tracks(p.anomaly, p.head_count());
    for (const TrackWeights& track : tracks) {
      channels[track.channel].is_scored = true;
      delay = maximum(delay, channels[track.channel].get_delay());
      latency = maximum(latency, track.get_latency());
    }
    latency += delay;
  }

 private:
  static Size sum_counts(const std::vector<std::int32_t>& counts) {
    return std::accumulate(counts.begin(), counts.end(), Size{0});
  }

  void read_channels(const model::Parameters& common) {
    using model::validate_field, model::validate_list;
    const Parameters& p = common.anomaly;
    const Size signal_count = common.preprocessing.signal_channels.size();
    const Size count = signal_count != 0 ? signal_count : common.units.size();
    const std::vector<double>& limits = common.preprocessing.peak_to_peak_limits;
    validate_field(!common.units.empty(), "units");
    validate_field(p.warm_up_length >= 0 && p.warm_up_length <= max_sample_count, "warm_up_length");
    validate_list(limits, "peak_to_peak_limits", limits.empty() ? 0 : count, 0, infinity);
    validate_list(p.max_gap_lengths, "max_gap_lengths", count, 0, max_interpolated_gap_length);
    validate_list(p.dead_run_lengths, "dead_run_lengths", count, 0);
    validate_list(p.known_value_counts, "known_value_counts", count, 0);
    validate_list(p.known_values, "known_values", sum_counts(p.known_value_counts));
    auto known_value = p.known_values.begin();
    for (Size i = 0; i < count; ++i) {
      channels.push_back({false,
                          static_cast<Size>(p.max_gap_lengths[i]),
                          static_cast<Size>(p.dead_run_lengths[i]),
                          static_cast<Size>(p.warm_up_length),
                          limits.empty() ? infinity : limits[i],
                          {known_value, known_value + p.known_value_counts[i]}});
      known_value += p.known_value_counts[i];
    }
  }

  void validate_tracks(const Parameters& p, Size head_count) const {
    using model::validate_field, model::validate_list;
    const Size count = p.track_heads.size();
    validate_list(p.track_heads, "track_heads", count, 0, static_cast<double>(head_count - 1));
    validate_list(p.track_channels, "track_channels", count, 0,
                  static_cast<double>(channels.size() - 1));
    validate_list(p.block_lengths, "block_lengths", count, 1, max_block_length);
    validate_list(p.first_scales, "first_scales", count, 0, scale_count - 1);
    validate_list(p.scale_counts, "scale_counts", count, 1, scale_count);
    validate_list(p.track_offsets, "track_offsets", count);
    validate_list(p.track_deviations, "track_deviations", count,
                  std::numeric_limits<double>::denorm_min());
    validate_list(p.band_taps, "band_taps", count * tap_count * band_count);
    validate_field(count != 0 && p.track_heads.front() == 0 &&
                       static_cast<Size>(p.track_heads.back()) == head_count - 1,
                   "track_heads");
    const Size total = sum_counts(p.scale_counts);
    validate_list(p.texture_means, "texture_means", total * texture_size);
    validate_list(p.texture_transforms, "texture_transforms", total * texture_size * texture_size);
    validate_list(p.level_means, "level_means", total);
    validate_list(p.reference_counts, "reference_counts", total, 1, 1 << 16);
    validate_list(p.distance_means, "distance_means", total * family_count);
    validate_list(p.distance_gains, "distance_gains", total * family_count);
    Size shape_value_count = 0;
    for (Size i = 0, index = 0; i < count; ++i) {
      const std::int32_t head_step = i == 0 ? 1 : p.track_heads[i] - p.track_heads[i - 1];
      validate_field(
          head_step == 1 || (head_step == 0 && p.track_channels[i] >= p.track_channels[i - 1]),
          "track_heads");
      validate_field((p.block_lengths[i] & (p.block_lengths[i] - 1)) == 0, "block_lengths");
      const auto limit =
          static_cast<Size>(p.first_scales[i]) + static_cast<Size>(p.scale_counts[i]);
      validate_field(limit <= scale_count, "scale_counts");
      for (auto scale = static_cast<Size>(p.first_scales[i]); scale < limit; ++scale) {
        shape_value_count += static_cast<Size>(p.reference_counts[index++]) * get_shape_size(scale);
      }
    }
    validate_list(p.reference_shapes, "reference_shapes", shape_value_count);
  }

  void read_tracks(const Parameters& p, Size head_count) {
    validate_tracks(p, head_count);
    const float* references = p.reference_shapes.data();
    for (Size i = 0, index = 0; i < p.track_heads.size(); ++i) {
      TrackWeights track{static_cast<Size>(p.track_heads[i]),
                         static_cast<Size>(p.track_channels[i]),
                         static_cast<Size>(p.block_lengths[i]),
                         static_cast<Size>(p.first_scales[i]),
                         p.track_offsets[i],
                         p.track_deviations[i],
                         BandFilters(&p.band_taps[i * tap_count * band_count]),
                         {}};
      for (std::int32_t k = 0; k < p.scale_counts[i]; ++k, ++index) {
        const Size shape_size = get_shape_size(track.get_scale_limit());
        const auto reference_count = static_cast<Size>(p.reference_counts[index]);
        const float* means = &p.distance_means[index * family_count];
        const float* gains = &p.distance_gains[index * family_count];
        track.scales.push_back({{&p.texture_means[index * texture_size],
                                 &p.texture_transforms[index * texture_size * texture_size]},
                                {references, reference_count, shape_size},
                                p.level_means[index],
                                {means[0], means[1], means[2]},
                                {gains[0], gains[1], gains[2]}});
        references += reference_count * shape_size;
      }
      tracks.push_back(std::move(track));
    }
  }
};

}  // namespace fracspan::detail::anomaly
