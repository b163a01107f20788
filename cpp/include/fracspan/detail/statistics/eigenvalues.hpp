#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// The eigenvalues of a Gram matrix, each to a rounding error of the largest. Eigen's solver would
/// double the compile time of every translation unit that includes a model.
class Eigenvalues {
 public:
  /// Returns storage for a matrix of this order. The caller fills both triangles.
  double* matrix(Size order) {
    n_ = order;
    return storage_.reserve(order * (order + 4));
  }

  /// Returns the eigenvalues, unsorted. Overwrites the matrix. If `vectors` is not null, it
  /// receives a row for each eigenvector.
  double* compute(double* vectors = nullptr) {
    vectors_ = vectors;
    if (vectors != nullptr) {
      std::fill_n(vectors, n_ * n_, 0.0);
      for (Size i = 0; i < n_; ++i) vectors[i * n_ + i] = 1;
    }
    double trace = 0;
    for (Size i = 0; i < n_; ++i) trace += row(i)[i];
    negligible_ = std::numeric_limits<double>::epsilon() * trace / static_cast<double>(2 * n_);
    for (Size k = 0; k < n_; ++k) {
      diagonal()[k] = row(k)[k];
      subdiagonal()[k] = reflect(k);
    }
    for (Size last = n_ - 1; last > 0;) {
      Size first = last;
      while (first > 0 && std::abs(subdiagonal()[first - 1]) > negligible_) --first;
      if (first == last) {
        --last;
      } else {
        shifted_qr_step(first, last);
      }
    }
    return diagonal();
  }

 private:
  double* row(Size i) { return storage_.data() + i * n_; }
  double* diagonal() { return row(n_); }
  double* subdiagonal() { return row(n_ + 1); }

  /// Householder's reflection, which leaves row k one entry past the diagonal. Returns that entry.
  double reflect(Size k) {
    const Size size = n_ - k - 1;
    double* v = row(k) + k + 1;
    if (size < 2) return size == 1 ? v[0] : 0;
    const double length = std::copysign(std::sqrt(dot(v, v, size)), v[0]);
    if (std::abs(length) <= negligible_) return 0;
    v[0] += length;
    const double factor = 1 / (length * v[0]);
    double* w = row(n_ + 2);
    const auto submatrix_row = [&](Size i) { return row(k + 1 + i) + k + 1; };
    for (Size i = 0; i < size; ++i) w[i] = dot(submatrix_row(i), v, size) * factor;
    const double projection = dot(v, w, size) * factor / 2;
    for (Size i = 0; i < size; ++i) w[i] -= projection * v[i];
    for (Size i = 0; i < size; ++i) {
      fill(submatrix_row(i), size, [=, from = submatrix_row(i), vi = v[i], wi = w[i]](auto at) {
        return at(from) - at(w) * vi - at(v) * wi;
      });
    }
    if (vectors_ != nullptr) reflect_rows(vectors_ + (k + 1) * n_, v, size, factor);
    check_interrupt(size * size);
    return -length;
  }

  FRACSPAN_NOINLINE void reflect_rows(double* rows, const double* v, Size row_count,
                                      double factor) {
    double* projection = row(n_ + 3);
    std::fill_n(projection, n_, 0.0);
    const auto add_multiple = [n = n_](double* target, const double* source, double weight) {
      fill(target, n, [=](auto at) { return mul_add(at(source), weight, at(target)); });
    };
    for (Size i = 0; i < row_count; ++i) add_multiple(projection, rows + i * n_, v[i]);
    for (Size i = 0; i < row_count; ++i) add_multiple(rows + i * n_, projection, -factor * v[i]);
  }

  void rotate_rows(double* first, double c, double s) const {
    fill(first, n_, [=, second = first + n_](auto at) {
      const auto rotated = at(first) * c + at(second) * s;
      at.store(second, at(second) * c - at(first) * s);
      return rotated;
    });
  }

  /// Uses Wilkinson's shift, with which the last subdiagonal entry always converges to 0.
  void shifted_qr_step(Size first, Size last) {
    double* d = diagonal();
    double* e = subdiagonal();
    const double half_difference = (d[last - 1] - d[last]) / 2;
    const double square = e[last - 1] * e[last - 1];
    const double root =
        std::copysign(std::sqrt(half_difference * half_difference + square), half_difference);
    double lead = d[first] - (d[last] - square / (half_difference + root));
    double bulge = e[first];
    for (Size k = first; k < last; ++k) {
      const double radius = std::sqrt(lead * lead + bulge * bulge);
      const double c = radius > 0 ? lead / radius : 1;
      const double s = radius > 0 ? bulge / radius : 0;
      if (k > first) e[k - 1] = radius;
      const double rotated = s * (d[k + 1] - d[k]) + 2 * c * e[k];
      d[k] += s * rotated;
      d[k + 1] -= s * rotated;
      lead = e[k] = c * rotated - e[k];
      if (vectors_ != nullptr) rotate_rows(vectors_ + k * n_, c, s);
      if (k + 1 == last) break;
      bulge = s * e[k + 1];
      e[k + 1] *= c;
    }
    check_interrupt(16 * (last - first));
  }

  Size n_ = 0;
  double negligible_ = 0;
  double* vectors_ = nullptr;
  Buffer<double> storage_;
};

}  // namespace fracspan::detail
