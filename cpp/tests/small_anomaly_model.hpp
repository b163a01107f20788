#pragma once

#include <fracspan/anomaly.hpp>
#include <random>

/// A detector of two channels with random weights. The second channel also has a track of block
/// means, and the model has a filter and an artifact limit.
inline fracspan::AnomalyModel make_anomaly_model() {
  namespace anomaly = fracspan::detail::anomaly;
  fracspan::AnomalyModel::Parameters p;
  p.task = static_cast<std::int64_t>(fracspan::Task::anomaly);
  p.units = {"", ""};
  p.threshold = 1000;
  p.preprocessing.filter_sections = {0.5, 0.25, 0, 1, -0.25, 0};
  p.preprocessing.response_length = 20;
  p.preprocessing.peak_to_peak_limits = {20, 20};

  anomaly::Parameters& a = p.anomaly;
  a.warm_up_length = 10;
  a.max_gap_lengths = {4, 0};
  a.dead_run_lengths = {32, 600};
  a.known_value_counts = {0, 0};
  a.track_heads = {0, 0, 0};
  a.track_channels = {0, 1, 1};
  a.block_lengths = {1, 1, 2};
  a.first_scales = {0, 0, 7};
  a.scale_counts = {8, 3, 1};
  a.track_offsets = {0, 0, 0};
  a.track_deviations = {1, 1, 1};

  std::mt19937 generator(0);
  const auto append_random = [&](std::vector<float>& values, fracspan::Size count) {
    std::uniform_real_distribution<float> uniform(-0.5F, 0.5F);
    while (count-- != 0) values.push_back(uniform(generator));
  };
  for (fracspan::Size track = 0; track < a.track_heads.size(); ++track) {
    append_random(a.band_taps, anomaly::tap_count * anomaly::band_count);
    for (std::int32_t i = 0; i < a.scale_counts[track]; ++i) {
      const auto scale =
          static_cast<fracspan::Size>(a.first_scales[track]) + static_cast<fracspan::Size>(i);
      a.reference_counts.push_back(70);
      append_random(a.reference_shapes, 70 * anomaly::get_shape_size(scale));
      append_random(a.texture_means, anomaly::texture_size);
      append_random(a.texture_transforms, anomaly::texture_size * anomaly::texture_size);
      append_random(a.level_means, 1);
      append_random(a.distance_means, anomaly::family_count);
      append_random(a.distance_gains, anomaly::family_count);
    }
  }
  return fracspan::AnomalyModel(std::move(p));
}
