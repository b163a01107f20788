// One series, a reusable measure, and a batch on threads.
#include <fracspan/fracspan.hpp>
#include <iostream>

int main() {
  const Eigen::VectorXd noise = Eigen::VectorXd::Random(2000);
  const Eigen::VectorXd sine = Eigen::ArrayXd::LinSpaced(2000, 0, 200).sin();

  fracspan::MtecmOptions options;
  options.alpha = 0.4;
  options.spans = 3;
  const Eigen::VectorXd noise_entropy = fracspan::transition_entropy(noise, options);
  std::cout << "transition entropy of noise: " << noise_entropy.transpose() << '\n';

  // A measure keeps its plans and scratch space, so reuse it in a loop.
  fracspan::TransitionEntropy measure(options);
  Eigen::VectorXd sine_entropy;
  measure(sine, sine_entropy);
  std::cout << "and of a sine: " << sine_entropy.transpose() << '\n';

  // Each row of a matrix is a series.
  fracspan::SampleEntropy sample_entropy;
  const fracspan::Table batch = fracspan::run(sample_entropy, Eigen::MatrixXd::Random(100, 2000));
  std::cout << "mean sample entropy of 100 series: " << batch.mean() << '\n';

  return sine_entropy.maxCoeff() < noise_entropy.minCoeff() && batch.minCoeff() > 2 ? 0 : 1;
}
