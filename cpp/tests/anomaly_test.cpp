#include <tuple>
#include <vector>

#include "small_anomaly_model.hpp"
#include "support.hpp"

namespace {

using fracspan::AnomalyScore;
using fracspan::AnomalyStream;
using fracspan::SensorStatus;
using fracspan::Size;
using Result = std::tuple<double, bool, Size, SensorStatus, Size>;

Eigen::MatrixXd make_faulty_samples() {
  Eigen::MatrixXd x = make_noise(2, 4000);
  x.row(0).segment(510, 4).setConstant(fracspan::detail::nan);  // Short enough to interpolate.
  x.row(0).segment(1000, 40).setConstant(1);
  x.row(1).segment(2000, 30).setConstant(fracspan::detail::nan);
  x.row(1).segment(2100, 700).setZero();
  x(0, 3070) = 100;
  return x;
}

std::vector<Result> score_in_chunks(AnomalyStream& stream, const Eigen::MatrixXd& x,
                                    Size chunk_length) {
  std::vector<Result> results;
  const auto on_score = [&](std::uint64_t index, const AnomalyScore& result) {
    REQUIRE(index == results.size());
    results.emplace_back(result.score, result.alarm, result.channel, result.status,
                         result.status_channel);
  };
  const auto length = static_cast<Size>(x.cols());
  for (Size start = 0; start < length; start += chunk_length) {
    const Size end = std::min(start + chunk_length, length);
    stream.push(x.data() + 2 * start, end - start, on_score);
    REQUIRE(results.size() == end - std::min(end, stream.model().latency()));
  }
  stream.finish(on_score);
  REQUIRE(results.size() == length);
  return results;
}

TEST_CASE("AnomalyStream has its stated latency and identical scores for any chunking") {
  AnomalyStream stream(make_anomaly_model());
  const Eigen::MatrixXd x = make_faulty_samples();
  const std::vector<Result> expected = score_in_chunks(stream, x, 4000);
  for (const Size chunk_length : {1, 3, 64, 511, 513}) {
    CAPTURE(chunk_length);
    CHECK(score_in_chunks(stream, x, chunk_length) == expected);
  }
}

TEST_CASE("AnomalyStream raises an alarm with a finite score for each sensor fault") {
  AnomalyStream stream(make_anomaly_model());
  const std::vector<Result> results = score_in_chunks(stream, make_faulty_samples(), 100);
  std::vector<SensorStatus> expected(results.size(), SensorStatus::normal);
  std::fill_n(&expected[1000], 40, SensorStatus::constant);
  std::fill_n(&expected[2000], 30, SensorStatus::missing);
  std::fill_n(&expected[2100], 700, SensorStatus::constant);
  std::fill_n(&expected[3008], 64, SensorStatus::rejected);
  for (Size i = 0; i < results.size(); ++i) {
    const auto [score, alarm, channel, status, status_channel] = results[i];
    CAPTURE(i);
    REQUIRE(std::isfinite(score));
    REQUIRE(status == expected[i]);
    REQUIRE(alarm == (status != SensorStatus::normal));
    if (alarm) REQUIRE(channel == status_channel);
  }
}

TEST_CASE("AnomalyModel loads its file's bytes and rejects another task") {
  const fracspan::AnomalyModel model = make_anomaly_model();
  const std::string bytes = fracspan::detail::model::to_bytes(model.parameters());
  CHECK(fracspan::AnomalyModel::load(bytes.data(), bytes.size()).latency() == model.latency());
  CHECK_THROWS_CONTAINING(fracspan::AnomalyModel(fracspan::AnomalyModel::Parameters{}),
                          std::invalid_argument, "anomaly task");
}

}  // namespace
