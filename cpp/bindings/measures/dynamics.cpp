#include <cmath>

#include "../binding.hpp"
#include "fracspan/correlation_dimension.hpp"
#include "fracspan/correlation_sum.hpp"
#include "fracspan/delay_embedding.hpp"
#include "fracspan/divergence_curve.hpp"
#include "fracspan/embedding_delay.hpp"
#include "fracspan/embedding_dimension.hpp"
#include "fracspan/lyapunov_exponent.hpp"
#include "fracspan/multivariate_sample_entropy.hpp"
#include "fracspan/recurrence_image.hpp"
#include "fracspan/recurrence_quantification.hpp"

namespace fracspan::python {
namespace {

/// Also accepts a float with an integer value, as embedding_delay and embedding_dimension return.
std::int64_t as_integral(const Argument& argument) {
  const double value = argument.as_double("an integer");
  if (value != std::trunc(value)) argument.throw_value_error("an integer");
  return std::abs(value) < 0x1p53 ? static_cast<std::int64_t>(value) : argument.as_int();
}

std::optional<std::int64_t> as_optional_integral(const Argument& argument) {
  if (argument.is_none()) return std::nullopt;
  return as_integral(argument);
}

std::vector<double> as_radii(const Argument& argument) {
  std::vector<double> radii;
  for (const Argument& radius : argument.items()) radii.push_back(radius.as_double("real numbers"));
  return radii;
}

template <class Options>
Options read_embedding_options(const KeywordArguments& arguments) {
  Options options;
  options.m = as_integral(arguments["m"]);
  options.delay = as_optional_integral(arguments["delay"]);
  options.theiler_window = as_optional_integral(arguments["theiler_window"]);
  return options;
}

LyapunovOptions read_lyapunov_options(const KeywordArguments& arguments) {
  auto options = read_embedding_options<LyapunovOptions>(arguments);
  arguments["rate"].read_into(options.rate);
  if (const Argument range = arguments["fit_range"]; !range.is_none()) {
    const std::vector<Argument> ends = range.items();
    if (ends.size() != 2) range.throw_value_error("a pair of steps (first, last)");
    options.fit_range = {{ends[0].as_int("integers"), ends[1].as_int("integers")}};
  }
  return options;
}

CorrelationDimensionOptions read_correlation_options(const KeywordArguments& arguments) {
  auto options = read_embedding_options<CorrelationDimensionOptions>(arguments);
  if (!arguments["radii"].is_none()) options.radii = as_radii(arguments["radii"]);
  return options;
}

RecurrenceOptions read_recurrence_options(const KeywordArguments& arguments) {
  RecurrenceOptions options;
  options.m = as_integral(arguments["m"]);
  options.delay = as_integral(arguments["delay"]);
  options.theiler_window = as_integral(arguments["theiler_window"]);
  arguments["tolerance"].read_into(options.tolerance);
  arguments["recurrence_rate"].read_into(options.recurrence_rate);
  // Python passes None instead of the default `r` if another threshold is set.
  if (!options.tolerance && !options.recurrence_rate) {
    arguments["r"].read_into(options.r);
  } else if (!arguments["r"].is_none() || (options.tolerance && options.recurrence_rate)) {
    detail::throw_invalid_argument(
        "pass only one of `r=`, `tolerance=` and `recurrence_rate=`: each sets the threshold");
  }
  arguments["alpha"].read_into(options.alpha);
  arguments["min_length"].read_into(options.min_length);
  arguments["center"].read_into(options.center);
  arguments["memory"].read_into(options.memory);
  arguments["base"].read_into(options.base);
  return options;
}

const Binding bind_delay_embedding(DelayEmbedding::name, [](const KeywordArguments& arguments) {
  const DelayEmbeddingOptions options{as_integral(arguments["m"]), as_integral(arguments["delay"])};
  return make_series_handle(DelayEmbedding(options),
                            {{"coordinate", options.m}, {"vector", Axis::rest}});
});

const Binding bind_embedding_delay(EmbeddingDelay::name, [](const KeywordArguments& arguments) {
  EmbeddingDelayOptions options;
  arguments["method"].read_enum(options.method, {"mutual_information", "autocorrelation"});
  arguments["max_delay"].read_into(options.max_delay);
  return make_series_handle(EmbeddingDelay(options));
});

const Binding bind_embedding_dimension(
    EmbeddingDimension::name, [](const KeywordArguments& arguments) {
      EmbeddingDimensionOptions options;
      options.delay = as_optional_integral(arguments["delay"]);
      options.theiler_window = as_optional_integral(arguments["theiler_window"]);
      arguments["max_m"].read_into(options.max_m);
      arguments["false_fraction"].read_into(options.false_fraction);
      return make_series_handle(EmbeddingDimension(options));
    });

const Binding bind_divergence_curve(DivergenceCurve::name, [](const KeywordArguments& arguments) {
  return make_series_handle(DivergenceCurve(arguments["steps"].as_int(),
                                            read_embedding_options<EmbeddingOptions>(arguments)),
                            {{"step", Axis::rest}});
});

const Binding bind_lyapunov_exponent(LyapunovExponent::name, [](const KeywordArguments& arguments) {
  return make_series_handle(LyapunovExponent(read_lyapunov_options(arguments)));
});

const Binding bind_lyapunov_fit("lyapunov_fit", [](const KeywordArguments& arguments) {
  return make_series_handle(LyapunovExponent(read_lyapunov_options(arguments), true),
                            {{"value", Axis::rest}});
});

const Binding bind_correlation_sum(CorrelationSum::name, [](const KeywordArguments& arguments) {
  return make_series_handle(CorrelationSum(as_radii(arguments["radii"]),
                                           read_embedding_options<EmbeddingOptions>(arguments)),
                            {{"radius", Axis::rest}});
});

const Binding bind_correlation_dimension(CorrelationDimension::name,
                                         [](const KeywordArguments& arguments) {
                                           return make_series_handle(CorrelationDimension(
                                               read_correlation_options(arguments)));
                                         });

const Binding bind_correlation_fit("correlation_fit", [](const KeywordArguments& arguments) {
  return make_series_handle(CorrelationDimension(read_correlation_options(arguments), true),
                            {{"value", Axis::rest}});
});

const Binding bind_recurrence_quantification(
    RecurrenceQuantification::name, [](const KeywordArguments& arguments) {
      return make_series_handle(RecurrenceQuantification(read_recurrence_options(arguments)),
                                {{"statistic", Axis::rest}});
    });

const Binding bind_recurrence_image(RecurrenceImage::name, [](const KeywordArguments& arguments) {
  return make_series_handle(
      RecurrenceImage(read_recurrence_options(arguments), arguments["max_size"].as_int()),
      {{"pixel", Axis::rest}});
});

const Binding bind_multivariate_sample_entropy(
    MultivariateSampleEntropy::name, [](const KeywordArguments& arguments) {
      MultivariateSampleOptions options;
      options.m = as_integral(arguments["m"]);
      options.delay = as_integral(arguments["delay"]);
      arguments["r"].read_into(options.r);
      arguments["tolerance"].read_into(options.tolerance);
      arguments["base"].read_into(options.base);
      if (options.r && options.tolerance) {
        detail::throw_invalid_argument("pass `r=` or `tolerance=`, not both");
      }
      return make_case_handle(MultivariateSampleEntropy(options), {});
    });

}  // namespace
}  // namespace fracspan::python
