#include <fracspan/batch.hpp>
#include <fracspan/feature_set.hpp>
#include <fracspan/mtecm.hpp>
#include <fracspan/symbolize.hpp>
#include <fracspan/transition_divergence.hpp>
#include <fracspan/transition_entropy.hpp>
#include <thread>

#include "support.hpp"

namespace {

using namespace fracspan;

RunOptions make_run_options(Size workers) {
  RunOptions options;
  options.workers = workers;
  return options;
}

TEST_CASE("run is bitwise identical for any worker count") {
  const Eigen::MatrixXd x = make_noise(200, 600);
  TransitionEntropy measure;
  const Table serial = run(measure, x, make_run_options(1));
  CHECK(serial.row(77).transpose() == transition_entropy(x.row(77)));
  CHECK(run(measure, x, make_run_options(5)) == serial);
}

/// Runs `measure` on `x` as a batch of one case.
Eigen::VectorXd measure_case(Measure& measure, const Table& x, const RunOptions& options) {
  const Samples samples = Samples::of(x);
  Eigen::VectorXd out(
      static_cast<Eigen::Index>(measure.column_count(samples.channels, samples.length)));
  const Batch batch{1, samples.channels * samples.length, [&](Size /*i*/) { return samples; }};
  run(measure, batch, out.data(), static_cast<Size>(out.size()), options);
  return out;
}

TEST_CASE("parallel loops within a case are bitwise identical to serial loops") {
  MtecmOptions many_states;
  many_states.m = 7;
  many_states.classes = 6;
  many_states.alpha = 0.7;
  MtecmOptions chao_shen;
  chao_shen.estimator = Estimator::chao_shen;
  chao_shen.alpha = {0.1, 0.5};
  for (const MtecmOptions& options : {MtecmOptions(), many_states, chao_shen}) {
    FeatureSet measure;
    measure.add(Mtecm(options)).add(TransitionEntropy(options)).add(TransitionDivergence(options));
    for (const Table& x : {Table(make_noise(1, 70001)), Table(make_noise(23, 1500))}) {
      const Eigen::VectorXd serial = measure_case(measure, x, make_run_options(1));
      CHECK(serial.allFinite());
      CHECK(measure_case(measure, x, make_run_options(3)) == serial);
    }
  }
}

TEST_CASE("a gap gives NaN when channels are computed in parallel") {
  Table x = make_noise(40, 2000);
  x(31, 7) = detail::nan;
  FeatureSet measure;
  measure.add(Mtecm()).add(TransitionEntropy());
  const Eigen::VectorXd parallel = measure_case(measure, x, make_run_options(3));
  CHECK(parallel.array().isNaN().count() == 30);
  CHECK(is_identical(parallel, measure(x)));
}

TEST_CASE("concurrent callers share the plan cache safely") {
  std::vector<Table> results(4);
  std::vector<std::thread> callers;
  callers.reserve(results.size());
  for (Table& result : results) {
    callers.emplace_back([&result] {
      TransitionEntropy measure;
      for (Eigen::Index n = 100; n < 900; n += 61) result = run(measure, make_noise(40, n));
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(results[0] == results[3]);
}

TEST_CASE("RunSummary reports the first undefined case and the length range") {
  Table x = make_noise(200, 600);
  x(150, 3) = x(31, 9) = x(20, 599) = detail::nan;
  RunOptions options = make_run_options(3);
  options.padding = true;
  Table out(200, 10);
  TransitionEntropy measure;
  const Batch batch{200, Size{200} * 600,
                    [&](Size i) { return Samples::of(x.data() + i * 600, 600); }};
  const RunSummary summary = run(measure, batch, out.data(), 10, options);
  CHECK(summary.undefined_count == 2);
  CHECK(summary.first_undefined_index == 31);
  CHECK(summary.cause == Cause::gap);
  CHECK(summary.min_length == 599);
  CHECK(summary.max_length == 600);
}

TEST_CASE("run rethrows an exception from a worker thread") {
  Eigen::MatrixXd x = make_noise(200, 600);
  x.col(5).tail(100).setConstant(detail::nan);
  Symbolize measure;
  CHECK_THROWS_CONTAINING(run(measure, x, make_run_options(4)), std::invalid_argument, "gap");
}

TEST_CASE("an exception from poll cancels the run") {
  const Eigen::VectorXd x = make_noise(100000, 1);
  RunOptions options = make_run_options(3);
  options.poll = [] { throw std::runtime_error("stop"); };
  const Batch long_batch{100000, x.size() * Size{100000},
                         [&](Size /*i*/) { return Samples::of(x); }};
  Table out(100000, 10);
  TransitionEntropy measure;
  CHECK_THROWS_CONTAINING(run(measure, long_batch, out.data(), 10, options), std::runtime_error,
                          "stop");
  CHECK(measure(x.head(900)) == transition_entropy(x.head(900)));
}

/// Cancels at the first, second, third, ... interrupt check, and reuses the measure each time.
TEST_CASE("a measure is reusable after cancellation at any interrupt check") {
  const Eigen::MatrixXd long_case = make_noise(2, 40000);
  const Eigen::MatrixXd next_case = make_noise(3, 300, 1).array().cube();
  MtecmOptions options;
  options.alpha = 0.8;
  FeatureSet measure;
  measure.add(Mtecm(options)).add(TransitionDivergence(options));
  const Eigen::VectorXd expected = measure(next_case);
  bool was_cancelled = true;
  for (int check_count = 0; was_cancelled; ++check_count) {
    int remaining_count = check_count;
    try {
      const detail::InterruptScope scope([&remaining_count] {
        if (remaining_count-- == 0) throw std::runtime_error("stop");
      });
      measure(long_case);
      was_cancelled = false;
      CHECK(check_count > 0);
    } catch (const std::runtime_error& error) {
      CHECK(std::string(error.what()) == "stop");
    }
    CHECK(measure(next_case) == expected);
  }
}

}  // namespace
