#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "fracspan/detail/statistics/fluctuations.hpp"
#include "fracspan/detail/statistics/log_slope.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct DfaOptions {
  /// The box sizes. By default they grow by a factor of 1.2 from 4 to a tenth of the series length.
  std::optional<std::vector<std::int64_t>> sizes;
  std::int64_t order = 1;  ///< The order of the detrending polynomial.
};

namespace detail {

/// The box sizes of a DFA, and the fluctuation at each.
class FluctuationCurve {
 public:
  /// The default sizes below `min_default_size` are omitted.
  explicit FluctuationCurve(const DfaOptions& options, Size min_default_size = 4)
      : min_default_size_(min_default_size),
        fluctuations_(require_count("order", options.order, 0, Fluctuations::max_order)) {
    if (!options.sizes) {
      for (Size size_count = 0; size_count < 2;) {
        size_count = 0;
        for_each_size(++min_length_, [&size_count](Size /*size*/) { ++size_count; });
      }
      return;
    }
    require(options.sizes->size() >= 2, "the number of sizes", "at least 2", options.sizes->size());
    for (const std::int64_t size : *options.sizes) {
      requested_sizes_.push_back(require_count("each of the sizes", size, options.order + 2));
    }
    std::sort(requested_sizes_.begin(), requested_sizes_.end());
    const auto duplicate = std::adjacent_find(requested_sizes_.begin(), requested_sizes_.end());
    if (duplicate != requested_sizes_.end())
      throw_invalid_argument("sizes", "distinct", std::to_string(*duplicate) + " twice");
    min_length_ = requested_sizes_.back();
  }

  /// The length from which there are two sizes.
  Size min_length() const { return min_length_; }
  double nanoseconds_per_sample() const {
    return 0.25 * static_cast<double>(requested_sizes_.empty() ? 25 : requested_sizes_.size());
  }

  template <class Visitor>
  void for_each_size(Size n, Visitor visit) const {
    for (const Size size : requested_sizes_) visit(size);
    if (!requested_sizes_.empty()) return;
    Size previous_size = 0;
    double size_times_ten = 40;
    while (size_times_ten <= static_cast<double>(n)) {
      const auto size = static_cast<Size>(size_times_ten / 10);
      if (std::exchange(previous_size, size) != size && size >= min_default_size_) visit(size);
      size_times_ten *= 1.2;
    }
  }

  /// Calls visit(size, F * x.scale). F is 0 where it is only rounding error. `box_squares` is as in
  /// Fluctuations::compute_fluctuation.
  template <class Visitor, class Output = std::nullptr_t>
  void for_each_point(const Series& x, Visitor visit, Output box_squares = nullptr) {
    const MeanAndDeviation moments(x);
    fluctuations_.load(x, moments,
                       requested_sizes_.empty() ? x.size / 10 : requested_sizes_.back());
    for_each_size(x.size, [&](Size size) {
      const double fluctuation = fluctuations_.compute_fluctuation(size, box_squares);
      visit(size, fluctuation > 1e-9 * moments.sd ? fluctuation : 0.0);
    });
  }

 private:
  Size min_default_size_, min_length_ = 0;
  std::vector<Size> requested_sizes_;
  Fluctuations fluctuations_;
};

}  // namespace detail

/// Detrended fluctuation analysis: the scaling exponent of the fluctuation of the cumulative sum
/// against the box size.
class Dfa final : public detail::SeriesMeasure<Dfa> {
 public:
  static constexpr const char* name = "dfa";

  explicit Dfa(const DfaOptions& options = {}) : curve_(options) {}

  Size min_length() const override { return curve_.min_length(); }
  double nanoseconds_per_sample() const override { return curve_.nanoseconds_per_sample(); }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_undefined(Cause::flat, out, 1);
    detail::LogSlope regression;
    curve_.for_each_point(x, [&regression](Size size, double fluctuation) {
      if (fluctuation > 0) regression.add(size, fluctuation);
    });
    if (regression.count() < 2) return fill_undefined(Cause::degenerate, out, 1);
    *out = regression.slope();
    return Cause::none;
  }

  detail::FluctuationCurve curve_;
};

/// The (size, fluctuation) pairs that Dfa fits. The fluctuation is 0 for a size that the fit omits.
class DfaPoints final : public detail::SeriesMeasure<DfaPoints> {
 public:
  static constexpr const char* name = "dfa_points";

  explicit DfaPoints(const DfaOptions& options = {}) : curve_(options) {}

  Size min_length() const override { return curve_.min_length(); }
  double nanoseconds_per_sample() const override { return curve_.nanoseconds_per_sample(); }

 private:
  Columns series_columns() const override { return {}; }
  Size series_column_count(Size length) const override {
    Size column_count = 0;
    curve_.for_each_size(length, [&column_count](Size /*size*/) { column_count += 2; });
    return column_count;
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    curve_.for_each_point(x, [&](Size size, double fluctuation) {
      *out++ = static_cast<double>(size);
      *out++ = fluctuation / x.scale;
    });
    return Cause::none;
  }

  detail::FluctuationCurve curve_;
};

template <class Derived>
double dfa(const Eigen::DenseBase<Derived>& x, const DfaOptions& options = {}) {
  return detail::compute_series_row(Dfa(options), x)[0];
}

}  // namespace fracspan
