#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/statistics/eigenvalues.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct SvdOptions {
  std::int64_t order = 3;      ///< The embedding dimension.
  std::int64_t delay = 1;      ///< The embedding delay in samples.
  bool normalize = false;      ///< Divide by ln(order).
  bool center = false;         ///< First subtract the series' mean.
  std::optional<double> base;  ///< The logarithm base; e by default.
};

/// The entropy of the singular values of the delay embedding matrix.
class SvdEntropy final : public detail::SeriesMeasure<SvdEntropy> {
 public:
  static constexpr const char* name = "svd_entropy";

  explicit SvdEntropy(const SvdOptions& options = {})
      : order_(detail::require_count("order", options.order, 2, 1024)),
        delay_(detail::require_count("delay", options.delay, 1)),
        center_(options.center),
        nats_per_unit_(detail::get_nats_per_unit(options.base)) {
    if (options.normalize) nats_per_unit_ = std::log(static_cast<double>(order_));
  }

  Size min_length() const override {
    return detail::saturating_product(order_ - 1, delay_) + order_;
  }
  double nanoseconds_per_sample() const override { return 0.5 + 0.1 * static_cast<double>(order_); }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_zero(out, 1);
    double* scaled = scaled_.reserve(x.size);
    detail::MeanAndDeviation moments =
        center_ ? detail::MeanAndDeviation(x) : detail::MeanAndDeviation();
    moments.scale = x.scale;
    moments.center(x.data, x.size, scaled);
    fill_gram_matrix(scaled, x.size - (order_ - 1) * delay_, solver_.matrix(order_));

    // The eigenvalues are the squared singular values. Those at rounding level are set to 0, since
    // the square root would amplify them.
    double* values = solver_.compute();
    const double rounding_error =
        4 * std::numeric_limits<double>::epsilon() * *std::max_element(values, values + order_);
    double total = 0;
    for (Size i = 0; i < order_; ++i) {
      total += values[i] = values[i] > rounding_error ? std::sqrt(values[i]) : 0.0;
    }
    // With a long delay, the embedding can skip every nonzero sample.
    if (total == 0) return fill_zero(out, 1);
    *out = detail::maximum(0.0, detail::compute_entropy_of_weights(values, order_, 1 / total)) /
           nats_per_unit_;
    return Cause::none;
  }

  /// Along a diagonal, each dot product is the previous one shifted by the delay.
  void fill_gram_matrix(const double* x, Size row_count, double* gram) const {
    using detail::dot;
    for (Size lag = 0; lag < order_; ++lag) {
      double entry = 0;
      for (Size i = 0; i + lag < order_; ++i) {
        const double* first = x + i * delay_;
        const double* second = first + lag * delay_;
        if (i == 0 || 2 * delay_ >= row_count) {
          entry = dot(first, second, row_count);
        } else {
          entry += dot(first + row_count - delay_, second + row_count - delay_, delay_) -
                   dot(first - delay_, second - delay_, delay_);
        }
        gram[i * order_ + i + lag] = gram[(i + lag) * order_ + i] = entry;
      }
      detail::check_interrupt(row_count + order_ * delay_);
    }
  }

  Size order_, delay_;
  bool center_;
  double nats_per_unit_;
  detail::Buffer<double> scaled_;
  detail::Eigenvalues solver_;
};

template <class Derived>
double svd_entropy(const Eigen::DenseBase<Derived>& x, const SvdOptions& options = {}) {
  return detail::compute_series_row(SvdEntropy(options), x)[0];
}

}  // namespace fracspan
