#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "fracspan/detail/nonlinear/embedding_measure.hpp"
#include "fracspan/detail/nonlinear/line_fit.hpp"
#include "fracspan/detail/nonlinear/radius_counter.hpp"

namespace fracspan {

struct CorrelationDimensionOptions : EmbeddingOptions {
  /// The radii to fit, in standard deviations, with no test. By default the scaling region.
  std::optional<std::vector<double>> radii;
};

/// Grassberger and Procaccia's slope of the log correlation sum on the log radius; NaN if there is
/// no scaling region.
class CorrelationDimension final : public detail::EmbeddingMeasure<CorrelationDimension> {
 public:
  static constexpr const char* name = "correlation_dimension";

  /// If `includes_curve`, the dimension is followed by the indices of the first and last fitted
  /// radius, by the radii, and by their correlation sums.
  explicit CorrelationDimension(const CorrelationDimensionOptions& options = {},
                                bool includes_curve = false)
      : EmbeddingMeasure(options),
        is_automatic_(!options.radii),
        includes_curve_(includes_curve),
        radii_(options.radii ? *options.radii : make_default_radii()),
        counter_(radii_) {
    detail::require(radii_.size() >= 2, "the number of radii", "at least 2", radii_.size());
  }

 private:
  static constexpr Size default_radius_count = 45, region_size = 6;

  /// Returns 2^(k / 2) for k = -40 ... 4.
  static std::vector<double> make_default_radii() {
    std::vector<double> radii(default_radius_count);
    for (Size k = 0; k < radii.size(); ++k) radii[k] = std::exp2(static_cast<double>(k) / 2 - 20);
    return radii;
  }

  Size series_column_count(Size length) const override {
    if (!includes_curve_) return 1;
    return length == 0 ? 0 : 3 + 2 * radii_.size();
  }

  Cause compute_embedded(const detail::Embedding& embedding, double* out) override {
    if (!embedding.is_long_enough(0) || (is_automatic_ && !embedding.supports_automatic_fit())) {
      return Cause::too_short;
    }
    const detail::DelayVectors vectors = embedding.get_vectors();
    const auto pair_count = static_cast<double>(vectors.count_pairs(embedding.theiler_window()));
    double* counts = scratch_.reserve(2 * radii_.size());
    double* logs = counts + radii_.size();
    counter_.count(vectors, embedding.theiler_window(), counts);
    for (Size k = 0; k < radii_.size(); ++k) {
      logs[k] = std::log(detail::maximum(counts[k], 1.0));
      if (!includes_curve_) continue;
      out[3 + k] = radii_[k];
      out[3 + radii_.size() + k] = counts[k] / pair_count;
    }
    const std::optional<detail::FitRange> range =
        is_automatic_ ? find_scaling_region(counts, logs, vectors.count, pair_count)
                      : find_occupied_radii(counts);
    if (!range) return Cause::no_scaling_region;
    const double slope = detail::fit_slope(logs, range->first, range->last,
                                           [this](Size k) { return std::log(radii_[k]); });
    if (includes_curve_) {
      out[1] = static_cast<double>(range->first);
      out[2] = static_cast<double>(range->last);
    }
    if (is_automatic_ && slope > 0.8 * static_cast<double>(vectors.dimension)) {
      return Cause::fills_embedding;
    }
    out[0] = slope;
    return std::isnan(slope) ? Cause::no_scaling_region : Cause::none;
  }

  std::optional<detail::FitRange> find_occupied_radii(const double* counts) const {
    const auto first = static_cast<Size>(std::count(counts, counts + radii_.size(), 0.0));
    if (first + 2 > radii_.size()) return std::nullopt;
    return detail::FitRange{first, radii_.size() - 1};
  }

  /// Returns the six consecutive default radii whose local slopes agree best, if within 15%.
  static std::optional<detail::FitRange> find_scaling_region(const double* counts,
                                                             const double* logs, Size vector_count,
                                                             double pair_count) {
    std::array<double, default_radius_count - region_size + 1> ratios;
    ratios.fill(detail::infinity);
    for (Size first = 0; first < ratios.size(); ++first) {
      if (counts[first] < static_cast<double>(vector_count)) continue;
      if (5 * counts[first + region_size - 1] > pair_count) break;
      std::array<double, region_size - 2> slopes;
      for (Size k = 0; k < slopes.size(); ++k) slopes[k] = logs[first + k + 2] - logs[first + k];
      const auto [min_slope, max_slope] = std::minmax_element(slopes.begin(), slopes.end());
      if (*min_slope > 0) ratios[first] = *max_slope / *min_slope;
    }
    const double min_ratio = *std::min_element(ratios.begin(), ratios.end());
    if (min_ratio > 1.15) return std::nullopt;
    Size first = 0;
    while (ratios[first] > min_ratio + detail::distance_margin) ++first;
    return detail::FitRange{first, first + region_size - 1};
  }

  bool is_automatic_, includes_curve_;
  std::vector<double> radii_;
  detail::RadiusCounter counter_;
  detail::Buffer<double> scratch_;
};

template <class Derived>
double correlation_dimension(const Eigen::DenseBase<Derived>& x,
                             const CorrelationDimensionOptions& options = {}) {
  return detail::compute_series_row(CorrelationDimension(options), x)[0];
}

}  // namespace fracspan
