// Counts calls to glibc's allocators, which both operator new and Eigen use.
#include <cerrno>
#include <fracspan/amplitude.hpp>
#include <fracspan/attention_entropy.hpp>
#include <fracspan/band_power.hpp>
#include <fracspan/bubble_entropy.hpp>
#include <fracspan/dfa.hpp>
#include <fracspan/dispersion_entropy.hpp>
#include <fracspan/feature_set.hpp>
#include <fracspan/fisher_information.hpp>
#include <fracspan/higuchi_fd.hpp>
#include <fracspan/hjorth.hpp>
#include <fracspan/katz_fd.hpp>
#include <fracspan/moments.hpp>
#include <fracspan/multifractal_dfa.hpp>
#include <fracspan/multivariate_dispersion_entropy.hpp>
#include <fracspan/ordinal_transition_entropy.hpp>
#include <fracspan/permutation_entropy.hpp>
#include <fracspan/petrosian_fd.hpp>
#include <fracspan/phase_entropy.hpp>
#include <fracspan/sample_entropy.hpp>
#include <fracspan/slope_entropy.hpp>
#include <fracspan/spectral_entropy.hpp>
#include <fracspan/stream.hpp>
#include <fracspan/svd_entropy.hpp>
#include <fracspan/zero_crossings.hpp>

#include "../examples/condition_monitor.hpp"
#include "small_anomaly_model.hpp"
#include "small_model.hpp"
#include "support.hpp"

