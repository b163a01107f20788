#include "fracspan/lempel_ziv.hpp"
#include "fracspan/shannon_entropy.hpp"
#include "options.hpp"

namespace fracspan::python {
namespace {

const Binding bind_shannon_entropy(ShannonEntropy::name, [](const KeywordArguments& arguments) {
  ShannonOptions options;
  read_estimator(arguments, options.estimator);
  arguments["bins"].read_into(options.bins);
  arguments["word"].read_into(options.word);
  arguments["base"].read_into(options.base);
  return make_series_handle(ShannonEntropy(options));
});

const Binding bind_lempel_ziv(LempelZiv::name, [](const KeywordArguments& arguments) {
  LempelZivOptions options;
  arguments["normalize"].read_into(options.normalize);
  const Argument threshold = arguments["threshold"];
  if (threshold.is_string() || threshold.is_none()) {
    options.threshold = static_cast<Threshold>(
        threshold.as_choice_index({"mean", "median", nullptr}, "or a number"));
  } else {
    options.threshold = threshold.as_double("'mean', 'median', None or a number");
  }
  return make_series_handle(LempelZiv(options));
});

}  // namespace
}  // namespace fracspan::python
