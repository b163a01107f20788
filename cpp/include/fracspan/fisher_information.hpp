#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/counting/ordinal_patterns.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct FisherOptions {
  std::int64_t order = 3;  ///< From 2 to 18.
  std::int64_t delay = 1;
};

/// The discrete Fisher information of the ordinal pattern distribution, with the patterns in the
/// lexicographic order of the permutations that sort the windows.
class FisherInformation final : public detail::SeriesMeasure<FisherInformation> {
 public:
  static constexpr const char* name = "fisher_information";

  explicit FisherInformation(const FisherOptions& options = {})
      : patterns_(options.order, options.delay) {}

  Size min_length() const override { return patterns_.window(); }
  double nanoseconds_per_sample() const override {
    return static_cast<double>(patterns_.order()) / 3;
  }

 private:
  struct PatternCount {
    std::uint64_t index;
    detail::Id count;
  };

  Cause compute_series(const detail::Series& x, double* out) override {
    counter_.reset(patterns_.pattern_count(), x.size);
    patterns_.add(x.data, x.size, counter_);
    PatternCount* const begin = counts_.reserve(
        static_cast<Size>(detail::minimum<std::uint64_t>(patterns_.pattern_count(), x.size)));
    PatternCount* end = begin;
    counter_.for_each_count([&](std::uint64_t code, detail::Id count) {
      *end++ = {invert_permutation(code), count};
      detail::check_interrupt(patterns_.order());
    });
    std::sort(begin, end, [](PatternCount a, PatternCount b) { return a.index < b.index; });
    const auto window_count = static_cast<double>(x.size - patterns_.window() + 1);
    *out = end - begin == 1 ? 1.0 : sum_squared_steps(begin, end) / (2 * window_count);
    return Cause::none;
  }

  /// Sums the squared differences between the square roots of adjacent counts. Unlisted patterns
  /// have a count of 0.
  double sum_squared_steps(const PatternCount* begin, const PatternCount* end) const {
    double total = begin->index == 0 ? 0.0 : begin->count;
    for (const PatternCount* next = begin + 1; next != end; ++next) {
      const double previous_count = next[-1].count;
      const double count = next->count;
      const double step = std::sqrt(count) - std::sqrt(previous_count);
      total += next->index == next[-1].index + 1 ? step * step : previous_count + count;
    }
    return total + (end[-1].index + 1 == patterns_.pattern_count() ? 0.0 : end[-1].count);
  }

  /// Maps the Lehmer code of a window's ranks to that of the inverse permutation, which sorts it.
  std::uint64_t invert_permutation(std::uint64_t code) const {
    const Size order = patterns_.order();
    std::array<Size, 18> ranks{};
    for (Size i = order; i-- > 0; code /= order - i) {
      ranks[i] = static_cast<Size>(code % (order - i));
      for (Size j = i + 1; j < order; ++j) ranks[j] += ranks[j] >= ranks[i] ? 1 : 0;
    }
    std::array<Size, 18> digits{};
    for (Size i = 0; i < order; ++i) {
      for (Size j = 0; j < i; ++j) digits[ranks[i]] += ranks[j] > ranks[i] ? 1 : 0;
    }
    std::uint64_t inverse_code = 0;
    for (Size i = 0; i < order; ++i) inverse_code = inverse_code * (order - i) + digits[i];
    return inverse_code;
  }

  detail::OrdinalPatterns patterns_;
  detail::FrequencyCounter counter_;
  detail::Buffer<PatternCount> counts_;
};

template <class Derived>
double fisher_information(const Eigen::DenseBase<Derived>& x, const FisherOptions& options = {}) {
  return detail::compute_series_row(FisherInformation(options), x)[0];
}

}  // namespace fracspan
