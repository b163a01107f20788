// The C++ column of breadth.py. Usage: fracspan_breadth FEATURE FILE CASES CHANNELS LENGTH
// FILE holds the samples as raw doubles. Prints the minimum seconds for the batch, on one thread.
#include <algorithm>
#include <chrono>
#include <fracspan/fracspan.hpp>
#include <fstream>
#include <iostream>
#include <map>
#include <string>

namespace {

using namespace fracspan;

std::unique_ptr<Measure> create_measure(const std::string& name) {
  std::map<std::string, std::unique_ptr<Measure>> all;
  all["fracdiff"] = FracDiff(0.4).clone();
  all["state_space"] = StateSpace().clone();
  all["symbolize"] = Symbolize().clone();
  all["transition_entropy"] = TransitionEntropy().clone();
  all["transition_divergence"] = TransitionDivergence().clone();
  all["mtecm"] = Mtecm().clone();
  all["mtecm_features"] = MtecmFeatures().clone();
  all["sample_entropy"] = SampleEntropy().clone();
  all["approximate_entropy"] = ApproximateEntropy().clone();
  all["multiscale_entropy"] = MultiscaleEntropy().clone();
  all["permutation_entropy"] = PermutationEntropy().clone();
  all["forbidden_patterns"] = ForbiddenPatterns().clone();
  all["dispersion_entropy"] = DispersionEntropy().clone();
  all["lempel_ziv"] = LempelZiv().clone();
  all["shannon_entropy"] = ShannonEntropy().clone();
  all["spectral_entropy"] = SpectralEntropy().clone();
  all["skewness"] = Skewness().clone();
  all["kurtosis"] = Kurtosis().clone();
  all["cmfts"] = Cmfts().clone();
  all["interval_features"] = IntervalFeatures().clone();
  all["band_power"] = BandPower(256).clone();
  all["crest_factor"] = CrestFactor().clone();
  all["cross_sample_entropy"] = CrossSampleEntropy().clone();
  all["dfa"] = Dfa().clone();
  all["fuzzy_entropy"] = FuzzyEntropy().clone();
  all["higuchi_fd"] = HiguchiFd().clone();
  all["hjorth"] = Hjorth().clone();
  all["katz_fd"] = KatzFd().clone();
  all["line_length"] = LineLength().clone();
  all["mutual_information"] = MutualInformation().clone();
  all["petrosian_fd"] = PetrosianFd().clone();
  all["rms"] = Rms().clone();
  all["stationary_order"] = StationaryOrder().clone();
  all["statistical_complexity"] = StatisticalComplexity().clone();
  all["svd_entropy"] = SvdEntropy().clone();
  all["transfer_entropy"] = TransferEntropy().clone();
  all["zero_crossings"] = ZeroCrossings().clone();
  all["embedding_delay"] = EmbeddingDelay().clone();
  all["embedding_dimension"] = EmbeddingDimension().clone();
  all["lyapunov_exponent"] = LyapunovExponent().clone();
  all["correlation_dimension"] = CorrelationDimension().clone();
  all["recurrence_quantification"] = RecurrenceQuantification().clone();
  all["multivariate_sample_entropy"] = MultivariateSampleEntropy().clone();
  all["attention_entropy"] = AttentionEntropy().clone();
  all["bubble_entropy"] = BubbleEntropy().clone();
  all["fisher_information"] = FisherInformation().clone();
  all["multifractal_dfa"] = MultifractalDfa().clone();
  all["multivariate_dispersion_entropy"] = MultivariateDispersionEntropy().clone();
  all["ordinal_transition_entropy"] = OrdinalTransitionEntropy().clone();
  all["phase_entropy"] = PhaseEntropy().clone();
  all["slope_entropy"] = SlopeEntropy().clone();
  all["spectral_kurtosis"] = SpectralKurtosis().clone();
  all["velocity_rms"] = VelocityRms(2048).clone();
  return std::move(all.at(name));
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  const auto measure = create_measure(arguments.at(1));
  const Size cases = std::stoul(arguments.at(3));
  const Size channels = std::stoul(arguments.at(4));
  const Size n = std::stoul(arguments.at(5));
  std::vector<double> x(cases * channels * n);
  std::ifstream file(arguments.at(2), std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.read(reinterpret_cast<char*>(x.data()),
            static_cast<std::streamsize>(x.size() * sizeof(double)));

  const Size width = measure->column_count(channels, n);
  std::vector<double> rows(cases * width);
  using Clock = std::chrono::steady_clock;
  auto best = Clock::duration::max();
  const auto end = Clock::now() + std::chrono::milliseconds(200);
  for (int round = 0; round < 2 || Clock::now() < end; ++round) {
    const auto start = Clock::now();
    for (Size i = 0; i < cases; ++i) {
      const auto step = static_cast<std::ptrdiff_t>(n);
      measure->compute(Samples::of(&x[i * channels * n], n, channels, step), &rows[i * width]);
    }
    best = std::min(best, Clock::now() - start);
  }
  std::cout << std::chrono::duration<double>(best).count() << '\n';
}
