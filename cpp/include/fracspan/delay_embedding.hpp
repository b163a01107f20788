#pragma once

#include <algorithm>
#include <cstdint>

#include "fracspan/measure.hpp"

namespace fracspan {

struct DelayEmbeddingOptions {
  std::int64_t m = 2;      ///< The embedding dimension, at most 1024.
  std::int64_t delay = 1;  ///< The embedding delay in samples.
};

/// The m delayed copies of a series, each of n - (m - 1) * delay samples. Gaps are copied too.
class DelayEmbedding final : public detail::SeriesMeasure<DelayEmbedding> {
 public:
  static constexpr const char* name = "delay_embedding";

  explicit DelayEmbedding(const DelayEmbeddingOptions& options = {})
      : m_(detail::require_count("m", options.m, 1, 1024)),
        delay_(detail::require_count("delay", options.delay, 1)) {}

  Size min_length() const override { return (m_ - 1) * delay_ + 1; }

 private:
  Size get_vector_count(Size length) const {
    return length < min_length() ? 0 : length - min_length() + 1;
  }

  Size series_column_count(Size length) const override { return m_ * get_vector_count(length); }

  bool compute_unscanned(const double* x, Size n, double* out) override {
    for (Size d = 0; d < m_; ++d) {
      out = std::copy_n(x + d * delay_, get_vector_count(n), out);
      detail::check_interrupt(n);
    }
    return true;
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    compute_unscanned(x.data, x.size, out);
    return Cause::none;
  }

  Size m_, delay_;
};

/// Returns a row for each coordinate.
template <class Derived>
Eigen::MatrixXd delay_embedding(const Eigen::DenseBase<Derived>& x,
                                const DelayEmbeddingOptions& options = {}) {
  const Eigen::VectorXd row = detail::compute_series_row(DelayEmbedding(options), x);
  return detail::to_matrix(row.data(), options.m, row.size() / options.m);
}

}  // namespace fracspan
