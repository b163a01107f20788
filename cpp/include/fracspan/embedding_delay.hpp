#pragma once

#include <cstdint>
#include <optional>

#include "fracspan/detail/nonlinear/embedding_measure.hpp"
#include "fracspan/detail/nonlinear/lagged_information.hpp"

namespace fracspan {

/// The first minimum of the lagged mutual information, or the first lag at which the
/// autocorrelation is at most 1 - 1/e.
enum class DelayMethod : std::uint8_t { mutual_information, autocorrelation };

struct EmbeddingDelayOptions {
  DelayMethod method = DelayMethod::mutual_information;
  std::optional<std::int64_t> max_delay;  ///< A quarter of the length by default.
};

/// Estimates the delay, in samples, for a delay embedding.
class EmbeddingDelay final : public detail::SeriesMeasure<EmbeddingDelay> {
 public:
  static constexpr const char* name = "embedding_delay";

  explicit EmbeddingDelay(const EmbeddingDelayOptions& options = {})
      : uses_information_(options.method == DelayMethod::mutual_information) {
    if (options.max_delay) max_delay_ = detail::require_count("max_delay", *options.max_delay, 1);
  }

  Size min_length() const override {
    return detail::maximum(detail::min_embedded_length, 2 * max_delay_.value_or(0));
  }

  void require_length(Size length) const override {
    Measure::require_length(length);
    if (uses_information_) detail::require_quadratic_length(name, length);
  }

  double nanoseconds_per_sample() const override { return 20; }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    require_length(x.size);
    if (x.is_constant()) return fill_undefined(Cause::flat, out, 1);
    const Size max_delay = max_delay_.value_or(x.size / 4);
    series_.load(x);
    Size delay = series_.compute_correlation_time();
    // Maps and white noise decorrelate in one step, and have no meaningful first minimum.
    if (uses_information_ && delay > 1) delay = find_first_minimum(x, max_delay);
    if (delay > max_delay) return fill_undefined(Cause::no_delay, out, 1);
    *out = static_cast<double>(delay);
    return Cause::none;
  }

  /// Returns max_delay + 1 if there is no minimum up to `max_delay`.
  Size find_first_minimum(const detail::Series& x, Size max_delay) {
    information_.load(x);
    Size delay = 1;
    for (double current = information_.compute(1); delay <= max_delay; ++delay) {
      const double next = information_.compute(delay + 1);
      if (next >= std::exchange(current, next) - detail::distance_margin) break;
    }
    return delay;
  }

  bool uses_information_;
  std::optional<Size> max_delay_;
  detail::StandardizedSeries series_;
  detail::LaggedInformation information_;
};

template <class Derived>
double embedding_delay(const Eigen::DenseBase<Derived>& x,
                       const EmbeddingDelayOptions& options = {}) {
  return detail::compute_series_row(EmbeddingDelay(options), x)[0];
}

}  // namespace fracspan
