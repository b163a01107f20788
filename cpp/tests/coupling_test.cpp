#include <fracspan/mutual_information.hpp>
#include <fracspan/surrogates.hpp>
#include <fracspan/transfer_entropy.hpp>

#include "support.hpp"

namespace {

using Eigen::Index;

/// Channel 1 is channel 0 delayed by two samples.
void check_coupling(Index n, std::int64_t m, std::int64_t classes) {
  Eigen::MatrixXd x = make_noise(3, n);
  x.row(1).tail(n - 2) = x.row(0).head(n - 2);
  fracspan::CouplingOptions options;
  options.m = m;
  options.classes = classes;
  options.spans = 3;
  const auto transfer = fracspan::transfer_entropy(x, options);
  CHECK(transfer.size() == 3);
  CHECK(transfer[1].diagonal().isZero(0));
  CHECK(transfer[1](0, 1) == transfer[1].maxCoeff());
  CHECK(transfer[1](0, 1) > 0);
  const Eigen::MatrixXd mutual = fracspan::mutual_information(x, options);
  CHECK(mutual == mutual.transpose());

  options.as_columns = true;
  fracspan::TransferEntropy measure(options);
  CHECK(fracspan::get_column_names(measure.columns(3), 3)[7] == "ch2_to_ch1_transfer_entropy_2");
  CHECK(measure(x)[7] == transfer[1](1, 0));
}

void check_surrogates(Index n, fracspan::SurrogateMethod method) {
  const Eigen::VectorXd x = make_noise(n, 1);
  fracspan::SurrogateOptions options;
  options.method = method;
  const fracspan::Table surrogates = fracspan::surrogates(x, 3, options);
  CHECK(surrogates.row(2).sum() == Within{x.sum(), 1e-9});
  CHECK(surrogates.row(2).norm() == Within{x.norm(), 1e-9});
  options.first_surrogate = 2;
  CHECK(fracspan::surrogates(x, 1, options) == surrogates.row(2));
}

TEST_CASE("transfer entropy detects a delayed copy of a channel") {
  for (const Index n : {101, 1000, 9000}) {
    check_coupling(n, 1, 4);
    check_coupling(n, 2, 4);
  }
  check_coupling(9000, 1, 200);
}

TEST_CASE("surrogates preserve the sum and norm, and depend only on their index") {
  using Method = fracspan::SurrogateMethod;
  for (const Method method : {Method::iaaft, Method::phase, Method::shift, Method::shuffle}) {
    for (const Index n : {4, 5, 7, 101, 1000}) check_surrogates(n, method);
  }
}

TEST_CASE("surrogates rejects a series below the minimum length") {
  const Eigen::VectorXd short_series = make_noise(3, 1);
  CHECK_THROWS_CONTAINING(fracspan::surrogates(short_series, 1), std::invalid_argument,
                          "at least 4");
}

}  // namespace
