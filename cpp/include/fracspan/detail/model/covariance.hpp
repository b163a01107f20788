#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "fracspan/detail/model/channels.hpp"
#include "fracspan/detail/model/cross_spectra.hpp"
#include "fracspan/detail/statistics/eigenvalues.hpp"

namespace fracspan::detail::model {

/// For each band, the upper triangle of the logarithm of the whitened, shrunk cross-spectral
/// matrix.
class CovarianceFeatures {
 public:
  /// Writes `p.covariance_column_count()` values. All are NaN if a channel is unusable.
  void compute(const Parameters& p, const ConditionedChannels& channels, float* out) {
    if (p.covariance_dimensions.empty()) return;
    if (channels.count_unusable() != 0) {
      std::fill_n(out, p.covariance_column_count(), std::numeric_limits<float>::quiet_NaN());
      return;
    }
    cross_spectra_.transform(channels.samples());
    const Size channel_count = p.channel_count();
    const double* whitening = p.covariance_whitening.data();
    double* matrix = reserve_buffers(channel_count);
    for (Size band = 0; band < p.covariance_dimensions.size(); ++band) {
      const auto dimension = static_cast<Size>(p.covariance_dimensions[band]);
      cross_spectra_.sum_band(p.covariance_bands[2 * band], p.covariance_bands[2 * band + 1],
                              matrix);
      whiten(matrix, whitening, channel_count, dimension);
      out = write_logarithm(dimension, p.covariance_shrinkage, out);
      whitening += dimension * channel_count;
    }
  }

  /// Allocates the scratch space for windows like `x`.
  void warm_up(const Parameters& p, const Samples& x) {
    if (p.covariance_dimensions.empty() || x.length == 0) return;
    cross_spectra_.transform(x);
    reserve_buffers(p.channel_count());
  }

 private:
  /// Keeps the logarithm of a constant window finite. Whitened training cases average 1.
  static constexpr double min_eigenvalue = 1e-12;

  double* reserve_buffers(Size channel_count) {
    row_.reserve(maximum(channel_count, max_covariance_dimension));
    eigenvectors_.reserve(max_covariance_dimension * max_covariance_dimension);
    solver_.matrix(max_covariance_dimension);
    return matrix_.reserve(saturating_product(channel_count, channel_count));
  }

  /// Fills the solver's matrix with whitening * matrix * whitening'.
  void whiten(const double* matrix, const double* whitening, Size channel_count, Size dimension) {
    double* whitened = solver_.matrix(dimension);
    double* product = row_.data();
    for (Size i = 0; i < dimension; ++i) {
      for (Size c = 0; c < channel_count; ++c) {
        product[c] = dot(matrix + c * channel_count, whitening + i * channel_count, channel_count);
      }
      for (Size j = i; j < dimension; ++j) {
        whitened[i * dimension + j] = whitened[j * dimension + i] =
            dot(product, whitening + j * channel_count, channel_count);
      }
      check_interrupt(channel_count * channel_count);
    }
  }

  /// Off-diagonal entries are multiplied by sqrt(2), which preserves the Frobenius norm.
  float* write_logarithm(Size dimension, double shrinkage, float* out) {
    double* rows = eigenvectors_.data();
    double* logarithms = solver_.compute(rows);
    const double mean_eigenvalue = compute_mean(logarithms, dimension);
    for (Size k = 0; k < dimension; ++k) {
      logarithms[k] = std::log(
          maximum((1 - shrinkage) * logarithms[k] + shrinkage * mean_eigenvalue, min_eigenvalue));
      // After the transposition, row i holds entry i of each eigenvector.
      for (Size i = 0; i < k; ++i) std::swap(rows[i * dimension + k], rows[k * dimension + i]);
    }
    double* scaled_row = row_.data();
    for (Size i = 0; i < dimension; ++i) {
      for (Size k = 0; k < dimension; ++k) scaled_row[k] = rows[i * dimension + k] * logarithms[k];
      for (Size j = i; j < dimension; ++j) {
        const double factor = i == j ? 1.0 : std::sqrt(2.0);
        *out++ = static_cast<float>(factor * dot(scaled_row, rows + j * dimension, dimension));
      }
    }
    return out;
  }

  CrossSpectra cross_spectra_;
  Eigenvalues solver_;
  Buffer<double> matrix_, row_, eigenvectors_;
};

}  // namespace fracspan::detail::model
