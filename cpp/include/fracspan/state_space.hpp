#pragma once

#include "fracspan/detail/mtecm/coordinates.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

/// The series and its repeated fractional differences: for each order, m coordinates of n samples.
class StateSpace final : public detail::SeriesMeasure<StateSpace> {
 public:
  static constexpr const char* name = "state_space";

  explicit StateSpace(const MtecmOptions& options = {}) : coordinates_(options) {}

  double nanoseconds_per_sample() const override { return 8; }

 private:
  Size series_column_count(Size length) const override {
    return detail::saturating_product(coordinates_.orders() * coordinates_.dimension(), length);
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    coordinates_.load(x);
    const double inverse_scale = 1 / x.scale;
    bool is_finite = true;
    for (Size order = 0; order < coordinates_.orders(); ++order) {
      coordinates_.for_each(order, [&](Size /*j*/, const double* values) {
        detail::fill(out, x.size, [=](auto at) { return at(values) * inverse_scale; });
        is_finite = is_finite && detail::all_finite(out, x.size);
        out += x.size;
      });
    }
    return is_finite ? Cause::none : Cause::out_of_range;
  }

  detail::Coordinates coordinates_;
};

/// A row for each coordinate.
template <class Derived>
Eigen::MatrixXd state_space(const Eigen::DenseBase<Derived>& x, const MtecmOptions& options = {}) {
  const Eigen::VectorXd row = detail::compute_series_row(StateSpace(options), x);
  return detail::to_matrix(row.data(), row.size() / x.size(), x.size());
}

}  // namespace fracspan
