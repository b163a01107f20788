#pragma once

#include <string>
#include <vector>

#include "fracspan/measure.hpp"

namespace fracspan::detail {

/// The output layout of a measure of channel pairs. A row holds either a matrix for each value, or,
/// as columns, the values of each pair that is not redundant.
struct PairLayout {
  const char* measure;
  bool directed;
  bool as_columns;
  Size values = 1;  // For each pair.

  Size column_count(Size channels) const {
    if (!as_columns) return saturating_product(values, saturating_product(channels, channels));
    if (channels < 2) {
      throw_invalid_argument(std::string(measure) +
                             " is a measure of pairs, so it needs at least 2 channels, not " +
                             std::to_string(channels));
    }
    const Size ordered = saturating_product(channels, channels - 1);
    return saturating_product(values, directed ? ordered : ordered / 2);
  }

  /// `pair_columns` names the values of one pair. Matrices have no names.
  Columns columns(const Columns& pair_columns, Size channels) const {
    return as_columns ? repeat_per_pair(pair_columns, channels, directed) : Columns();
  }

  /// Calls visit(i, j) for each pair that needs a result.
  template <class Visit>
  void for_each(Size channels, Visit visit) const {
    for (Size i = 0; i < channels; ++i) {
      for (Size j = directed ? 0 : i; j < channels; ++j) {
        if (i != j || !as_columns) visit(i, j);
      }
    }
  }

  /// Stores one of the values of a pair from `for_each`.
  void put(double* row, Size channels, Size i, Size j, Size index, double value) const {
    if (as_columns) {
      const Size skipped_count = directed ? i + (j > i ? 1 : 0) : (i + 1) * (i + 2) / 2;
      row[(i * channels + j - skipped_count) * values + index] = value;
      return;
    }
    double* matrix = row + index * channels * channels;
    matrix[i * channels + j] = value;
    if (!directed) matrix[j * channels + i] = value;
  }
};

/// The square matrices that a measure of pairs gives for a case.
template <class Derived>
std::vector<Eigen::MatrixXd> pair_matrices(Measure&& measure, const Eigen::DenseBase<Derived>& x) {
  const Eigen::VectorXd row = measure(x);
  const Eigen::Index k = Derived::IsVectorAtCompileTime ? 1 : x.rows();
  std::vector<Eigen::MatrixXd> matrices;
  for (Eigen::Index first = 0; first < row.size(); first += k * k) {
    matrices.push_back(to_matrix(row.data() + first, k, k));
  }
  return matrices;
}

}  // namespace fracspan::detail
