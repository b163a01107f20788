#include "fracspan/mtecm.hpp"

#include "fracspan/fracdiff.hpp"
#include "fracspan/mtecm_features.hpp"
#include "fracspan/ordinal_transition_entropy.hpp"
#include "fracspan/state_space.hpp"
#include "fracspan/symbolize.hpp"
#include "fracspan/transition_divergence.hpp"
#include "fracspan/transition_entropy.hpp"
#include "options.hpp"

namespace fracspan::python {
namespace {

const Binding bind_fracdiff(FracDiff::name, [](const KeywordArguments& arguments) {
  FracDiffOptions options;
  arguments["memory"].read_into(options.memory);
  arguments["inverse"].read_into(options.inverse);
  return make_series_handle(FracDiff(arguments["alpha"].as_double(), options),
                            {{"time", Axis::time}});
});

const Binding bind_state_space(StateSpace::name, [](const KeywordArguments& arguments) {
  const MtecmOptions options = read_mtecm_options(arguments);
  return make_series_handle(
      StateSpace(options),
      prepend_alpha_axis(arguments, {{"coordinate", options.m}, {"time", Axis::time}}));
});

const Binding bind_symbolize(Symbolize::name, [](const KeywordArguments& arguments) {
  return make_series_handle(Symbolize(read_mtecm_options(arguments)),
                            prepend_alpha_axis(arguments, {{"time", Axis::time}}));
});

const Binding bind_transition_entropy(
    TransitionEntropy::name, [](const KeywordArguments& arguments) {
      const MtecmOptions options = read_mtecm_options(arguments);
      return make_series_handle(TransitionEntropy(options),
                                prepend_alpha_axis(arguments, {{"span", options.spans.size()}}));
    });

MeasureHandle make_divergence_handle(const KeywordArguments& arguments) {
  const MtecmOptions options = read_mtecm_options(arguments);
  const std::vector<Axis> axes{
      {"span", options.spans.size()}, {"from", Axis::channels}, {"to", Axis::channels}};
  return make_case_handle(TransitionDivergence(options), prepend_alpha_axis(arguments, axes));
}

const Binding bind_transition_divergence(TransitionDivergence::name, make_divergence_handle);

const Binding bind_mtecm(Mtecm::name, [](const KeywordArguments& arguments) {
  const MtecmOptions options = read_mtecm_options(arguments);
  return make_case_handle(
      Mtecm(options),
      prepend_alpha_axis(arguments, {{"component", Size{2}}, {"span", options.spans.size()}}));
});

const Binding bind_mtecm_features(MtecmFeatures::name, [](const KeywordArguments& arguments) {
  return make_case_handle(MtecmFeatures(read_mtecm_options(arguments)), {{"feature", Axis::rest}});
});

const Binding bind_ordinal_transition_entropy(
    OrdinalTransitionEntropy::name, [](const KeywordArguments& arguments) {
      OrdinalTransitionOptions options;
      arguments["order"].read_into(options.order);
      arguments["delay"].read_into(options.delay);
      arguments["spans"].read_into(options.spans);
      arguments["normalize"].read_into(options.normalize);
      arguments["relative_to_chance"].read_into(options.relative_to_chance);
      arguments["base"].read_into(options.base);
      read_estimator(arguments, options.estimator);
      return make_series_handle(OrdinalTransitionEntropy(options),
                                {{"span", options.spans.size()}});
    });

}  // namespace
}  // namespace fracspan::python
