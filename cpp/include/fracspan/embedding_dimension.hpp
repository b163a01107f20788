#pragma once

#include <atomic>
#include <cmath>
#include <cstdint>
#include <optional>

#include "fracspan/detail/neighbors/kd_tree.hpp"
#include "fracspan/detail/nonlinear/embedding_measure.hpp"

namespace fracspan {

struct EmbeddingDimensionOptions {
  std::optional<std::int64_t> delay;           ///< The correlation time by default.
  std::int64_t max_m = 10;                     ///< The highest dimension to test, at most 1024.
  double false_fraction = 0.01;                ///< The accepted fraction of false neighbors.
  std::optional<std::int64_t> theiler_window;  ///< Ten correlation times by default.
};

/// The lowest embedding dimension with few false nearest neighbors (Kennel et al. 1992).
class EmbeddingDimension final : public detail::EmbeddingMeasure<EmbeddingDimension> {
 public:
  static constexpr const char* name = "embedding_dimension";

  explicit EmbeddingDimension(const EmbeddingDimensionOptions& options = {})
      : EmbeddingMeasure({2, options.delay, options.theiler_window}),
        max_m_(detail::require_count("max_m", options.max_m, 1, detail::max_embedding_dimension)),
        false_fraction_(detail::require(options.false_fraction >= 0 && options.false_fraction <= 1,
                                        "false_fraction", "from 0 to 1", options.false_fraction)) {}

 private:
  Cause compute_embedded(const detail::Embedding& embedding, double* out) override {
    const detail::StandardizedSeries& z = embedding.series();
    const Size delay = embedding.delay();
    for (Size m = 1; m <= max_m_; ++m) {
      if (z.size() < m * delay + 2 * embedding.theiler_window() + 2) return Cause::too_short;
      if (is_unfolded({z.data(), m, delay, z.size() - m * delay}, embedding.theiler_window())) {
        *out = static_cast<double>(m);
        return Cause::none;
      }
    }
    return Cause::no_dimension;
  }

  bool exceeds_fraction(Size false_count, Size neighbor_count) const {
    return static_cast<double>(false_count) >
           false_fraction_ * static_cast<double>(neighbor_count) + detail::distance_margin;
  }

  static bool is_false_neighbor(const detail::DelayVectors& vectors, Size i, Size j) {
    const double* next_coordinate = vectors.get_coordinate(vectors.dimension);
    const double square = vectors.compute_squared_distance(i, j);
    const double separation = std::abs(next_coordinate[i] - next_coordinate[j]);
    return separation > 10 * std::sqrt(square) + detail::distance_margin ||
           std::sqrt(square + separation * separation) > 2 + detail::distance_margin;
  }

  bool is_unfolded(const detail::DelayVectors& vectors, Size theiler_window) {
    tree_.build(vectors);
    std::atomic<Size> neighbor_count{0};
    std::atomic<Size> false_count{0};
    constexpr Size chunk_size = 64;
    const Size chunk_count = detail::ceil_div(vectors.count, chunk_size);
    const Size thread_count =
        detail::choose_thread_count(10.0 * static_cast<double>(vectors.count), chunk_count);
    detail::parallel_for(thread_count, chunk_count, [&](Size /*thread_index*/, Size chunk) {
      if (exceeds_fraction(false_count, vectors.count)) return;  // The result is already known.
      Size chunk_neighbor_count = 0;
      Size chunk_false_count = 0;
      tree_.for_each_neighbor(chunk * chunk_size,
                              detail::minimum((chunk + 1) * chunk_size, vectors.count),
                              theiler_window, [&](Size i, detail::Id j) {
                                if (j == detail::KdTree::no_neighbor) return;
                                ++chunk_neighbor_count;
                                chunk_false_count += is_false_neighbor(vectors, i, j) ? 1 : 0;
                              });
      neighbor_count += chunk_neighbor_count;
      false_count += chunk_false_count;
      detail::check_interrupt(16 * chunk_size);
    });
    return neighbor_count != 0 && !exceeds_fraction(false_count, neighbor_count);
  }

  Size max_m_;
  double false_fraction_;
  detail::KdTree tree_;
};

template <class Derived>
double embedding_dimension(const Eigen::DenseBase<Derived>& x,
                           const EmbeddingDimensionOptions& options = {}) {
  return detail::compute_series_row(EmbeddingDimension(options), x)[0];
}

}  // namespace fracspan
