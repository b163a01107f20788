#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/cmfts/fast_math.hpp"

namespace fracspan::detail {

/// The normal density around each sample, at 100 equally spaced points.
///
/// In units of the bandwidth times the root of 2, let the points be s apart and a sample lie u
/// below its nearest one. At d points from that one, exp(-(u + d s)^2) is exp(-(d s)^2), which one
/// table holds for all samples, times a geometric sequence. So a point needs no exp of its own.
class DensityKernels {
 public:
  static constexpr Size points = 100, vectors = ceil_div(points, lanes), block = 48;

  void prepare(double low, double high, double bandwidth) {
    low_ = low;
    spacing_ = (high - low) / (points - 1);
    step_ = spacing_ / (bandwidth * std::sqrt(2.0));
    // The sequence stays within e^log_range of 1. Narrow kernels would leave float64's range.
    is_narrow_ = step_ > 1.5;
    const double log_range = is_narrow_ ? 0 : (vectors * lanes + 1) * step_ * step_;
    log_scale_ = 60 + 2 * log_range;
    floor_ = std::exp(log_floor + log_scale_);
    log_peak_ = log_scale_ - std::log(bandwidth * std::sqrt(2 * pi));
    max_mass_ = 1 + step_ / std::sqrt(pi);
    if (is_narrow_) {
      table_.fill(0);
    } else {
      tabulate(0, table_.size(), 0, log_floor + log_scale_ - log_range);
    }
  }

  /// The factor that converts a sum of densities over the points to an integral.
  double weight() const { return spacing_ * std::exp(-log_scale_); }
  /// No kernel's integral is larger.
  double max_mass() const { return max_mass_; }

  /// Takes at most `block` samples.
  void load(const double* z, Size count) {
    std::array<double, block> starts;
    fill(offsets_.data(), count,
         [z, low = low_, nearest = nearest_.data(), inverse_spacing = 1 / spacing_,
          step = step_](auto at) {
           const auto grid_position = (at(z) - low) * inverse_spacing;
           const auto point =
               (minimum(maximum(grid_position, 0.0), points - 1.0) + rounding_constant) -
               rounding_constant;
           at.store(nearest, point);
           return (point - grid_position) * step;
         });
    if (is_narrow_) return;
    fill(starts.data(), count,
         [u = offsets_.data(), nearest = nearest_.data(), double_step = 2 * step_](auto at) {
           return fast_exp2(at(u) * (at(nearest) * double_step - at(u)) * (1 / ln2));
         });
    fill(ratios_.data(), count, [u = offsets_.data(), double_step = 2 * step_](auto at) {
      return exponential(at(u) * -double_step);
    });
    for (Size i = 0; i < count; ++i) {
      double power = 1;
      unroll<lanes>([&](auto lane) {
        heads_[i * lanes + lane] = starts[i] * power;
        power *= ratios_[i];
      });
      ratios_[i] = power;
    }
  }

  /// Calls visit(v, densities) for each vector v of points, for sample i of those loaded. Points
  /// past the last are at the floor.
  template <class Visit>
  void for_each_vector(Size i, Visit visit) {
    if (is_narrow_) tabulate(middle - radius, 2 * radius, offsets_[i], log_floor + log_scale_);
    const double* table =
        table_.data() + (middle - static_cast<Size>(static_cast<int>(nearest_[i])));
    const Vec floor = splat(floor_);
    Vec ratio = splat(is_narrow_ ? 1 : ratios_[i]);
    std::array<Vec, 2> sequence;  // Two, to hide a product's latency.
    sequence[0] = is_narrow_ ? ratio : detail::load(heads_.data() + i * lanes);
    sequence[1] = sequence[0] * ratio;
    ratio = ratio * ratio;
    unroll<vectors>([&](auto v) {
      Vec value = detail::load(table + v * lanes) * sequence[v % 2];
      if ((v + 1) * lanes > points)
        value = select_if_less(lane_indices(), points % lanes + 0.0, value);
      sequence[v % 2] = sequence[v % 2] * ratio;
      visit(v, maximum(value, floor));
    });
  }

 private:
  /// R's floor on a density is subnormal. All densities are multiplied by e^log_scale_, so none is.
  static constexpr double log_floor = -722.9189385332162;
  /// A narrow kernel is below the floor from `radius` points on.
  static constexpr Size middle = points, radius = 20;

  void tabulate(Size first, Size count, double offset, double min_log) {
    fill(table_.data() + first, count,
         [=, from = static_cast<double>(first) - middle, step = step_, peak = log_peak_](auto at) {
           const auto u = mul_add(at.position() + from, step, offset);
           return fast_exp2(maximum(peak - u * u, min_log) * (1 / ln2));
         });
  }

  bool is_narrow_ = false;
  double low_ = 0, spacing_ = 0, step_ = 0, log_scale_ = 0, floor_ = 0, log_peak_ = 0,
         max_mass_ = 0;
  std::array<double, middle + vectors * lanes> table_{};
  std::array<double, block> nearest_{}, offsets_{}, ratios_{};
  std::array<double, block * lanes> heads_{};
};

}  // namespace fracspan::detail
