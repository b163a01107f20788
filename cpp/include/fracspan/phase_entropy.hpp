#pragma once

#include <cmath>
#include <optional>

#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/counting/weighted_frequency_counter.hpp"
#include "fracspan/detail/simd/polar_angle.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct PhaseOptions {
  std::int64_t sectors = 4;  ///< From 2 to 65,536.
  std::int64_t delay = 1;
  bool normalize = false;      ///< Divide by ln(sectors).
  std::optional<double> base;  ///< The logarithm base; e by default.
};

/// Phase entropy (Rohila and Sharma 2019): the entropy of the per-sector sums of the angles in the
/// plot of each step against the previous one.
class PhaseEntropy final : public detail::SeriesMeasure<PhaseEntropy> {
 public:
  static constexpr const char* name = "phase_entropy";

  explicit PhaseEntropy(const PhaseOptions& options = {})
      : sector_count_(detail::require_count("sectors", options.sectors, 2, 65'536)),
        delay_(detail::require_count("delay", options.delay, 1)),
        divisor_(detail::get_nats_per_unit(options.base)) {
    if (options.normalize) divisor_ = std::log(static_cast<double>(sector_count_));
  }

  Size min_length() const override { return 2 * delay_ + 1; }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_zero(out, 1);
    const Size window_count = x.size - 2 * delay_;
    counter_.reset(sector_count_, window_count);
    double* angles = counter_.next_weights(window_count);
    detail::fill(angles, window_count, [in = x.data, delay = delay_, scale = x.scale](auto at) {
      const auto middle = at(in + delay) * scale;
      return detail::compute_polar_angle(middle - at(in) * scale,
                                         at(in + 2 * delay) * scale - middle);
    });
    counter_.add(window_count, [angles, sectors = static_cast<double>(sector_count_)](auto at) {
      const auto position = detail::mul_add(at(angles), sectors / (2 * detail::pi), 1e-9);
      return detail::minimum(detail::round_down(position), sectors - 1);
    });
    *out = counter_.entropy() / divisor_;
    return Cause::none;
  }

  Size sector_count_, delay_;
  double divisor_;
  detail::WeightedFrequencyCounter counter_;
};

template <class Derived>
double phase_entropy(const Eigen::DenseBase<Derived>& x, const PhaseOptions& options = {}) {
  return detail::compute_series_row(PhaseEntropy(options), x)[0];
}

}  // namespace fracspan
