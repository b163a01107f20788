#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "fracspan/detail/counting/subsequence_entropy.hpp"
#include "fracspan/dispersion_entropy.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

/// Multivariate dispersion entropy (Azami, Fernández and Escudero 2019): the entropy of all
/// subsequences of m classes in the concatenated windows of the channels. classes^m is at most
/// 2^16.
class MultivariateDispersionEntropy final
    : public detail::Cloneable<MultivariateDispersionEntropy> {
 public:
  static constexpr const char* name = "multivariate_dispersion_entropy";

  explicit MultivariateDispersionEntropy(const DispersionOptions& options = {})
      : word_count_(require_word_count(options)),
        m_(static_cast<Size>(options.m)),
        delay_(detail::require_count("delay", options.delay, 1)),
        divisor_(detail::get_nats_per_unit(options.base)),
        discretizer_(options.classes, options.partition),
        entropy_(static_cast<Size>(options.classes), m_, delay_) {
    if (options.normalize) divisor_ = std::log(static_cast<double>(word_count_));
  }

  Size column_count(Size /*channels*/, Size /*length*/) const override { return 1; }
  Size min_length() const override {
    return detail::maximum(detail::saturating_product(m_ - 1, delay_) + 1, Size{2});
  }
  double nanoseconds_per_sample() const override { return 2 * static_cast<double>(m_ * m_); }

 private:
  static std::uint64_t require_word_count(const DispersionOptions& options) {
    detail::require_count("classes", options.classes, 2);
    detail::require_count("m", options.m, 1);
    if (std::pow(options.classes, options.m) > 65'536.5) {
      detail::throw_invalid_argument(
          "classes^m", "at most 2^16",
          std::to_string(options.classes) + "^" + std::to_string(options.m));
    }
    return detail::require_pattern_count(options.classes, options.m);
  }

  Columns describe_columns(Size /*channels*/) const override { return {{name}}; }

  Cause compute_case(const Samples& x, double* out) override {
    double* symbols = symbols_.reserve_zeroed(detail::saturating_product(x.channels, x.length));
    bool is_constant = true;
    Cause cause = Cause::none;
    for (Size channel = 0; channel < x.channels; ++channel) {
      const detail::Series series = read_channel(x, channel);
      if (!series.finite) return fill_undefined(Cause::gap, out, 1);
      is_constant = is_constant && series.is_constant();
      const detail::MeanAndDeviation moments(series);
      discretizer_.fit(series.data, series.size, moments);
      cause = detail::first_cause(
          cause, discretizer_.check_merged_values(series.data, series.size, moments));
      discretizer_.add(series.data, series.size, moments, 1.0, symbols + channel * x.length);
      detail::check_interrupt(x.length + 64);
    }
    *out = is_constant ? 0.0 : entropy_.compute(symbols, x.channels, x.length) / divisor_;
    return cause;
  }

  std::uint64_t word_count_;
  Size m_, delay_;
  double divisor_;
  detail::Discretizer discretizer_;
  detail::SubsequenceEntropy entropy_;
  detail::Buffer<double> symbols_;
};

/// x is a vector, or has a row for each channel.
template <class Derived>
double multivariate_dispersion_entropy(const Eigen::DenseBase<Derived>& x,
                                       const DispersionOptions& options = {}) {
  return MultivariateDispersionEntropy(options)(x)[0];
}

}  // namespace fracspan
