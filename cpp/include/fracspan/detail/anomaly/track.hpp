#pragma once

#include <array>
#include <vector>

#include "fracspan/detail/anomaly/ring.hpp"
#include "fracspan/detail/anomaly/shapes.hpp"
#include "fracspan/detail/anomaly/texture.hpp"

namespace fracspan::detail::anomaly {

/// Limits a value to a range in which no distance overflows. NaN is preserved.
inline float standardize(double value, double offset, double deviation) {
  return static_cast<float>(minimum(maximum((value - offset) / deviation, -1e6), 1e6));
}

struct ScaleWeights {
  TextureDistance texture;
  ShapeDistance shape;
  float level_mean;
  /// A window's score is the sum of gain * (distance - mean) over the families.
  std::array<float, family_count> distance_means, distance_gains;
};

struct TrackWeights {
  Size head, channel, block_length, first_scale;
  double offset, deviation;
  BandFilters filters;
  std::vector<ScaleWeights> scales;

  Size get_scale_limit() const { return first_scale + scales.size(); }

  /// The number of later samples on which a score depends.
  Size get_latency() const {
    const Size scale = get_scale_limit() - 1;
    const Size value_count = get_window_length(scale) - get_center_offset(scale) + future_tap_count;
    return value_count * block_length - 1;
  }
};

/// Scratch space that the tracks of a stream share.
struct TrackScratch {
  static constexpr Size get_capacity(Size scale) {
    return max_batch_length / get_window_step(scale) + tile_padding;
  }

  TrackScratch() {
    for (Size scale = 0; scale < scale_count; ++scale) {
      sums[scale].assign(get_capacity(scale), Texture::Zero());
    }
  }

  std::vector<Texture> points = std::vector<Texture>(get_capacity(0), Texture::Zero());
  std::array<std::vector<Texture>, scale_count> sums;
  // The shapes of a batch have at most 8 entries per sample.
  AlignedFloats shapes = AlignedFloats(8 * max_batch_length);
  std::array<std::array<float, max_batch_length>, family_count> distances{};
};

/// Scores the windows of one track as its samples arrive.
class TrackScorer {
 public:
  /// `weights` must outlive this. Scores remain readable for `latency` samples and one batch.
  TrackScorer(const TrackWeights& weights, Size latency)
      : weights_(&weights), series_(history_length + max_batch_length + tile_padding) {
    while ((Size{1} << block_shift_) < weights.block_length) ++block_shift_;
    for (Size scale = weights.first_scale; scale < weights.get_scale_limit(); ++scale) {
      const Size shift = block_shift_ + get_step_shift(scale);
      scales_.push_back({Ring<float>(((latency + max_batch_length) >> shift) + 2)});
    }
    reset();
  }

  const TrackWeights& weights() const { return *weights_; }

  void reset() {
    std::fill(series_.begin(), series_.end(), float_nan);
    value_count_ = 0;
    block_sum_ = 0;
    block_sample_count_ = 0;
    for (ScaleState& state : scales_) {
      state.window_count = 0;
      state.held_terms = {};
    }
  }

  /// Takes at most `max_batch_length` conditioned samples.
  void push(const double* samples, Size sample_count, TrackScratch& scratch) {
    const Size count = append_values(samples, sample_count);
    if (count == 0) return;
    // series_[i] is the value with index value_count_ - history_length + i.
    const Size skipped_count = static_cast<Size>(minimum<std::uint64_t>(
        future_tap_count - minimum<std::uint64_t>(value_count_, future_tap_count), count));
    weights_->filters.apply(&series_[history_length + skipped_count + 1 - tap_count],
                            count - skipped_count, scratch.points.data());
    std::array<Size, scale_count> window_counts{};
    for (Size i = skipped_count; i < count; ++i) {
      pyramid_.push(value_count_ + i - future_tap_count, scratch.points[i - skipped_count],
                    weights_->get_scale_limit(), [&](Size scale, const Texture& sum) {
                      scratch.sums[scale][window_counts[scale]++] = sum;
                    });
    }
    for (Size scale = weights_->first_scale; scale < weights_->get_scale_limit(); ++scale) {
      if (window_counts[scale] != 0) score_windows(scale, window_counts[scale], scratch);
    }
    std::copy_n(&series_[count], history_length, series_.begin());
    value_count_ += count;
  }

