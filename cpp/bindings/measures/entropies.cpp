#include "fracspan/approximate_entropy.hpp"
#include "fracspan/attention_entropy.hpp"
#include "fracspan/bubble_entropy.hpp"
#include "fracspan/cmfts.hpp"
#include "fracspan/cross_sample_entropy.hpp"
#include "fracspan/fisher_information.hpp"
#include "fracspan/forbidden_patterns.hpp"
#include "fracspan/multiscale_entropy.hpp"
#include "fracspan/multivariate_dispersion_entropy.hpp"
#include "fracspan/phase_entropy.hpp"
#include "fracspan/slope_entropy.hpp"
#include "fracspan/statistical_complexity.hpp"
#include "options.hpp"

namespace fracspan::python {
namespace {

template <class Options = TemplateOptions>
Options read_template_options(const KeywordArguments& arguments) {
  Options options;
  arguments["m"].read_into(options.m);
  arguments["tolerance"].read_into(options.tolerance);
  // Python passes None instead of the default `r` if `tolerance` is set.
  if (!options.tolerance) {
    arguments["r"].read_into(options.r);
  } else if (!arguments["r"].is_none()) {
    detail::throw_invalid_argument(
        "pass `r=` or `tolerance=`, not both: r is in standard deviations, and tolerance is in the "
        "signal's unit");
  }
  arguments["delay"].read_into(options.delay);
  arguments["base"].read_into(options.base);
  return options;
}

FuzzyOptions read_fuzzy_options(const KeywordArguments& arguments) {
  auto options = read_template_options<FuzzyOptions>(arguments);
  arguments["power"].read_into(options.power);
  return options;
}

DispersionOptions read_dispersion_options(const KeywordArguments& arguments) {
  DispersionOptions options;
  arguments["m"].read_into(options.m);
  arguments["classes"].read_into(options.classes);
  arguments["delay"].read_into(options.delay);
  arguments["normalize"].read_into(options.normalize);
  arguments["base"].read_into(options.base);
  read_partition(arguments, options.partition);
  return options;
}

PermutationOptions read_permutation_options(const KeywordArguments& arguments) {
  PermutationOptions options;
  arguments["order"].read_into(options.order);
  arguments["delay"].read_into(options.delay);
  arguments["base"].read_into(options.base);
  arguments["weighted"].read_into(options.weighted);
  const Argument normalize = arguments["normalize"];
  if (normalize.is_bool()) {
    options.normalize = normalize.as_bool() ? Normalize::maximum : Normalize::none;
  } else if (normalize.is_string() && normalize.as_string() == "per_symbol") {
    options.normalize = Normalize::per_symbol;
  } else {
    normalize.throw_value_error("True, False or 'per_symbol'");
  }
  return options;
}

const Binding bind_sample_entropy(SampleEntropy::name, [](const KeywordArguments& arguments) {
  return make_series_handle(SampleEntropy(read_template_options(arguments)));
});

const Binding bind_approximate_entropy(ApproximateEntropy::name,
                                       [](const KeywordArguments& arguments) {
                                         return make_series_handle(
                                             ApproximateEntropy(read_template_options(arguments)));
                                       });

const Binding bind_fuzzy_entropy(FuzzyEntropy::name, [](const KeywordArguments& arguments) {
  return make_series_handle(FuzzyEntropy(read_fuzzy_options(arguments)));
});

const Binding bind_cross_sample_entropy(
    CrossSampleEntropy::name, [](const KeywordArguments& arguments) {
      bool as_columns = false;
      arguments["as_columns"].read_into(as_columns);
      const CrossSampleEntropy measure(read_template_options(arguments), as_columns);
      if (as_columns) return make_case_handle(measure, {{"feature", Axis::rest}});
      return make_case_handle(measure, {{"from", Axis::channels}, {"to", Axis::channels}});
    });

const Binding bind_dispersion_entropy(DispersionEntropy::name,
                                      [](const KeywordArguments& arguments) {
                                        return make_series_handle(
                                            DispersionEntropy(read_dispersion_options(arguments)));
                                      });

const Binding bind_permutation_entropy(PermutationEntropy::name,
                                       [](const KeywordArguments& arguments) {
                                         return make_series_handle(PermutationEntropy(
                                             read_permutation_options(arguments)));
                                       });

const Binding bind_forbidden_patterns(ForbiddenPatterns::name,
                                      [](const KeywordArguments& arguments) {
                                        ForbiddenOptions options;
                                        arguments["order"].read_into(options.order);
                                        arguments["delay"].read_into(options.delay);
                                        arguments["normalize"].read_into(options.normalize);
                                        return make_series_handle(ForbiddenPatterns(options));
                                      });

MeasureHandle make_complexity_handle(const KeywordArguments& arguments) {
  ComplexityOptions options;
  arguments["order"].read_into(options.order);
  arguments["delay"].read_into(options.delay);
  return make_series_handle(StatisticalComplexity(options));
}

const Binding bind_statistical_complexity(StatisticalComplexity::name, make_complexity_handle);

const Binding bind_fisher_information(FisherInformation::name,
                                      [](const KeywordArguments& arguments) {
                                        FisherOptions options;
                                        arguments["order"].read_into(options.order);
                                        arguments["delay"].read_into(options.delay);
                                        return make_series_handle(FisherInformation(options));
                                      });

const Binding bind_bubble_entropy(BubbleEntropy::name, [](const KeywordArguments& arguments) {
  BubbleOptions options;
  arguments["m"].read_into(options.m);
  arguments["delay"].read_into(options.delay);
  return make_series_handle(BubbleEntropy(options));
});

const Binding bind_slope_entropy(SlopeEntropy::name, [](const KeywordArguments& arguments) {
  SlopeOptions options;
  arguments["m"].read_into(options.m);
  arguments["delay"].read_into(options.delay);
  arguments["normalize"].read_into(options.normalize);
  arguments["base"].read_into(options.base);
  options.thresholds = read_real_list(arguments["thresholds"]);
  return make_series_handle(SlopeEntropy(options));
});

const Binding bind_attention_entropy(AttentionEntropy::name, [](const KeywordArguments& arguments) {
  AttentionOptions options;
  arguments["base"].read_into(options.base);
  return make_series_handle(AttentionEntropy(options));
});

const Binding bind_phase_entropy(PhaseEntropy::name, [](const KeywordArguments& arguments) {
  PhaseOptions options;
  arguments["sectors"].read_into(options.sectors);
  arguments["delay"].read_into(options.delay);
  arguments["normalize"].read_into(options.normalize);
  arguments["base"].read_into(options.base);
  return make_series_handle(PhaseEntropy(options));
});

const Binding bind_multivariate_dispersion_entropy(
    MultivariateDispersionEntropy::name, [](const KeywordArguments& arguments) {
      return make_case_handle(MultivariateDispersionEntropy(read_dispersion_options(arguments)),
                              {});
    });

const Binding bind_multiscale_entropy(
    MultiscaleEntropy::name, [](const KeywordArguments& arguments) {
      MultiscaleOptions options;
      arguments["scales"].read_into(options.scales);
      arguments["refined"].read_into(options.refined);
      arguments["composite"].read_into(options.composite);
      const Size measure =
          arguments["measure"].as_choice_index({"sample", "dispersion", "permutation", "fuzzy"});
      if (measure == 0) options.measure = read_template_options(arguments);
      if (measure == 1) options.measure = read_dispersion_options(arguments);
      if (measure == 2) options.measure = read_permutation_options(arguments);
      if (measure == 3) options.measure = read_fuzzy_options(arguments);
      return make_series_handle(MultiscaleEntropy(options), {{"scale", options.scales.size()}});
    });

// Cmfts contains the measures above, so a separate file would compile them twice.
const Binding bind_cmfts(Cmfts::name, [](const KeywordArguments& arguments) {
  const std::vector<Axis> axes{{"feature", Axis::rest}};
  if (arguments["columns"].is_none()) return make_series_handle(Cmfts(), axes);
  const std::vector<Argument> values = arguments["columns"].items();
  std::vector<std::string> columns;
  columns.reserve(values.size());
  for (const Argument& column : values)
    columns.push_back(column.as_string("None or names from CMFTS_NAMES"));
  return make_series_handle(Cmfts(columns), axes);
});

}  // namespace
}  // namespace fracspan::python
