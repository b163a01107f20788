#pragma once

#include <cmath>

#include "fracspan/detail/anomaly/parameters.hpp"
#include "fracspan/detail/anomaly/product_tile.hpp"

#if defined(__GNUC__) && !defined(__clang__)  // g++ 12 warns about its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

// The shape of a window is at most 32 block means, centered and divided by the square root of
// their RMS. The level of a window is its mean.
namespace fracspan::detail::anomaly {

template <Size Scale>
FRACSPAN_KERNEL void extract_shapes(const float* series, Size count, Size step, float* shapes,
                                    float* levels) {
  constexpr Size size = get_shape_size(Scale), factor = get_window_length(Scale) / size;
  for (Size i = 0; i < count; ++i, series += step, shapes += size) {
    FloatArray<size> points;
    if constexpr (factor == 1) {
      points = Eigen::Map<const FloatArray<size>>(series);
    } else {
      for (Size k = 0; k < size; ++k) {
        points.data()[k] = Eigen::Map<const FloatArray<factor>>(series + k * factor).mean();
      }
    }
    levels[i] = points.mean();
    points -= levels[i];
    Eigen::Map<FloatArray<size>> shape(shapes);
    shape = points * (1 / std::sqrt(std::sqrt(points.square().mean() + 1e-4F)));
  }
}

/// Writes the shapes and levels of `count` windows that start `step` values apart.
inline void extract_shapes(Size scale, const float* series, Size count, Size step, float* shapes,
                           float* levels) {
  unroll<scale_count>([&](auto candidate) {
    if (candidate == scale) extract_shapes<candidate>(series, count, step, shapes, levels);
  });
}

/// The RMS distance from a shape to the nearest reference shape, by exhaustive search.
class ShapeDistance {
 public:
  /// Since |q - r|² = |q|² + (|r|² - 2 q·r), the search needs only a product and a minimum. A
  /// shape sums to 0, which eliminates the last entry from the product.
  ShapeDistance(const float* references, Size count, Size size)
      : size_(size), panels_(round_up(count, panel_width) * size) {
    for (Size i = 0; i < round_up(count, panel_width); ++i) {
      const float* reference = references + minimum(i, count - 1) * size;
      float* column = &panels_[i / panel_width * panel_width * size + i % panel_width];
      double squared_norm = 0;
      for (Size k = 0; k < size; ++k) squared_norm += double{reference[k]} * double{reference[k]};
      column[0] = static_cast<float>(squared_norm);
      for (Size k = 1; k < size; ++k) {
        column[k * panel_width] = 2 * (reference[size - 1] - reference[k - 1]);
      }
    }
  }

  /// A shape with NaN has the distance NaN.
  void compute(const float* shapes, Size count, float* out) const {
    Size i = 0;
    for (; i + tile_count <= count; i += tile_count)
      search<tile_count>(shapes + i * size_, out + i);
    for (; i < count; ++i) search<1>(shapes + i * size_, out + i);
  }

 private:
  static constexpr Size tile_count = 4;
  static constexpr Size panel_width = float_lanes * (float_lanes == 16 ? 4 : 2);
  /// Exceeds the rounding error of the expanded square, which would otherwise appear as noise.
  static constexpr float squared_distance_floor = 1e-5F;

  template <Size Count>
  FRACSPAN_KERNEL void search(const float* shapes, float* out) const {
    using Tile = ProductTile<panel_width, Count>;
    bool has_valid_shape = false;
    FloatVec minima[Count];
    unroll<Count>([&](auto j) {
      has_valid_shape |= !std::isnan(shapes[j * size_]);
      minima[j].packet = packets::pset1<typename Tile::FloatPacket>(numeric_max<float>);
    });
    const Size end = has_valid_shape ? panels_.size() : 0;
    for (Size offset = 0; offset < end; offset += panel_width * size_) {
      const Tile tile(panels_.data() + offset, size_ - 1, shapes, size_);
      unroll<Count>([&](auto j) {
        unroll<Tile::packet_count>([&](auto i) {
          minima[j].packet = packets::pmin(minima[j].packet, tile.sums[j][i].packet);
        });
      });
    }
    unroll<Count>([&](auto j) { out[j] = packets::predux_min(minima[j].packet); });
    FRACSPAN_NO_UNROLL
    for (Size j = 0; j < Count; ++j) out[j] = finish_distance(shapes + j * size_, out[j]);
  }

  // Not inlined, so that every tile size rounds it identically.
  FRACSPAN_NOINLINE float finish_distance(const float* shape, float minimum_term) const {
    FloatArray<4> squares = FloatArray<4>::Zero();
    for (Size k = 0; k < size_; k += 4)
      squares += Eigen::Map<const FloatArray<4>>(shape + k).square();
    const float mean_square = (squares.sum() + minimum_term) / static_cast<float>(size_);
    return std::sqrt((mean_square < 0 ? 0 : mean_square) + squared_distance_floor);
  }

  Size size_;
  AlignedFloats panels_;
};

}  // namespace fracspan::detail::anomaly

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
