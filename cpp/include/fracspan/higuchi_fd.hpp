#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/statistics/log_slope.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct HiguchiOptions {
  std::int64_t kmax = 10;  ///< The maximum lag, in samples.
};

/// Higuchi's fractal dimension: the log-log slope of curve length against the subsampling lag k.
class HiguchiFd final : public detail::SeriesMeasure<HiguchiFd> {
 public:
  static constexpr const char* name = "higuchi_fd";

  explicit HiguchiFd(const HiguchiOptions& options = {})
      : kmax_(detail::require_count("kmax", options.kmax, 2)) {}

  Size min_length() const override { return detail::saturating_product(2, kmax_); }
  double nanoseconds_per_sample() const override { return 0.1 * static_cast<double>(kmax_); }

 private:
  /// The number of columns that one pass sums in registers.
  static constexpr Size vector_count = 8, block_size = vector_count * detail::lanes;

  bool compute_unscanned(const double* x, Size n, double* out) override {
    return fit_dimension(x, n, 1, out);
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_undefined(Cause::flat, out, 1);
    return fit_dimension(x.data, x.size, x.scale, out) ? Cause::none
                                                       : fill_undefined(Cause::degenerate, out, 1);
  }

  bool fit_dimension(const double* x, Size n, double scale, double* out) const {
    detail::LogSlope regression;
    double first = 0;
    for (Size k = 1; k <= kmax_; ++k) {
      const double length = compute_mean_difference(x, n, k, scale) / static_cast<double>(k * k);
      if (k == 1) first = length;
      if (!detail::is_in_safe_range(length) || length <= 1e-12 * first) return false;
      regression.add(k, length);
      detail::check_interrupt(n / 4);
    }
    *out = -regression.slope();
    return true;
  }

  /// Returns the mean over offsets o < k of the mean absolute difference of x[o], x[o + k], ...
  ///
  /// In rows whose length is a multiple of k, each column holds differences of one offset.
  FRACSPAN_KERNEL static double compute_mean_difference(const double* x, Size n, Size k,
                                                        double scale) {
    using namespace detail;
    const Size difference_count = n - k;
    const Size row_length = detail::maximum(block_size / k, Size{1}) * k;
    // The first difference_count % k offsets have one more difference than the others.
    const Size count_per_offset = difference_count / k;
    const auto longer_offset_count = static_cast<double>(difference_count % k);
    const auto period = static_cast<double>(k);
    const double base_weight = 1 / (period * static_cast<double>(count_per_offset));
    const double longer_weight = 1 / (period * static_cast<double>(count_per_offset + 1));
    Vec total = splat(0.0);
    for (Size first = 0; first < row_length; first += block_size) {
      const auto columns = sum_columns(x + first, difference_count - first, k, row_length, scale);
      unroll<vector_count>([&](auto i) {
        const Vec column = lane_indices() + static_cast<double>(first + i * lanes);
        const Vec offset = column - round_down((column + 0.5) * (1 / period)) * period;
        const Vec weight =
            select_if_less(offset, longer_offset_count, longer_weight - base_weight) + base_weight;
        total = mul_add(columns[i], select_if_less(column, static_cast<double>(row_length), weight),
                        total);
      });
    }
    return lane_sum(total);
  }

  static std::array<detail::Vec, vector_count> sum_columns(const double* x, Size difference_count,
                                                           Size k, Size row_length, double scale) {
    using namespace detail;
    std::array<Vec, vector_count> totals;
    unroll<vector_count>([&](auto i) { totals[i] = splat(0.0); });
    const auto add = [&](Size i, Vec earlier, Vec later) {
      totals[i] = totals[i] + absolute_value(mul_add(later, scale, earlier * -scale));
    };
    Size t = 0;
    for (; t + block_size <= difference_count; t += row_length) {
      unroll<vector_count>(
          [&](auto i) { add(i, load(x + t + i * lanes), load(x + t + k + i * lanes)); });
    }
    for (; t < difference_count; t += row_length) {
      unroll<vector_count>([&](auto i) {
        const Size index = t + i * lanes;
        if (index < difference_count)
          add(i, load_partial(x + index, difference_count - index),
              load_partial(x + index + k, difference_count - index));
      });
    }
    return totals;
  }

  Size kmax_;
};

template <class Derived>
double higuchi_fd(const Eigen::DenseBase<Derived>& x, const HiguchiOptions& options = {}) {
  return detail::compute_series_row(HiguchiFd(options), x)[0];
}

}  // namespace fracspan
