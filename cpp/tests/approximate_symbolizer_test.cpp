#include <fracspan/detail/mtecm/symbolizer.hpp>
#include <functional>
#include <vector>

#include "support.hpp"

namespace {

using namespace fracspan;
using namespace fracspan::detail;

/// Returns series that stress the fit, the slow modes or the rounding.
std::vector<std::vector<double>> make_signals(Size n, std::mt19937& generator) {
  std::normal_distribution<double> normal;
  const double frequency = 3 * std::exp(-7 * std::uniform_real_distribution<double>()(generator));
  double walk = 0;
  const std::vector<std::function<double(double)>> generators{
      [&](double) { return normal(generator); },
      [&](double) { return normal(generator) > 0 ? 1.0 : 0.0; },
      [&](double) { return std::cauchy_distribution<double>()(generator); },
      [&](double) { return 1e3 + (walk += normal(generator)); },
      [&](double t) { return std::sin(frequency * t); },
      [&](double t) { return std::sin((pi - frequency / 3) * t); },
      [&](double t) { return t < static_cast<double>(n) / 3 ? 0.0 : 1e-200; },
      [&](double t) { return (t == 20 ? 1 : 0) + 1e-3 * normal(generator); },
      [&](double t) { return std::fmod(t, 3); },
      [](double t) { return t; },
  };
  std::vector<std::vector<double>> signals;
  for (const auto& generate : generators) {
    std::vector<double>& x = signals.emplace_back(n);
    for (Size t = 0; t < n; ++t) x[t] = generate(static_cast<double>(t));
  }
  return signals;
}

MtecmOptions make_options(double alpha, std::int64_t classes = 4) {
  MtecmOptions options;
  options.alpha = alpha;
  options.classes = classes;
  return options;
}

/// Returns the largest error of a value near a threshold, as a fraction of the error bound.
double measure_error(const std::vector<double>& x, double alpha) {
  const Series series(x.data(), x.size());
  const MeanAndDeviation raw(series);
  Coordinates exact(make_options(alpha));
  ApproximateCoordinates approximate(make_options(alpha));
  exact.load(series);
  approximate.prepare(x.size());
  approximate.load(series, raw);
  double max_error = 0;
  exact.for_each(0, [&](Size j, const double* values) {
    const MeanAndDeviation statistics = MeanAndDeviation::from_unscaled(values, x.size());
    const ApproximateCoordinates::Coordinate result = approximate.compute(0, j);
    for (const double quantile : {-1.53, 0.0, 0.67}) {
      const double threshold = statistics.mean() + quantile * statistics.sd;
      const double approximate_threshold = static_cast<float>(result.mean + quantile * result.sd);
      for (Size t = 0; t < x.size(); ++t) {
        const double expected = (values[t] - threshold) / raw.sd;
        if (std::abs(expected) > 0.1 * result.sd) continue;
        const double error = std::abs(result.values[t] - approximate_threshold - expected);
        max_error = maximum(max_error, error / result.error_bound);
      }
    }
  });
  return max_error;
}

}  // namespace

TEST_CASE("errors stay below half of the error bound") {
  std::mt19937 generator(0);
  for (const Size n : {48, 100, 257, 1024, 4097, 20000}) {
    for (const double alpha : {0.01, 0.1, 0.33, 0.5, 0.8, 1.3}) {
      if (n == 20000 && alpha != 0.1) continue;
      for (const auto& x : make_signals(n, generator)) CHECK(measure_error(x, alpha) < 0.5);
    }
  }
}

TEST_CASE("approximate states equal the exact ones, and uncertain ones are rejected") {
  if (FloatVec::size == 1) return;
  std::mt19937 generator(1);
  Size accepted_count = 0;
  Size rejected_count = 0;
  for (const Size n : {48, 173, 999}) {
    for (const MtecmOptions& options : {make_options(0.1), make_options(0.7, 6)}) {
      for (const auto& x : make_signals(n, generator)) {
        const Series series(x.data(), n);
        Symbolizer exact(options, false);
        exact.load(series);
        std::vector<Id> expected(n);
        exact.write_states(0, expected.data());
        ApproximateSymbolizer approximate(options);
        REQUIRE(approximate.prepare(n));
        std::vector<Id> actual(n);
        const bool is_accepted =
            approximate.try_load(series) && approximate.try_symbolize(0, n, actual.data());
        ++(is_accepted ? accepted_count : rejected_count);
        if (is_accepted) CHECK(actual == expected);
      }
    }
  }
  CHECK(accepted_count > 40);
  CHECK(rejected_count > 0);  // The mean of an odd ramp is one of its samples.
}
