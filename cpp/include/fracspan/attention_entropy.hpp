#pragma once

#include <optional>

#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/counting/count_entropy.hpp"
#include "fracspan/detail/counting/histogram.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct AttentionOptions {
  std::optional<double> base;  ///< The logarithm base; e by default.
};

/// Attention entropy (Yang et al. 2020): the mean entropy of the four kinds of intervals between
/// local maxima and minima.
class AttentionEntropy final : public detail::SeriesMeasure<AttentionEntropy> {
 public:
  static constexpr const char* name = "attention_entropy";

  explicit AttentionEntropy(const AttentionOptions& options = {})
      : divisor_(4 * detail::get_nats_per_unit(options.base)) {}

  Size min_length() const override { return 6; }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_zero(out, 1);
    histogram_.reserve(x.size);
    const Size extremum_count = find_extrema(x);
    if (extremum_count < 4) return fill_undefined(Cause::too_few_extrema, out, 1);
    // Maxima and minima alternate, so an index's parity gives the kind of its extremum.
    double total = 0;
    for (Size parity = 0; parity < 2; ++parity) {
      for (Size lag = 1; lag <= 2; ++lag) {
        total += compute_interval_entropy(extrema_.data() + parity,
                                          (extremum_count - parity - lag + 1) / 2, lag);
      }
    }
    *out = total / divisor_;
    return Cause::none;
  }

  /// Stores the index of each local extremum, or the middle of its plateau, and returns the count.
  Size find_extrema(const detail::Series& x) {
    const double* samples = x.data;
    detail::Id* extrema = extrema_.reserve(x.size);
    Size first = 1;
    while (samples[first] == samples[0]) ++first;
    Size count = 0;
    Size plateau_start = first;
    Size was_rising = samples[first] > samples[0] ? 1 : 0;
    detail::for_each_chunk(x.size, [&](Size begin, Size end) {
      for (Size t = detail::maximum(begin, first + 1); t < end; ++t) {
        if (samples[t] == samples[t - 1]) continue;
        const Size is_rising = samples[t] > samples[t - 1] ? 1 : 0;
        // Stored unconditionally, because a branch on the direction would be mispredicted.
        extrema[count] = static_cast<detail::Id>((plateau_start + t - 1) / 2);
        count += is_rising ^ was_rising;
        was_rising = is_rising;
        plateau_start = t;
      }
    });
    return count;
  }

  /// Returns the entropy of the intervals from every second extremum to the one `lag` after it.
  double compute_interval_entropy(const detail::Id* extrema, Size interval_count, Size lag) {
    const auto get_interval = [=](Size i) { return extrema[2 * i + lag] - extrema[2 * i]; };
    detail::Id max_interval = 0;
    for (Size i = 0; i < interval_count; ++i) {
      max_interval = detail::maximum(max_interval, get_interval(i));
    }
    histogram_.reset(max_interval + 1, interval_count);
    histogram_.add(interval_count, get_interval);
    return detail::compute_count_entropy(Estimator::plugin, histogram_.finish(), max_interval + 1,
                                         interval_count, 0);
  }

  double divisor_;
  detail::Buffer<detail::Id> extrema_;
  detail::Histogram histogram_;
};

template <class Derived>
double attention_entropy(const Eigen::DenseBase<Derived>& x, const AttentionOptions& options = {}) {
  return detail::compute_series_row(AttentionEntropy(options), x)[0];
}

}  // namespace fracspan
