#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "fracspan/dfa.hpp"

namespace fracspan {

/// The default sizes are those of Dfa from 16 up, because smaller boxes widen the spectrum of
/// noise.
struct MultifractalOptions : DfaOptions {
  /// The moment orders: three or more strictly increasing values from -20 to 20.
  std::vector<double> q{-4, -2, 0, 2, 4};
};

/// Multifractal detrended fluctuation analysis (Kantelhardt et al. 2002). A row holds the
/// generalized Hurst exponent of each q, and then the width of the singularity spectrum.
class MultifractalDfa final : public detail::SeriesMeasure<MultifractalDfa> {
 public:
  static constexpr const char* name = "multifractal_dfa";

  explicit MultifractalDfa(const MultifractalOptions& options = {})
      : q_(options.q), curve_(options, 16), regressions_(q_.size()) {
    detail::require(q_.size() >= 3, "the number of values in q", "at least 3", q_.size());
    double previous = -detail::infinity;
    for (double& q : q_) {
      if (std::abs(q) <= 1e-6) q = 0;
      previous = detail::require(std::abs(q) <= 20 && q > previous, "each value in q",
                                 "from -20 to 20 and above the previous one", q);
    }
  }

  Size min_length() const override { return curve_.min_length(); }
  double nanoseconds_per_sample() const override {
    return curve_.nanoseconds_per_sample() + static_cast<double>(q_.size()) / 4;
  }

 private:
  Size series_column_count(Size /*length*/) const override { return q_.size() + 1; }

  Columns series_columns() const override {
    Columns columns;
    for (const double q : q_) {
      columns.push_back({"multifractal_dfa_hurst_" + detail::format_number(q), {{"q", q}}});
    }
    columns.emplace_back("multifractal_dfa_width");
    return columns;
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    const Size q_count = q_.size();
    if (x.is_constant()) return fill_undefined(Cause::flat, out, q_count + 1);
    std::fill(regressions_.begin(), regressions_.end(), detail::LogSlope());
    const double min_variance = 1e-18 * detail::MeanAndDeviation(x).variance();
    double* box_squares = box_squares_.reserve(x.size / 2);
    Size size_count = 0;
    const auto add_size = [&](Size size, double fluctuation) {
      if (fluctuation == 0) return;
      ++size_count;
      add_moments(size, x.size / size, min_variance * static_cast<double>(size), box_squares);
    };
    curve_.for_each_point(x, add_size, box_squares);
    if (size_count < 2) return fill_undefined(Cause::degenerate, out, q_count + 1);

    Cause cause = Cause::none;
    for (Size i = 0; i < q_count; ++i) {
      const bool is_defined = regressions_[i].count() == size_count;
      out[i] = is_defined ? regressions_[i].slope() : detail::nan;
      if (!is_defined) cause = Cause::zero_fluctuation;
    }
    out[q_count] = cause == Cause::none ? compute_width(out) : detail::nan;
    return cause;
  }

  /// Adds the point (size, F_q) to each regression whose F_q is defined. `values` holds each box's
  /// sum of squared residuals and is overwritten. Sums up to `min_squares` count as 0.
  void add_moments(Size size, Size box_count, double min_squares, double* values) {
    const auto nonzero_count = static_cast<Size>(
        std::remove_if(values, values + box_count, [=](double v) { return v <= min_squares; }) -
        values);
    if (nonzero_count == 0) return;
    detail::fill(values, nonzero_count, [values, factor = 1 / static_cast<double>(size)](auto at) {
      return detail::logarithm(at(values) * factor) * 0.5;
    });
    const detail::Series logs(values, nonzero_count);
    for (Size i = 0; i < q_.size(); ++i) {
      const double q = q_[i];
      if (q <= 0 && nonzero_count != box_count) continue;
      const double log_moment =
          q == 0 ? logs.approximate_mean / logs.scale : compute_log_power_mean(logs, q, box_count);
      regressions_[i].add(size, std::exp(log_moment));
    }
  }

  /// Factoring out the dominant term prevents overflow.
  static double compute_log_power_mean(const detail::Series& logs, double q, Size box_count) {
    const double dominant = q > 0 ? logs.high : logs.low;
    const double total = detail::sum(logs.size, [values = logs.data, q, dominant](auto at) {
      return detail::exponential((at(values) - dominant) * q);
    });
    return dominant + std::log(total / static_cast<double>(box_count)) / q;
  }

  /// Returns the range of d(q h) / dq, by central differences and one-sided ones at the ends.
  double compute_width(const double* hurst) const {
    double low = detail::infinity;
    double high = -detail::infinity;
    for (Size i = 0; i < q_.size(); ++i) {
      const Size left = i == 0 ? 0 : i - 1;
      const Size right = detail::minimum(i + 1, q_.size() - 1);
      const double strength =
          (q_[right] * hurst[right] - q_[left] * hurst[left]) / (q_[right] - q_[left]);
      low = detail::minimum(low, strength);
      high = detail::maximum(high, strength);
    }
    return high - low;
  }

  std::vector<double> q_;
  detail::FluctuationCurve curve_;
  std::vector<detail::LogSlope> regressions_;
  detail::Buffer<double> box_squares_;
};

struct MultifractalResult {
  Eigen::VectorXd hurst;  ///< One exponent for each q.
  double width;
};

template <class Derived>
MultifractalResult multifractal_dfa(const Eigen::DenseBase<Derived>& x,
                                    const MultifractalOptions& options = {}) {
  const Eigen::VectorXd row = detail::compute_series_row(MultifractalDfa(options), x);
  return {row.head(row.size() - 1), row[row.size() - 1]};
}

}  // namespace fracspan
