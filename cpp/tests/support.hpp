#pragma once

#include <doctest/doctest.h>

#include <Eigen/Core>
#include <cmath>
#include <random>
#include <stdexcept>

/// Checks that `expression` throws `Error` with `substring` in its message.
#define CHECK_THROWS_CONTAINING(expression, Error, substring) \
  CHECK_THROWS_WITH_AS(expression, doctest::Contains(substring), Error)

/// Matches a value within an absolute `tolerance` of `expected`; doctest::Approx is relative.
struct Within {
  double expected;
  double tolerance = 1e-12;

  friend bool operator==(double actual, const Within& range) {
    return std::abs(actual - range.expected) <= range.tolerance;
  }
  friend doctest::String toString(const Within& range) {
    return doctest::toString(range.expected) + " +/- " + doctest::toString(range.tolerance);
  }
};

/// Returns whether all elements are equal, with NaN equal to NaN.
template <class A, class B>
bool is_identical(const A& a, const B& b) {
  return a.size() == b.size() &&
         (a.array() == b.array() || (a.array().isNaN() && b.array().isNaN())).all();
}

inline Eigen::MatrixXd make_noise(Eigen::Index row_count, Eigen::Index column_count,
                                  unsigned seed = 0) {
  std::mt19937 generator(seed);
  std::normal_distribution<double> normal;
  Eigen::MatrixXd x(row_count, column_count);
  for (Eigen::Index i = 0; i < x.size(); ++i) x(i) = normal(generator);
  return x;
}
