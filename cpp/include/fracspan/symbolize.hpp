#pragma once

#include <algorithm>
#include <stdexcept>

#include "fracspan/detail/mtecm/symbolizer.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

/// The state at each time, sum_j class_j * classes^j, for each order.
class Symbolize final : public detail::SeriesMeasure<Symbolize> {
 public:
  static constexpr const char* name = "symbolize";

  explicit Symbolize(const MtecmOptions& options = {}) : symbolizer_(options, false) {}

  Size min_length() const override { return 2; }
  double nanoseconds_per_sample() const override { return 10; }

 private:
  Size series_column_count(Size length) const override { return symbolizer_.orders() * length; }

  Cause compute_series(const detail::Series& x, double* out) override {
    symbolizer_.load(x);
    for (Size order = 0; order < symbolizer_.orders(); ++order) {
      symbolizer_.write_states(order, states_.reserve(x.size));
      out = std::copy_n(states_.data(), x.size, out);
    }
    return symbolizer_.cause();
  }

  Cause compute_with_gap(const detail::Series& /*x*/, double* /*out*/) override {
    detail::throw_invalid_argument(std::string("x has no states, because ") + describe(Cause::gap));
  }

  detail::Symbolizer symbolizer_;
  detail::Buffer<detail::Id> states_;
};

using States = Eigen::Matrix<std::int64_t, Eigen::Dynamic, 1>;

template <class Derived>
States symbolize(const Eigen::DenseBase<Derived>& x, const MtecmOptions& options = {}) {
  return detail::compute_series_row(Symbolize(options), x).template cast<std::int64_t>();
}

}  // namespace fracspan
