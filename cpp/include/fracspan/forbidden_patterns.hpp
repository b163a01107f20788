#pragma once

#include "fracspan/detail/counting/ordinal_patterns.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct ForbiddenOptions {
  std::int64_t order = 6;  ///< From 2 to 18.
  std::int64_t delay = 1;
  bool normalize = false;  ///< Return the fraction of all order! patterns.
};

/// The number of ordinal patterns that never occur.
class ForbiddenPatterns final : public detail::SeriesMeasure<ForbiddenPatterns> {
 public:
  static constexpr const char* name = "forbidden_patterns";

  explicit ForbiddenPatterns(const ForbiddenOptions& options = {})
      : patterns_(options.order, options.delay), normalize_(options.normalize) {}

  Size min_length() const override { return patterns_.window(); }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    const std::uint64_t pattern_count = patterns_.pattern_count();
    counter_.reset(pattern_count, x.size);
    patterns_.add(x.data, x.size, counter_);
    *out = static_cast<double>(pattern_count - counter_.finish());
    if (normalize_) *out /= static_cast<double>(pattern_count);
    return Cause::none;
  }

  detail::OrdinalPatterns patterns_;
  bool normalize_;
  detail::FrequencyCounter counter_;
};

template <class Derived>
double forbidden_patterns(const Eigen::DenseBase<Derived>& x,
                          const ForbiddenOptions& options = {}) {
  return detail::compute_series_row(ForbiddenPatterns(options), x)[0];
}

}  // namespace fracspan
