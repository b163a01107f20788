#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/cmfts/density_kernels.hpp"
#include "fracspan/detail/cmfts/shift.hpp"
#include "fracspan/detail/common/buffer.hpp"

namespace fracspan::detail {

/// The largest increase in the divergence between the density of 48 samples and that of the next
/// 48.
///
/// Only the largest matters. So every divergence is found with an approximate logarithm, whose
/// error is bounded, and again with an exact one where its increase could be the largest.
class KlShift {
 public:
  static constexpr Size width = DensityKernels::block;

  /// For a standardized series of more than 96 samples.
  Shift compute(const double* z, Size n, double low, double high, double interquartile_range) {
    const double dispersion =
        interquartile_range > 0 ? minimum(1.0, interquartile_range / 1.34) : 1.0;
    kernels_.prepare(low, high,
                     maximum(0.9 * std::pow(static_cast<double>(n), -0.2) * dispersion, 1e-150));
    unit_ = kernels_.weight() / width;
    const double error = 2 * approximate_log2_error * ln2 * kernels_.max_mass();

    // Divergence t compares the windows that end at t and at t + 48, and is 0 before `onset`.
    // Increase t is the difference from it to the next.
    const Size count = n - width - 1;
    double* increases = increases_.reserve_zeroed(count);
    double maximum_lower_bound = 0;
    double last_divergence = 0;
    cached_time_ = onset - 1;
    cached_divergence_ = 0;
    const auto evaluate_candidate = [&](Size t) {
      const bool may_be_maximum = increases[t] + error >= maximum_lower_bound;
      increases[t] = may_be_maximum ? compute_exact_increase(t) : nan;
      if (may_be_maximum) maximum_lower_bound = maximum(maximum_lower_bound, increases[t]);
    };
    Size next_candidate = onset - 1;
    for_each_divergence(z, n, [&](Size t, double divergence) {
      increases[t - 1] = divergence - std::exchange(last_divergence, divergence);
      maximum_lower_bound = maximum(maximum_lower_bound, increases[t - 1] - error);
      if (t > next_candidate + evaluation_delay) evaluate_candidate(next_candidate++);
    });
    while (next_candidate < count) evaluate_candidate(next_candidate++);
    return Shift::find_largest(increases, count, width, 1e-12);
  }

 private:
  using Grid = std::array<Vec, DensityKernels::vectors>;
  static constexpr Size onset = width - 1;
  /// Exact evaluation is delayed by `evaluation_delay` steps, in case a larger increase makes it
  /// unnecessary. The densities are kept for that long.
  static constexpr Size evaluation_delay = 6, history_size = width + evaluation_delay + 2;

  struct Grids {
    /// A window is a suffix of the last block plus a prefix of this one. Sliding by subtraction
    /// would lose the tails, which matter under the logarithm. Each kernel overwrites its suffix.
    std::array<Grid, width> suffixes;
    Grid prefix;
    std::array<Grid, history_size> densities;
    std::array<Grid, width> logs;
  };

  Grid& density(Size t) { return grids_.data()->densities[t % history_size]; }

  template <class Visit>
  void for_each_divergence(const double* z, Size n, Visit visit) {
    Grids& grids = *grids_.reserve(1);
    for (Size first = 0; first < n; first += width) {
      const Size count = minimum(width, n - first);
      kernels_.load(z + first, count);
      if (first == 0) start(grids);
      for (Size i = 0; first != 0 && i < count; ++i) {
        const Size t = first + i - width;
        // Before the onset there is no earlier window, and the result is not used.
        const double total = advance(grids, i, density(maximum(t, onset)), density(t + width));
        if (t >= onset) visit(t, total * ln2 * unit_);
      }
      if (first + width < n) sum_suffixes(grids);
      check_interrupt(width * DensityKernels::points);
    }
  }

  /// The first block ends one window.
  FRACSPAN_KERNEL void start(Grids& grids) {
    Grid& total = density(onset);
    total.fill(splat(0.0));
    for (Size i = 0; i < width; ++i) {
      kernels_.for_each_vector(i, [&](Size v, Vec kernel) {
        grids.suffixes[i][v] = kernel;
        total[v] = total[v] + kernel;
      });
      grids.logs[i].fill(splat(0.0));
    }
    for (Size v = 0; v < total.size(); ++v) grids.logs[onset][v] = approximate_log2(total[v]);
  }

  FRACSPAN_KERNEL double advance(Grids& grids, Size i, const Grid& earlier, Grid& later) {
    Grid& suffix = grids.suffixes[i];
    Grid& logs = grids.logs[i];
    std::array<Vec, 2> totals{splat(0.0), splat(0.0)};
    kernels_.for_each_vector(i, [&](Size v, Vec kernel) {
      const Vec prefix = grids.prefix[v] = grids.prefix[v] + kernel;
      const Vec log = approximate_log2(later[v] = prefix + std::exchange(suffix[v], kernel));
      totals[v % 2] = mul_add(earlier[v], std::exchange(logs[v], log) - log, totals[v % 2]);
    });
    return lane_sum(totals[0] + totals[1]);
  }

  /// Replaces each kernel with the sum of those after it.
  FRACSPAN_KERNEL static void sum_suffixes(Grids& grids) {
    Grid later;
    later.fill(splat(0.0));
    grids.prefix = later;
    for (Size i = width; i-- > 0;) {
      unroll<DensityKernels::vectors>(
          [&](auto v) { later[v] = later[v] + std::exchange(grids.suffixes[i][v], later[v]); });
    }
  }

  double compute_exact_increase(Size t) {
    const double before = cached_time_ == t ? cached_divergence_ : exact_divergence(t);
    cached_time_ = t + 1;
    cached_divergence_ = exact_divergence(t + 1);
    return (cached_divergence_ - before) * unit_;
  }

  FRACSPAN_KERNEL double exact_divergence(Size t) {
    const Grid& earlier = density(t);
    const Grid& later = density(t + width);
    Vec total = splat(0.0);
    for (Size v = 0; v < earlier.size(); ++v) {
      total = mul_add(earlier[v], fast_log(earlier[v]) - fast_log(later[v]), total);
    }
    return lane_sum(total);
  }

  DensityKernels kernels_;
  double unit_ = 0, cached_divergence_ = 0;
  Size cached_time_ = 0;
  Buffer<Grids> grids_;
  Buffer<double> increases_;
};

}  // namespace fracspan::detail
