#include "../binding.hpp"
#include "fracspan/amplitude.hpp"
#include "fracspan/hjorth.hpp"
#include "fracspan/interval_features.hpp"
#include "fracspan/moments.hpp"
#include "fracspan/stationary_order.hpp"
#include "fracspan/zero_crossings.hpp"

namespace fracspan::python {
namespace {

const Binding bind_skewness(Skewness::name, [](const KeywordArguments& /*arguments*/) {
  return make_series_handle(Skewness());
});

const Binding bind_kurtosis(Kurtosis::name, [](const KeywordArguments& /*arguments*/) {
  return make_series_handle(Kurtosis());
});

AmplitudeOptions read_amplitude_options(const KeywordArguments& arguments) {
  AmplitudeOptions options;
  arguments["center"].read_into(options.center);
  return options;
}

const Binding bind_rms(Rms::name, [](const KeywordArguments& arguments) {
  return make_series_handle(Rms(read_amplitude_options(arguments)));
});

const Binding bind_crest_factor(CrestFactor::name, [](const KeywordArguments& arguments) {
  return make_series_handle(CrestFactor(read_amplitude_options(arguments)));
});

const Binding bind_line_length(LineLength::name, [](const KeywordArguments& arguments) {
  LineLengthOptions options;
  arguments["normalize"].read_into(options.normalize);
  return make_series_handle(LineLength(options));
});

const Binding bind_zero_crossings(ZeroCrossings::name, [](const KeywordArguments& arguments) {
  CrossingOptions options;
  arguments["normalize"].read_into(options.normalize);
  const Argument threshold = arguments["threshold"];
  if (threshold.is_string()) {
    threshold.as_choice_index({"mean"}, "or a number");
    options.threshold.reset();
  } else {
    options.threshold = threshold.as_double("'mean' or a number");
  }
  return make_series_handle(ZeroCrossings(options));
});

const Binding bind_hjorth(Hjorth::name, [](const KeywordArguments& arguments) {
  HjorthOptions options;
  arguments["rate"].read_into(options.rate);
  return make_series_handle(Hjorth(options), {{"parameter", Size{2}}});
});

const Binding bind_stationary_order(StationaryOrder::name, [](const KeywordArguments& arguments) {
  StationaryOptions options;
  arguments["step"].read_into(options.step);
  arguments["lags"].read_into(options.lags);
  return make_series_handle(StationaryOrder(options));
});

const Binding bind_interval_features(IntervalFeatures::name, [](const KeywordArguments& arguments) {
  IntervalOptions options;
  arguments["alpha"].read_into(options.alpha);
  arguments["spectrum"].read_into(options.spectrum);
  arguments["depth"].read_into(options.depth);
  arguments["quantiles"].read_into(options.quantiles);
  return make_series_handle(IntervalFeatures(options), {{"feature", Axis::rest}});
});

}  // namespace
}  // namespace fracspan::python
