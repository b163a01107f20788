#pragma once

#include <vector>

#include "fracspan/detail/nonlinear/embedding_measure.hpp"
#include "fracspan/detail/nonlinear/radius_counter.hpp"

namespace fracspan {

/// The fraction of the pairs of delay vectors within each radius, in standard deviations.
class CorrelationSum final : public detail::EmbeddingMeasure<CorrelationSum> {
 public:
  static constexpr const char* name = "correlation_sum";

  explicit CorrelationSum(const std::vector<double>& radii, const EmbeddingOptions& options = {})
      : EmbeddingMeasure(options), radii_(radii), counter_(radii) {}

 private:
  Size series_column_count(Size /*length*/) const override { return radii_.size(); }

  Columns series_columns() const override {
    Columns result;
    for (const double radius : radii_) {
      result.push_back({name + ('_' + detail::format_number(radius)), {{"radius", radius}}});
    }
    return result;
  }

  Cause compute_embedded(const detail::Embedding& embedding, double* out) override {
    if (!embedding.is_long_enough(0)) return Cause::too_short;
    const detail::DelayVectors vectors = embedding.get_vectors();
    counter_.count(vectors, embedding.theiler_window(), out);
    const auto pair_count = static_cast<double>(vectors.count_pairs(embedding.theiler_window()));
    for (Size k = 0; k < radii_.size(); ++k) out[k] /= pair_count;
    return Cause::none;
  }

  std::vector<double> radii_;
  detail::RadiusCounter counter_;
};

template <class Derived>
Eigen::VectorXd correlation_sum(const Eigen::DenseBase<Derived>& x,
                                const std::vector<double>& radii,
                                const EmbeddingOptions& options = {}) {
  return detail::compute_series_row(CorrelationSum(radii, options), x);
}

}  // namespace fracspan
