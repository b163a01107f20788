#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "fracspan/detail/counting/interval_quantiles.hpp"
#include "fracspan/detail/fft/differencer.hpp"
#include "fracspan/detail/fft/power_spectrum.hpp"
#include "fracspan/measure.hpp"
#include "fracspan/parameter_lists.hpp"

namespace fracspan {

struct IntervalOptions {
  Orders alpha = {0, 0.5, 1, 2};  ///< From 0 to 4. The list may be empty.
  bool spectrum = true;           ///< Also compute quantiles of the amplitude spectrum.
  std::int64_t depth = 5;         ///< Levels of intervals, from 1 to 12.
  std::int64_t quantiles = 64;    ///< At level 0; halved at each level, down to 1.
};

/// Quantiles over dyadic intervals of a series' fractional differences and of its spectrum.
/// Intervals are fractions of the length, so series of any length give the same columns.
class IntervalFeatures final : public detail::SeriesMeasure<IntervalFeatures> {
 public:
  static constexpr const char* name = "interval_features";

  explicit IntervalFeatures(const IntervalOptions& options = {})
      : options_(options),
        intervals_(detail::require_count("depth", options.depth, 1, 12),
                   detail::require_count("quantiles", options.quantiles, 1, 4096)) {
    for (const double alpha : options.alpha.values) {
      detail::require(alpha >= 0 && alpha <= 4, "alpha", "from 0 to 4", alpha);
      differencers_.emplace_back(alpha, detail::all_taps);
    }
    detail::require(view_count() != 0, "alpha", "at least one order without the spectrum", "empty");
  }

  double nanoseconds_per_sample() const override {
    return 25.0 * static_cast<double>(view_count());
  }

  /// The columns for one channel, such as "diff0.5_1/4..2/4_q1/3".
  std::vector<std::string> names() const { return get_column_names(columns(1), 1); }

 private:
  Columns series_columns() const override {
    Columns result;
    const auto add_view = [&](const std::string& view, const Column::Parameters& parameters) {
      for (Column column : intervals_.columns()) {
        column.stem.insert(0, view + '_');
        column.parameters.insert(column.parameters.end(), parameters.begin(), parameters.end());
        result.push_back(std::move(column));
      }
    };
    for (const double alpha : options_.alpha.values) {
      add_view("diff" + detail::format_number(alpha, 6),
               {{"view", "difference"}, {"alpha", alpha}});
    }
    if (options_.spectrum) add_view("spectrum", {{"view", "spectrum"}});
    return result;
  }

  Size view_count() const { return differencers_.size() + (options_.spectrum ? 1 : 0); }
  Size series_column_count(Size /*length*/) const override {
    return view_count() * intervals_.column_count();
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    const Size n = x.size;
    double* const row = out;
    double* view = view_.reserve(n);
    for (Size i = 0; i < differencers_.size(); ++i, out += intervals_.column_count()) {
      // Subtracting the first sample removes the initial step from the difference.
      const double origin = options_.alpha.values[i] == 0 ? 0.0 : x.data[0] * x.scale;
      detail::fill(view, n, [origin, in = x.data, scale = x.scale](auto at) {
        return detail::mul_add(at(in), scale, -origin);
      });
      differencers_[i].apply(convolver_, view, n, view);
      intervals_.compute(view, n, out);
    }
    if (options_.spectrum) {
      const detail::MeanAndDeviation moments(x);
      double* power = spectrum_.compute(x.data, n, x.scale, moments.approximate_mean);
      power[0] = 0;
      detail::fill(power, n / 2 + 1, [power, factor = 1 / static_cast<double>(n)](auto at) {
        return detail::square_root(at(power) * factor);
      });
      intervals_.compute(power + (n > 1 ? 1 : 0), detail::maximum(n / 2, Size{1}), out);
    }
    const Size count = series_column_count(n);
    detail::fill(row, count,
                 [row, inverse_scale = 1 / x.scale](auto at) { return at(row) * inverse_scale; });
    return detail::all_finite(row, count) ? Cause::none : Cause::out_of_range;
  }

  IntervalOptions options_;
  detail::IntervalQuantiles intervals_;
  std::vector<detail::Differencer> differencers_;
  detail::Convolver convolver_;
  detail::PowerSpectrum spectrum_;
  detail::Buffer<double> view_;
};

template <class Derived>
Eigen::VectorXd interval_features(const Eigen::DenseBase<Derived>& x,
                                  const IntervalOptions& options = {}) {
  return detail::compute_series_row(IntervalFeatures(options), x);
}

}  // namespace fracspan