namespace {
std::size_t allocation_count = 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*)
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept { return ++allocation_count, __libc_malloc(size); }
void* calloc(std::size_t n, std::size_t size) noexcept {
  return ++allocation_count, __libc_calloc(n, size);
}
void* realloc(void* pointer, std::size_t size) noexcept {
  return ++allocation_count, __libc_realloc(pointer, size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return ++allocation_count, __libc_memalign(alignment, size);
}
int posix_memalign(void** out, std::size_t alignment, std::size_t size) noexcept {
  return (*out = aligned_alloc(alignment, size)) != nullptr ? 0 : ENOMEM;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-*)

namespace {

/// The first window is constant; later ones are noise, AR(1), a sine, quantized noise and pulses.
TEST_CASE("ConditionMonitor allocates nothing after the first window") {
  constexpr Eigen::Index window = 1024;
  Eigen::MatrixXd x = make_noise(2, 40 * window);
  x.leftCols(window).setZero();
  for (Eigen::Index t = 10 * window; t < x.cols(); ++t) {
    const auto time = static_cast<double>(t);
    x(0, t) = t < 20 * window ? 0.99 * x(0, t - 1) + 0.1 * x(0, t) : std::sin(time / 50);
    x(1, t) = t < 30 * window ? std::round(x(1, t) / 3) : static_cast<double>(t % 700 == 0);
  }
  const Eigen::Matrix<std::int16_t, 2, Eigen::Dynamic> counts = (x * 3000).cast<std::int16_t>();
  ConditionMonitor monitor(fracspan::Model(make_small_model(fracspan::Task::novelty, window)),
                           1e-3);
  int usable_count = 0;
  const auto on_assessment = [&](std::uint64_t /*start*/, const fracspan::Assessment& assessment) {
    usable_count += assessment.fault == fracspan::Fault::none ? 1 : 0;
  };
  const std::size_t initial_count = allocation_count;
  monitor.feed(counts.data(), window, on_assessment);
  const std::size_t count_after_first_window = allocation_count;
  CHECK(count_after_first_window > initial_count);
  for (Eigen::Index t = window; t < x.cols(); t += 96)
    monitor.feed(&counts(0, t), 96, on_assessment);
  CHECK(usable_count == 39);
  CHECK(allocation_count == count_after_first_window);
}

/// The first window is NaN or constant, so it does not exercise the allocations of later windows.
void check_no_allocation_after_first_window(Eigen::Index size, Eigen::Index channels,
                                            const fracspan::Measure& measure) {
  for (const float first_window_value : {0.0F, std::numeric_limits<float>::quiet_NaN()}) {
    Eigen::MatrixXf x = make_noise(channels, 4 * size).cast<float>();
    x.leftCols(size).setConstant(first_window_value);
    x(0, 2 * size + 5) = 1e6;
    fracspan::Stream stream(size, size, channels, measure);
    std::vector<std::size_t> counts;
    counts.reserve(4);
    stream.push(
        x.data(), static_cast<fracspan::Size>(x.cols()),
        [&](std::uint64_t /*start*/, const auto& /*row*/) { counts.push_back(allocation_count); });
    CHECK(counts.size() == 4);
    CHECK(counts.front() == counts.back());
  }
}

TEST_CASE("a reused measure allocates nothing at the same length") {
  const Eigen::MatrixXd x = make_noise(3, 5000);
  fracspan::MtecmFeatures measure;
  Eigen::VectorXd row;
  measure(x.leftCols(500), row);
  const std::size_t count_after_first_window = allocation_count;
  for (Eigen::Index t = 1; t < 4500; t += 99) measure(x.middleCols(t, 500), row);
  CHECK(allocation_count == count_after_first_window);
}

fracspan::FeatureSet make_feature_set() {
  using namespace fracspan;
  BandPowerOptions bands;
  bands.bands = {{0, 8}, {8, 40}};
  FeatureSet set;
  set.add(BandPower(64, bands)).add(SpectralEntropy()).add(SpectralEntropy({false, {}, 32}));
  bands.envelope = Band();
  set.add(BandPower(64, bands)).add(Dfa({{{4, 9, 30}}})).add(HiguchiFd()).add(KatzFd());
  set.add(PetrosianFd()).add(Hjorth()).add(SvdEntropy()).add(ZeroCrossings({std::nullopt}));
  set.add(Rms()).add(CrestFactor()).add(LineLength()).add(Kurtosis()).add(Skewness());
  set.add(PermutationEntropy()).add(DispersionEntropy());
  set.add(FisherInformation()).add(BubbleEntropy()).add(SlopeEntropy()).add(AttentionEntropy());
  set.add(PhaseEntropy())
      .add(MultifractalDfa({{{{8, 16, 30}}}}))
      .add(MultivariateDispersionEntropy());
  set.add(OrdinalTransitionEntropy({3, 1, 10, false, Estimator::plugin, true, {}}));
  return set;
}

}  // namespace

TEST_CASE("Stream allocates nothing after the first window") {
  fracspan::MtecmOptions sparse;
  sparse.alpha = {0.5, 1.0};
  sparse.m = 8;
  sparse.classes = 7;
  sparse.spans = 13;
  sparse.pairs = fracspan::Pairs::paper;
  sparse.estimator = fracspan::Estimator::miller_madow;
  for (const Eigen::Index size : {40, 1000, 20000}) {
    for (const Eigen::Index channels : {1, 3}) {
      check_no_allocation_after_first_window(size, channels, fracspan::MtecmFeatures());
      check_no_allocation_after_first_window(size, channels, fracspan::MtecmFeatures(sparse));
      check_no_allocation_after_first_window(size + 1, channels, make_feature_set());
    }
  }
  // Longer windows may use RangeCounter, whose table sizes depend on the data.
  check_no_allocation_after_first_window(3000, 1, fracspan::SampleEntropy());
}

TEST_CASE("AnomalyStream allocates nothing after the first sample") {
  const Eigen::MatrixXd x = make_noise(2, 3000);
  fracspan::AnomalyStream stream(make_anomaly_model());
  std::size_t score_count = 0;
  const auto on_score = [&](std::uint64_t, const fracspan::AnomalyScore&) { ++score_count; };
  stream.push(x.data(), 1, on_score);
  const std::size_t initial_count = allocation_count;
  stream.push(x.data(), 3000, on_score);
  stream.finish(on_score);
  stream.push(x.data(), 7, on_score);
  const std::size_t final_count = allocation_count;
  CHECK(final_count == initial_count);
  CHECK(score_count == 3001);
}
