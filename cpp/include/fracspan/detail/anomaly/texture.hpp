#pragma once

#include <array>
#include <cmath>

#include "fracspan/detail/anomaly/parameters.hpp"
#include "fracspan/detail/anomaly/product_tile.hpp"

#if defined(__GNUC__) && !defined(__clang__)  // g++ 12 warns about its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

// The texture of a window is the mean of pointwise functions of nine band-pass filters. A value
// that is NaN makes each texture that depends on it NaN.
namespace fracspan::detail::anomaly {

inline constexpr Size band_width = 16, texture_width = 32;
using Texture = FloatArray<texture_width>;

/// The kernels process whole tiles, so their arrays need this many further entries.
inline constexpr Size tile_padding = 8;

class BandFilters {
 public:
  /// `taps` has `tap_count` rows of `band_count` values.
  explicit BandFilters(const float* taps)
      : matrix_(pack_matrix(taps, tap_count, band_count, band_width)) {}

  /// Writes `count` pointwise textures. Texture t reads `tap_count` values from series[t].
  FRACSPAN_KERNEL void apply(const float* series, Size count, Texture* out) const {
    constexpr Size tile_count = get_tile_count(band_width);
    for (Size t = 0; t < count; t += tile_count) {
      const ProductTile<band_width, tile_count> tile(matrix_.data(), tap_count, series + t, 1);
      unroll<tile_count>(
          [&](auto j) { out[t + j].template head<band_width>() = tile.get_result(j); });
    }
    for (Size t = 0; t < count; ++t) {
      const FloatArray<band_width> bands = out[t].head<band_width>();
      const FloatArray<band_width> saturated = bands.tanh();
      // Each store overwrites the unused lanes of the previous one.
      out[t].tail<band_width>().setZero();
      out[t].head<band_width>() = bands.abs();
      out[t].segment<band_width>(band_count) = (bands.abs() + 0.1F).log();
      out[t].segment<band_count - 1>(2 * band_count) = saturated.head<band_count - 1>();
    }
  }

 private:
  AlignedFloats matrix_;
};

/// Sums pointwise textures over the windows of every scale. A window is the sum of its two halves,
/// so no rounding error accumulates along a stream.
class TexturePyramid {
 public:
  /// Takes the pointwise texture at `index`, which counts from 0 without omissions. Calls
  /// on_window(scale, sum) for each window of a scale below `scale_limit` that ends there.
  template <class OnWindow>
  void push(std::uint64_t index, const Texture& texture, Size scale_limit, OnWindow on_window) {
    points_[index % 4] = texture;
    if (index < 3) return;
    Texture sum = (points_[(index + 1) % 4] + points_[(index + 2) % 4]) +
                  (points_[(index + 3) % 4] + texture);
    for (Size scale = 0;; ++scale) {
      on_window(scale, sum);
      const std::uint64_t start = index + 1 - get_window_length(scale);
      sums_[scale][(start >> get_step_shift(scale)) % history_length] = sum;
      if (scale + 1 == scale_limit || start < get_window_length(scale)) return;
      if ((start & (get_window_step(scale + 1) - 1)) != 0) return;
      sum += sums_[scale]
                  [((start - get_window_length(scale)) >> get_step_shift(scale)) % history_length];
    }
  }

 private:
  static constexpr Size history_length = 16;

  std::array<Texture, 4> points_;
  std::array<std::array<Texture, history_length>, scale_count> sums_;
};

/// Converts a window's sum to its texture: the means, with logarithms of the absolute values.
inline void finish_texture(Texture& sum, Size scale) {
  static constexpr std::array<float, band_width> is_absolute{1, 1, 1, 1, 1, 1, 1, 1, 1};
  const Eigen::Map<const FloatArray<band_width>> mask(is_absolute.data());
  sum *= 1.0F / static_cast<float>(get_window_length(scale));
  const FloatArray<band_width> head = sum.head<band_width>();
  sum.head<band_width>() = (head * mask + 0.02F).log() * mask + head * (1.0F - mask);
}

/// The RMS of a whitened texture, which is a Mahalanobis distance.
class TextureDistance {
 public:
  TextureDistance(const float* mean, const float* transform)
      : mean_(Texture::Zero()),
        matrix_(pack_matrix(transform, texture_size, texture_size, texture_width)) {
    std::copy_n(mean, texture_size, mean_.data());
  }

  /// Overwrites the window `sums`.
  FRACSPAN_KERNEL void compute(Texture* sums, Size count, Size scale, float* out) const {
    for (Size i = 0; i < count; ++i) {
      finish_texture(sums[i], scale);
      sums[i] -= mean_;
    }
    constexpr Size tile_count = get_tile_count(texture_width);
    for (Size i = 0; i < count; i += tile_count) {
      const ProductTile<texture_width, tile_count> tile(matrix_.data(), texture_size,
                                                        sums[i].data(), texture_width);
      unroll<tile_count>([&](auto j) { sums[i + j] = tile.get_result(j); });
    }
    for (Size i = 0; i < count; ++i) out[i] = std::sqrt(sums[i].square().sum() / texture_size);
  }

 private:
  Texture mean_;
  AlignedFloats matrix_;
};

}  // namespace fracspan::detail::anomaly

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
