#include <fracspan/cross_sample_entropy.hpp>
#include <fracspan/fracspan.hpp>
#include <fracspan/statistical_complexity.hpp>
#include <map>

#include "support.hpp"

namespace {

using namespace fracspan;
using Eigen::Index;
using Eigen::VectorXd;

TEST_CASE("measures match reference values") {
  VectorXd digits(17);
  digits << 1, 2, 3, 5, 3, 1, 2, 4, 5, 7, 3, 2, 6, 2, 4, 8, 2;
  TemplateOptions tolerance_two;
  tolerance_two.tolerance = 2;
  CHECK(sample_entropy(digits, tolerance_two) == Within{0.494696241836107});
  CHECK(multiscale_entropy(digits, {{2}, tolerance_two, true})[0] == Within{std::log(15.0 / 7)});
  CHECK(approximate_entropy(VectorXd::LinSpaced(7, 10, 70), tolerance_two) ==
        Within{std::log(5.0 / 6)});

  VectorXd bits(16);
  bits << 1, 0, 0, 1, 1, 1, 1, 0, 1, 1, 0, 0, 0, 0, 1, 0;
  CHECK(lempel_ziv(bits, {Threshold::mean, false}) == 6);
  CHECK(shannon_entropy(bits) == Within{std::log(2.0)});
  CHECK(skewness(bits) == Within{0});
  CHECK(kurtosis(bits) == Within{-2});

  VectorXd bandt_pompe_example(7);
  bandt_pompe_example << 4, 7, 9, 10, 6, 11, 3;
  CHECK(permutation_entropy(bandt_pompe_example) / std::log(2.0) == Within{1.521928, 1e-6});
  CHECK(statistical_complexity(bandt_pompe_example) == Within{0.289954, 1e-5});
  CHECK(fuzzy_entropy(Eigen::Vector3d(0, 0, 6), {1, 0.2, 2.0, 1, 1, {}}) == Within{1.5});
  CHECK(forbidden_patterns(bandt_pompe_example) == 718);
  CHECK(dispersion_entropy(Eigen::Vector3d(0, 1, 0)) == Within{std::log(2.0)});
  CHECK(spectral_entropy(Eigen::Vector3d(1, 0, 0)) == Within{0});
  CHECK(fracdiff(Eigen::Vector4d(1, 0, 0, 0), 0.5) == Eigen::Vector4d(1, -0.5, -0.125, -0.0625));
}

TEST_CASE("composite measures match their component measures") {
  const VectorXd x = make_noise(700, 1);
  const Eigen::MatrixXd space = state_space(x);
  CHECK(space.row(2).transpose().isApprox(fracdiff(x.array() - x.mean(), 0.2), 1e-12));

  const States states = symbolize(x);
  std::map<std::pair<std::int64_t, std::int64_t>, double> cells;
  std::map<std::int64_t, double> rows;
  for (Index t = 0; t + 3 < x.size(); ++t) {
    ++cells[{states[t], states[t + 3]}];
    ++rows[states[t]];
  }
  double entropy = 0;
  for (const auto& [cell, count] : cells) entropy -= count * std::log(count / rows[cell.first]);
  CHECK(transition_entropy(x)[2] == Within{entropy / 697});
  CHECK(transition_network(x, 3).count.size() == static_cast<Index>(cells.size()));

  const Eigen::MatrixXd channels = make_noise(3, 400);
  const Components components = mtecm(channels);
  CHECK(components.between[4] == Within{transition_divergence(channels)[4].sum() / 6});
  CHECK(mtecm_features(channels).head(10) == components.within);
  CHECK(mtecm_feature_names(3).at(10) == "between_1");
  CHECK(cross_sample_entropy(channels)(1, 1) == sample_entropy(channels.row(1)));
  CHECK(cmfts(x)[2] == sample_entropy(x));
  CHECK(interval_features(x)[0] == x.minCoeff());
}

/// Includes lengths at which RangeCounter is never selected, to cover small and empty buckets.
void check_counters_agree(const VectorXd& x, Size m, double tolerance) {
  const auto n = static_cast<Size>(x.size());
  detail::Sorter sorter;
  sorter.sort({x.data(), n});
  const detail::Templates templates{2, n - 2 * m};
  detail::Neighbors neighbors;
  neighbors.find(sorter, tolerance, templates.delay);
  VectorXd bit_set_counts = VectorXd::Zero(x.size());
  detail::BitSetCounter(m).count<false>(neighbors, templates,
                                        [&](Size rank, detail::Id, detail::Id longer) {
                                          bit_set_counts[static_cast<Index>(rank)] += longer;
                                        });

  detail::RangeCounter ranges;
  ranges.load(neighbors);
  VectorXd range_counts = VectorXd::Zero(x.size());
  ranges.count_per_template(templates, m + 1, range_counts.data());
  CHECK(range_counts == bit_set_counts);
  const std::uint64_t ordered_pair_count =
      2 * ranges.count_pairs(templates, m + 1) + templates.count;
  CHECK(static_cast<double>(ordered_pair_count) == bit_set_counts.sum());
}

TEST_CASE("RangeCounter and BitSetCounter give equal match counts") {
  for (const Index n : {8, 300, 9000}) {
    const VectorXd x = make_noise(n, 1);
    for (const Size m : {1, 2, 3}) {
      for (const double tolerance : {0.0, 0.05, 1.0}) {
        check_counters_agree(x, m, tolerance);
        check_counters_agree((2 * x).array().round() / 2, m, tolerance);
      }
    }
  }
}

TEST_CASE("measures accept any Eigen expression, layout and scalar type") {
  const Eigen::MatrixXd x = make_noise(5, 300);
  const VectorXd expected = transition_entropy(VectorXd(x.row(2)));
  CHECK(transition_entropy(x.row(2)) == expected);
  CHECK(transition_entropy(x.middleRows(2, 1)) == expected);
  CHECK(transition_entropy(4 * x.row(2).array()) == expected);
  CHECK(transition_entropy(VectorXd(x.row(2).reverse()).reverse()) == expected);
  CHECK(mtecm_features(Table(x)) == mtecm_features(x));
  const Eigen::VectorXf as_float = x.row(2).cast<float>();
  CHECK(cmfts(as_float).head(2) == cmfts(as_float.cast<double>()).head(2));
}

TEST_CASE("invalid arguments throw std::invalid_argument") {
  using Error = std::invalid_argument;
  MtecmOptions options;
  options.m = 17;
  CHECK_THROWS_CONTAINING(transition_entropy(make_noise(99, 1), options), Error, "2^32");
  CHECK_THROWS_CONTAINING(transition_entropy(make_noise(11, 1)), Error, "at least 12");
  CHECK_THROWS_CONTAINING(sample_entropy(make_noise(20, 20)), Error, "one series");
  CHECK_THROWS_CONTAINING(sample_entropy(make_noise(99, 1), {2, 8.0, {}, {}}), Error,
                          "`tolerance=`");
  CHECK_THROWS_CONTAINING(state_space(VectorXd()), Error, "at least 1");
}

/// Under the sanitizers, this test also covers every code path.
TEST_CASE("a reused measure matches a new instance") {
  MtecmOptions sparse;
  sparse.alpha = {0.7, 1};
  sparse.m = 7;
  sparse.classes = 9;
  sparse.spans = {3, 4, 1};
  sparse.estimator = Estimator::chao_shen;
  sparse.memory = 60;
  MtecmOptions unsmoothed;
  unsmoothed.pseudocount = 0;
  FeatureSet feature_set;
  feature_set.add(MtecmFeatures())
      .add(MtecmFeatures(sparse))
      .add(Mtecm(unsmoothed))
      .add(TransitionEntropy());
  feature_set.add(TransitionDivergence(sparse))
      .add(StateSpace())
      .add(Cmfts())
      .add(IntervalFeatures());
  feature_set.add(FracDiff(-2.5, {70, false}))
      .add(FracDiff(0.4, {55, true}))
      .add(FracDiff(0.4, {5, true}));
  feature_set.add(SampleEntropy({5, 1.0, {}, {}}))
      .add(PermutationEntropy({11, 2, Normalize::none, {}}));
  feature_set.add(LempelZiv({Threshold::none, true})).add(LempelZiv({Threshold::median, true}));
  feature_set.add(ShannonEntropy({Estimator::plugin, {}, 3, {}}))
      .add(MultiscaleEntropy({3, {}, true}));
  feature_set.add(MultiscaleEntropy({3, DispersionOptions{}, false}));
  feature_set.add(FuzzyEntropy())
      .add(FuzzyEntropy({3, 0.2, {}, 1.5, 2, {}}))
      .add(StatisticalComplexity());
  feature_set.add(CrossSampleEntropy()).add(ApproximateEntropy({3, 0.5, {}, {}, 4}));
  feature_set.add(
      MultiscaleEntropy({3, PermutationOptions{7, 1, Normalize::none, {}, true}, false, true}));
  feature_set.add(DispersionEntropy({2, 6, 1, false, {}, Partition::quantile}));
  const FeatureSet original = feature_set;
  for (const Index n : {2100, 0, 1, 2, 3, 4, 5, 7, 12, 13, 20, 33, 49, 64, 97, 101, 129, 513, 9}) {
    Eigen::MatrixXd x = make_noise(3, n, static_cast<unsigned>(n));
    for (Index t = 0; t < n; ++t) {
      x(1, t) = std::round(2 * x(1, t));
      x(2, t) = std::sin(static_cast<double>(t) / 40);
    }
    for (const double last : {1.0, 1e9, detail::nan}) {
      if (n != 0) x(0, n - 1) = last;
      VectorXd reused(feature_set.column_count(3, static_cast<Size>(n)));
      VectorXd fresh(reused.size());
      CHECK(feature_set.compute(Samples::of(x), reused.data()) ==
            FeatureSet(original).compute(Samples::of(x), fresh.data()));
      CHECK(is_identical(reused, fresh));
    }
  }
}

}  // namespace
