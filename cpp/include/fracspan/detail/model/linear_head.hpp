#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/model/parameters.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail::model {

/// A dot product for a short chunk. Its 32 partial sums limit single-precision rounding.
FRACSPAN_KERNEL inline double compute_float_dot(const float* x, const float* weights, Size count) {
  constexpr Size sum_count = 32;
  using Sums = Eigen::Array<float, sum_count, 1>;
  Sums sums = Sums::Zero();
  Size i = 0;
  for (; i + sum_count <= count; i += sum_count) {
    sums += Eigen::Map<const Sums>(x + i) * Eigen::Map<const Sums>(weights + i);
  }
  double total = sums.sum();
  for (; i < count; ++i) total += double{x[i]} * weights[i];
  return total;
}

/// Standardizes a ranked feature row, with 0 for NaN. Writes the outputs of the head with index
/// `head`, and returns the squared norm of the standardized row.
inline double compute_head_outputs(const Parameters& p, Size head, const float* row,
                                   double* outputs) {
  constexpr Size chunk_length = 1024;
  const Size column_count = p.column_means.size() / p.head_count();
  const Size output_count = p.output_count();
  const float* means = &p.column_means[head * column_count];
  const float* scales = &p.column_scales[head * column_count];
  const float* weights = &p.weights[head * column_count * output_count];
  std::copy_n(&p.biases[head * output_count], output_count, outputs);
  double squared_norm = 0;
  std::array<float, chunk_length> x;
  for_each_chunk<chunk_length>(column_count, [&](Size start, Size stop) {
    const Size count = stop - start;
    for (Size i = 0; i < count; ++i) x[i] = (row[start + i] - means[start + i]) * scales[start + i];
    double square_sum = compute_float_dot(x.data(), x.data(), count);
    if (std::isnan(square_sum)) {
      std::replace_if(x.data(), x.data() + count, [](float v) { return std::isnan(v); }, 0.0F);
      square_sum = compute_float_dot(x.data(), x.data(), count);
    }
    squared_norm += square_sum;
    for (Size k = 0; k < output_count; ++k) {
      outputs[k] += compute_float_dot(x.data(), weights + k * column_count + start, count);
    }
  });
  return squared_norm;
}

inline void apply_softmax(double* values, Size count) {
  const double max_value = *std::max_element(values, values + count);
  double total = 0;
  for (Size k = 0; k < count; ++k) total += values[k] = std::exp(values[k] - max_value);
  for (Size k = 0; k < count; ++k) values[k] /= total;
}

}  // namespace fracspan::detail::model
