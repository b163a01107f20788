#pragma once

#include <cmath>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// The augmented Dickey-Fuller test with a constant, at the 5% level.
///
/// The regression's columns are the p lagged differences, the lagged level, and the current
/// difference. Only their Gram matrix is formed, in O(n p) as all but one are shifts of one series.
class UnitRootTest {
 public:
  /// Whether y rejects a unit root. It needs more than 2 lags + 3 samples.
  bool rejects_unit_root(const double* y, Size n, Size lags) {
    lags_ = lags;
    rows_ = n - lags - 1;
    gram_.reserve(columns() * (columns() + 1));
    const double* differences = compute_centered_differences(y, n);
    add_differences(differences);
    add_level(y + lags, differences);
    if (!normalize(1e-24 * dot(y, y, n))) return false;
    factorize();
    const auto rows = static_cast<double>(rows_);
    const double* last = row(lags + 1);
    const double statistic =
        std::sqrt(static_cast<double>(rows_ - lags - 2)) * last[lags] / last[lags + 1];
    // MacKinnon's response surface.
    return statistic < -2.86154 - (2.8903 + (4.234 + 40.04 / rows) / rows) / rows;
  }

 private:
  Size columns() const { return lags_ + 2; }
  double* row(Size i) { return gram_.data() + i * columns(); }
  double& entry(Size i, Size j) { return i > j ? row(i)[j] : row(j)[i]; }
  /// Returns the column index of the differences that begin at `start`.
  Size column(Size start) const { return start == lags_ ? lags_ + 1 : start; }

  /// Subtracts the mean of the differences common to all columns, which keeps each column's mean
  /// small.
  const double* compute_centered_differences(const double* y, Size n) {
    const double mean = (y[rows_] - y[lags_]) / static_cast<double>(rows_ - lags_);
    double* differences = differences_.reserve(n - 1);
    fill(differences, n - 1, [=](auto at) { return at(y + 1) - at(y) - mean; });
    return differences;
  }

  /// Sets out(start) to the sum of term(t) over the rows from each start in [min_start, lags],
  /// given their common part. Sliding one sum along would let a spike at its edge corrupt the other
  /// sums.
  template <class Term, class Out>
  void sum_windows(Size min_start, double common, Term term, Out out) {
    for (Size start = lags_; out(start) = common, start > min_start;) common += term(--start);
    double tail = 0;
    for (Size start = 0; start <= lags_; ++start) {
      if (start > 0) tail += term(rows_ + start - 1);
      if (start >= min_start) out(start) += tail;
    }
  }

  void add_differences(const double* z) {
    const Size common = rows_ - lags_;
    double* totals = row(columns());
    sum_windows(
        0, compute_mean(z + lags_, common) * static_cast<double>(common),
        [z](Size t) { return z[t]; }, [totals](Size start) -> double& { return totals[start]; });
    for (Size lag = 0; lag <= lags_; ++lag) {
      const auto out = [&](Size start) -> double& {
        return entry(column(start), column(start - lag));
      };
      sum_windows(
          lag, dot(z + lags_, z + lags_ - lag, common), [=](Size t) { return z[t] * z[t - lag]; },
          out);
      for (Size start = lag; start <= lags_; ++start) {
        out(start) -= totals[start] * totals[start - lag] / static_cast<double>(rows_);
      }
      check_interrupt(rows_);
    }
  }

  void add_level(const double* y, const double* z) {
    double* level = level_.reserve(rows_);
    fill(level, rows_, [y, mean = compute_mean(y, rows_)](auto at) { return at(y) - mean; });
    entry(lags_, lags_) = dot(level, level, rows_);
    for (Size start = 0; start <= lags_; ++start) {
      entry(lags_, column(start)) = dot(level, z + start, rows_);
      check_interrupt(rows_);
    }
  }

  /// Scales the columns to length 1, unless one is so short that it is only rounding error.
  bool normalize(double min_squared_norm) {
    double* factors = row(columns());
    for (Size i = 0; i < columns(); ++i) {
      if (row(i)[i] <= min_squared_norm) return false;
      factors[i] = 1 / std::sqrt(row(i)[i]);
      for (Size j = 0; j < i; ++j) row(i)[j] *= factors[i] * factors[j];
      row(i)[i] = 1 + 1e-10;  // The ridge regularizes the collinear columns of smooth series.
    }
    return true;
  }

  /// Replaces the lower triangle by its Cholesky factor.
  void factorize() {
    for (Size j = 0; j < columns(); ++j) {
      const double* pivot = row(j);
      row(j)[j] = std::sqrt(pivot[j] - dot(pivot, pivot, j));
      for (Size i = j + 1; i < columns(); ++i) {
        row(i)[j] = (row(i)[j] - dot(row(i), pivot, j)) / pivot[j];
      }
      check_interrupt(j * (columns() - j));
    }
  }

  Size lags_ = 0, rows_ = 0;
  Buffer<double> differences_, level_;
  Buffer<double> gram_;  // Includes one scratch row.
};

}  // namespace fracspan::detail
