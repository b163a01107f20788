#pragma once

#include <cmath>
#include <optional>

#include "fracspan/detail/common/accumulating_measure.hpp"
#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/counting/discretizer.hpp"
#include "fracspan/detail/counting/frequency_counter.hpp"

namespace fracspan {

struct DispersionOptions {
  std::int64_t m = 2;
  std::int64_t classes = 6;  ///< classes^m is at most 2^32.
  std::int64_t delay = 1;
  bool normalize = false;      ///< Divide by m ln(classes).
  std::optional<double> base;  ///< The logarithm base; e by default.
  Partition partition = Partition::normal;
};

namespace detail {

class DispersionEntropyAccumulator {
 public:
  explicit DispersionEntropyAccumulator(const DispersionOptions& options)
      : pattern_count_(require_pattern_count(options.classes, options.m)),
        m_(static_cast<Size>(options.m)),
        delay_(require_count("delay", options.delay, 1)),
        divisor_(get_nats_per_unit(options.base)),
        discretizer_(options.classes, options.partition) {
    if (options.normalize) divisor_ = std::log(static_cast<double>(pattern_count_));
  }

  Size min_length() const { return (m_ - 1) * delay_ + 1; }
  static double nanoseconds_per_sample() { return 2; }

  void fit(const Series& x, double factor) {
    moments_ = MeanAndDeviation(x);
    discretizer_.fit(x.data, x.size, moments_);
    cause_ = discretizer_.check_merged_values(x.data, x.size, moments_);
    moments_.scale /= factor;
  }

  void reset(Size max_length) { counter_.reset(pattern_count_, max_length); }

  void add(const Series& x) {
    double* symbols = symbols_.reserve_zeroed(x.size);
    discretizer_.add(x.data, x.size, moments_, 1.0, symbols);
    counter_.add(x.size - min_length() + 1,
                 [symbols, m = m_, delay = delay_, base = discretizer_.count()](auto at) {
                   auto code = at(symbols);
                   for (Size j = 1; j < m; ++j) code = mul_add(code, base, at(symbols + j * delay));
                   return code;
                 });
  }

  Cause write(double* out) {
    *out = counter_.entropy() / divisor_;
    return cause_;
  }

 private:
  std::uint64_t pattern_count_;
  Size m_, delay_;
  double divisor_;
  Discretizer discretizer_;
  MeanAndDeviation moments_;
  Cause cause_ = Cause::none;
  Buffer<double> symbols_;
  FrequencyCounter counter_;
};

}  // namespace detail

/// Rostaghi and Azami's entropy of patterns of `m` amplitude classes.
class DispersionEntropy final
    : public detail::AccumulatingMeasure<DispersionEntropy, detail::DispersionEntropyAccumulator> {
 public:
  static constexpr const char* name = "dispersion_entropy";

  explicit DispersionEntropy(const DispersionOptions& options = {})
      : AccumulatingMeasure(options) {}
};

template <class Derived>
double dispersion_entropy(const Eigen::DenseBase<Derived>& x,
                          const DispersionOptions& options = {}) {
  return detail::compute_series_row(DispersionEntropy(options), x)[0];
}

}  // namespace fracspan
