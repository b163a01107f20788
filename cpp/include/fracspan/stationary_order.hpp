#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "fracspan/detail/fft/differencer.hpp"
#include "fracspan/detail/statistics/unit_root_test.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct StationaryOptions {
  double step = 0.01;                ///< The spacing of the candidate orders.
  std::optional<std::int64_t> lags;  ///< ADF lags; by default, the cube root of the length.
};

/// The minimum order in [0, 2] whose fractional difference rejects a unit root.
class StationaryOrder final : public detail::SeriesMeasure<StationaryOrder> {
 public:
  static constexpr const char* name = "stationary_order";

  explicit StationaryOrder(const StationaryOptions& options = {})
      : step_(detail::require(options.step >= 1e-6 && options.step <= 1, "step", "from 1e-6 to 1",
                              options.step)) {
    if (options.lags) lags_ = detail::require_count("lags", *options.lags, 0, 2048);
  }

  Size min_length() const override { return detail::maximum(Size{20}, 3 * lags_.value_or(0) + 5); }
  double nanoseconds_per_sample() const override { return 20 + 1 / step_; }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_zero(out, 1);
    const Size n = x.size;
    // Subtracting the first sample removes the initial step and its filter transient.
    detail::fill(shifted_.reserve(n), n, [in = x.data, scale = x.scale](auto at) {
      return at(in) * scale - in[0] * scale;
    });
    // The test rejects too often for a twice-integrated series, so test integer orders first.
    if (!is_stationary(2, n)) return fill_undefined(Cause::unit_root, out, 1);
    const double min_order = is_stationary(1, n) ? 0 : 1 + 1e-9;
    // The test result is not monotonic in the order, which rules out bisection.
    for (auto i = static_cast<Size>(min_order / step_);; ++i) {
      *out = detail::minimum(std::round(static_cast<double>(i) * step_ * 1e12) / 1e12, 2.0);
      if (*out == 2 || (*out >= min_order && is_stationary(*out, n))) return Cause::none;
    }
  }

  bool is_stationary(double order, Size n) {
    double* y = difference_.reserve(n);
    detail::Differencer(order, detail::all_taps).apply(convolver_, shifted_.data(), n, y);
    const Size tested_length = n - n / 10;
    const auto cube_root = static_cast<Size>(std::cbrt(static_cast<double>(tested_length) - 0.5));
    return test_.rejects_unit_root(y + n / 10, tested_length, lags_.value_or(cube_root));
  }

  double step_;
  std::optional<Size> lags_;
  detail::Buffer<double> shifted_, difference_;
  detail::Convolver convolver_;
  detail::UnitRootTest test_;
};

template <class Derived>
double stationary_order(const Eigen::DenseBase<Derived>& x, const StationaryOptions& options = {}) {
  return detail::compute_series_row(StationaryOrder(options), x)[0];
}

}  // namespace fracspan
