#pragma once

#include <cmath>

#include "fracspan/amplitude.hpp"

namespace fracspan {

/// Katz's fractal dimension, with distances in amplitude alone.
class KatzFd final : public detail::SeriesMeasure<KatzFd> {
 public:
  static constexpr const char* name = "katz_fd";

  Size min_length() const override { return 3; }
  double nanoseconds_per_sample() const override { return 0.2; }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_undefined(Cause::flat, out, 1);
    const auto step_count = static_cast<double>(x.size - 1);
    const double mean_step = detail::compute_path_length(x.data, x.size, x.scale) / step_count;
    const double start = x.data[0] * x.scale;
    const double max_distance = detail::maximum(x.high * x.scale - start, start - x.low * x.scale);
    if (max_distance <= mean_step * (1 + 1e-9)) return fill_undefined(Cause::degenerate, out, 1);
    *out = std::log(step_count) / std::log(max_distance / mean_step);
    return Cause::none;
  }
};

template <class Derived>
double katz_fd(const Eigen::DenseBase<Derived>& x) {
  return detail::compute_series_row(KatzFd(), x)[0];
}

}  // namespace fracspan
