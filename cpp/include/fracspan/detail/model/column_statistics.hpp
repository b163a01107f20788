#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "fracspan/detail/common/base.hpp"

// In-place operations on a table of training features, which is too large to copy.
namespace fracspan::detail::model {

struct FloatTable {
  float* data;
  Size row_count, column_count, row_stride;
  float* row(Size i) const { return data + i * row_stride; }
};

/// Writes each column's mean without its NaN, and its variance with NaN replaced by that mean.
inline void compute_column_moments(const FloatTable& table, double* means, double* variances) {
  const Size column_count = table.column_count;
  const auto row_count = static_cast<double>(table.row_count);
  std::fill_n(means, column_count, 0.0);
  std::fill_n(variances, column_count, 0.0);
  std::vector<double> finite_counts(column_count, row_count);
  std::vector<float> filled_row(column_count);
  for (Size i = 0; i < table.row_count; ++i) {
    const float* row = table.row(i);
    const Eigen::Map<const Eigen::ArrayXf> values(row, static_cast<Eigen::Index>(column_count));
    if (std::isnan(values.sum())) {
      for (Size j = 0; j < column_count; ++j) finite_counts[j] -= std::isnan(row[j]) ? 1 : 0;
      for (Size j = 0; j < column_count; ++j) filled_row[j] = std::isnan(row[j]) ? 0 : row[j];
      row = filled_row.data();
    }
    for (Size j = 0; j < column_count; ++j) {
      const double value = row[j];
      means[j] += value;
      variances[j] += value * value;
    }
  }
  for (Size j = 0; j < column_count; ++j) {
    const double total = std::exchange(means[j], means[j] / maximum(finite_counts[j], 1.0));
    variances[j] = maximum(variances[j] - total * means[j], 0.0) / row_count;
  }
}

/// Moves the `count` columns with the increasing `indices` to the start of each row, subtracts
/// `means` and multiplies by `scales`, which both have `count` entries. NaN becomes 0.
inline void standardize_columns(const FloatTable& table, const std::int32_t* indices, Size count,
                                const float* means, const float* scales) {
  for (Size i = 0; i < table.row_count; ++i) {
    float* row = table.row(i);
    for (Size j = 0; j < count; ++j) row[j] = row[indices[j]];
    for (Size j = 0; j < count; ++j) {
      const float value = (row[j] - means[j]) * scales[j];
      row[j] = std::isnan(value) ? 0.0F : value;
    }
  }
}

}  // namespace fracspan::detail::model
