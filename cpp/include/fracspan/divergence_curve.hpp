#pragma once

#include <cstdint>

#include "fracspan/detail/nonlinear/divergence.hpp"
#include "fracspan/detail/nonlinear/embedding_measure.hpp"

namespace fracspan {

/// The mean log distance between nearest neighbors after 0 ... `steps` samples.
class DivergenceCurve final : public detail::EmbeddingMeasure<DivergenceCurve> {
 public:
  static constexpr const char* name = "divergence_curve";

  explicit DivergenceCurve(std::int64_t steps, const EmbeddingOptions& options = {})
      : EmbeddingMeasure(options, detail::require_count("steps", steps, 1)) {}

 private:
  Size series_column_count(Size /*length*/) const override { return step_count() + 1; }

  Columns series_columns() const override {
    Columns result;
    for (Size step = 0; step <= step_count(); ++step) {
      result.push_back(detail::make_numbered_column(name, "step", step));
    }
    return result;
  }

  Cause compute_embedded(const detail::Embedding& embedding, double* out) override {
    if (!embedding.is_long_enough(step_count())) return Cause::too_short;
    divergence_.find_neighbors(embedding.get_vectors(), step_count(), embedding.theiler_window());
    divergence_.write_curve(detail::infinity, out);
    return detail::all_finite(out, step_count() + 1) ? Cause::none : Cause::no_neighbors;
  }

  detail::Divergence divergence_;
};

template <class Derived>
Eigen::VectorXd divergence_curve(const Eigen::DenseBase<Derived>& x, std::int64_t steps,
                                 const EmbeddingOptions& options = {}) {
  return detail::compute_series_row(DivergenceCurve(steps, options), x);
}

}  // namespace fracspan