  /// Adds the scores of `count` samples from `start` to `out`. A sample before the center of a
  /// scale's first window gets 0, the mean of healthy data.
  void add_scores(std::uint64_t start, Size count, float* out) const {
    for (Size i = 0; i < scales_.size(); ++i) {
      const Size scale = weights_->first_scale + i;
      const Size shift = block_shift_ + get_step_shift(scale);
      const std::uint64_t first_center = get_center_offset(scale) << block_shift_;
      const Ring<float>& scores = scales_[i].scores;
      for (std::uint64_t t = maximum(start, first_center); t < start + count; ++t) {
        out[t - start] += scores[(t - first_center) >> shift];
      }
    }
  }

 private:
  static constexpr Size history_length = max_window_length + future_tap_count;

  /// A family's last valid term, and the number of further windows that may reuse it.
  struct HeldTerm {
    float value = 0;
    Size remaining_count = 0;
  };

  struct ScaleState {
    Ring<float> scores;
    std::uint64_t window_count = 0;
    std::array<HeldTerm, family_count> held_terms{};
  };

  Size append_values(const double* samples, Size sample_count) {
    const auto block_length = static_cast<double>(weights_->block_length);
    const double offset = weights_->offset, deviation = weights_->deviation;
    float* out = &series_[history_length];
    if (block_shift_ == 0) {
      for (Size i = 0; i < sample_count; ++i) out[i] = standardize(samples[i], offset, deviation);
      return sample_count;
    }
    Size count = 0;
    for (Size i = 0; i < sample_count; ++i) {
      block_sum_ += samples[i];
      if (++block_sample_count_ < weights_->block_length) continue;
      out[count++] = standardize(std::exchange(block_sum_, 0) / block_length, offset, deviation);
      block_sample_count_ = 0;
    }
    return count;
  }

  void score_windows(Size scale, Size count, TrackScratch& scratch) {
    const ScaleWeights& weights = weights_->scales[scale - weights_->first_scale];
    ScaleState& state = scales_[scale - weights_->first_scale];
    auto& [texture_distances, shape_distances, levels] = scratch.distances;
    const Size step = get_window_step(scale);
    const auto offset =
        static_cast<Size>(state.window_count * step + history_length - value_count_);
    weights.texture.compute(scratch.sums[scale].data(), count, scale, texture_distances.data());
    extract_shapes(scale, &series_[offset], count, step, scratch.shapes.data(), levels.data());
    weights.shape.compute(scratch.shapes.data(), count, shape_distances.data());
    for (Size i = 0; i < count; ++i) levels[i] = std::abs(levels[i] - weights.level_mean);

    // The last valid window before a gap or the end stands for all the values that it read.
    const Size hold_count = (get_window_length(scale) / 2 + future_tap_count) / step + 1;
    for (Size i = 0; i < count; ++i) {
      float score = 0;
      for (Size family = 0; family < family_count; ++family) {
        const float distance = scratch.distances[family][i];
        HeldTerm& term = state.held_terms[family];
        if (!std::isnan(distance)) {
          term = {weights.distance_gains[family] * (distance - weights.distance_means[family]),
                  hold_count};
        } else {
          term = term.remaining_count == 0 ? HeldTerm{}
                                           : HeldTerm{term.value, term.remaining_count - 1};
        }
        score += term.value;
      }
      state.scores[state.window_count++] = score;
    }
  }

  const TrackWeights* weights_;
  AlignedFloats series_;
  TexturePyramid pyramid_;
  std::vector<ScaleState> scales_;
  Size block_shift_ = 0, block_sample_count_ = 0;
  std::uint64_t value_count_ = 0;
  double block_sum_ = 0;
};

}  // namespace fracspan::detail::anomaly
