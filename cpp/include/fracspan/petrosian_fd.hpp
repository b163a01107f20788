#pragma once

#include <cmath>

#include "fracspan/detail/statistics/level_changes.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

/// Petrosian's fractal dimension, from the number of sign changes in the first difference.
class PetrosianFd final : public detail::SeriesMeasure<PetrosianFd> {
 public:
  static constexpr const char* name = "petrosian_fd";

  Size min_length() const override { return 3; }
  double nanoseconds_per_sample() const override { return 0.15; }

 private:
  bool compute_unscanned(const double* x, Size n, double* out) override {
    const double sign_change_count =
        detail::count_changes(x + 1, n - 1, [x](auto at) { return at(x); });
    const auto size = static_cast<double>(n);
    *out = std::log(size) / std::log(size * (size / (size + 0.4 * sign_change_count)));
    return std::isfinite(x[0]) && !std::isnan(sign_change_count);
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    compute_unscanned(x.data, x.size, out);
    return Cause::none;
  }
};

template <class Derived>
double petrosian_fd(const Eigen::DenseBase<Derived>& x) {
  return detail::compute_series_row(PetrosianFd(), x)[0];
}

}  // namespace fracspan
