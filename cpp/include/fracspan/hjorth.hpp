#pragma once

#include <array>
#include <cmath>

#include "fracspan/detail/common/sampling_rate.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct HjorthOptions {
  double rate = 1;  ///< The sampling rate, which sets the time unit of the mobility.
};

struct HjorthParameters {
  double mobility, complexity;
};

/// Hjorth's mobility and complexity, from the standard deviations of a series and of its first and
/// second differences.
class Hjorth final : public detail::SeriesMeasure<Hjorth> {
 public:
  static constexpr const char* name = "hjorth";

  explicit Hjorth(const HjorthOptions& options = {}) : rate_(detail::require_rate(options.rate)) {}

  Size min_length() const override { return 4; }
  double nanoseconds_per_sample() const override { return 0.4; }

 private:
  Size series_column_count(Size /*length*/) const override { return 2; }
  Columns series_columns() const override {
    return {Column("hjorth_mobility"), Column("hjorth_complexity")};
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_undefined(Cause::flat, out, 2);
    const auto n = static_cast<double>(x.size);
    const double s0 = detail::MeanAndDeviation(x).sd * std::sqrt((n - 1) / n);
    const auto [s1, s2] = compute_difference_deviations(x);
    if (s1 <= 1e-12 * s0) {
      out[0] = 0;
      return fill_undefined(Cause::degenerate, out + 1, 1);
    }
    out[0] = rate_ * (s1 / s0);
    out[1] = s2 * s0 / (s1 * s1);
    return std::isfinite(out[0]) ? Cause::none : Cause::out_of_range;
  }

  static std::array<double, 2> compute_difference_deviations(const detail::Series& x) {
    const double* in = x.data;
    const double scale = x.scale;
    const Size last = x.size - 1;
    const auto difference_count = static_cast<double>(last);
    const auto difference = [=](Size t) { return in[t + 1] * scale - in[t] * scale; };
    // Sums of differences telescope, so the means need only the end points.
    const double mean_first_difference = (in[last] * scale - in[0] * scale) / difference_count;
    const double mean_second_difference =
        (difference(last - 1) - difference(0)) / (difference_count - 1);
    const auto [first_square_sum, second_square_sum] = detail::sums<2>(last - 1, [=](auto at) {
      const auto middle = at(in + 1) * scale;
      const auto before = middle - at(in) * scale;
      const auto after = at(in + 2) * scale - middle;
      const auto first_deviation = before - mean_first_difference;
      const auto second_deviation = after - before - mean_second_difference;
      return std::array{first_deviation * first_deviation, second_deviation * second_deviation};
    });
    const double last_deviation = difference(last - 1) - mean_first_difference;
    return {std::sqrt((first_square_sum + last_deviation * last_deviation) / difference_count),
            std::sqrt(second_square_sum / (difference_count - 1))};
  }

  double rate_;
};

template <class Derived>
HjorthParameters hjorth(const Eigen::DenseBase<Derived>& x, const HjorthOptions& options = {}) {
  const Eigen::VectorXd row = detail::compute_series_row(Hjorth(options), x);
  return {row[0], row[1]};
}

}  // namespace fracspan
