#include <fracspan/correlation_dimension.hpp>
#include <fracspan/correlation_sum.hpp>
#include <fracspan/delay_embedding.hpp>
#include <fracspan/divergence_curve.hpp>
#include <fracspan/embedding_delay.hpp>
#include <fracspan/embedding_dimension.hpp>
#include <fracspan/lyapunov_exponent.hpp>
#include <fracspan/multivariate_sample_entropy.hpp>
#include <fracspan/recurrence_quantification.hpp>

#include "support.hpp"

namespace {

Eigen::VectorXd make_henon_series(Eigen::Index n) {
  Eigen::VectorXd x = Eigen::VectorXd::Zero(n + 100);
  for (Eigen::Index t = 2; t < x.size(); ++t) x[t] = 1 - 1.4 * x[t - 1] * x[t - 1] + 0.3 * x[t - 2];
  return x.tail(n);
}

}  // namespace

TEST_CASE("the Henon map gives its published invariants") {
  const Eigen::VectorXd x = make_henon_series(2500);
  CHECK(fracspan::embedding_delay(x) == 1);
  CHECK(fracspan::embedding_dimension(x) == 2);
  CHECK(fracspan::lyapunov_exponent(x) == Within{0.419, 0.07});
  CHECK(fracspan::correlation_dimension(x) == Within{1.22, 0.12});
}

TEST_CASE("fixed fits are the slopes of the curves") {
  const Eigen::VectorXd x = make_henon_series(301);
  fracspan::LyapunovOptions lyapunov;
  lyapunov.fit_range = {{2, 3}};
  const Eigen::VectorXd curve = fracspan::divergence_curve(x, 3);
  CHECK(fracspan::lyapunov_exponent(x, lyapunov) == Within{curve[3] - curve[2]});
  fracspan::CorrelationDimensionOptions correlation;
  correlation.radii = {0.5, 1};
  const Eigen::VectorXd sums = fracspan::correlation_sum(x, {0.5, 1});
  CHECK(fracspan::correlation_dimension(x, correlation) == Within{std::log2(sums[1] / sums[0])});
  CHECK(is_identical(fracspan::delay_embedding(x, {3, 2}).row(2).transpose(), x.tail(297)));
}

TEST_CASE("a periodic series recurs only in unbroken diagonals") {
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(5, 0, 4).replicate(500, 1);
  fracspan::RecurrenceOptions options;
  options.recurrence_rate = 0.1;
  const fracspan::RecurrenceStatistics actual = fracspan::recurrence_quantification(x, options);
  CHECK(actual.determinism == 1);
  CHECK(actual.longest_diagonal == 2498 - 5);
  CHECK(actual.longest_vertical == 1);
  CHECK(fracspan::multivariate_sample_entropy(x) == Within{0});
}

TEST_CASE("a series above the length limit is rejected") {
  CHECK_THROWS_CONTAINING(fracspan::correlation_dimension(Eigen::VectorXd::Zero(500'001)),
                          std::invalid_argument, "at most 500000 samples");
}
