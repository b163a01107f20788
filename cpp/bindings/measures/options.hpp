#pragma once

#include "../binding.hpp"
#include "fracspan/mtecm_options.hpp"

// Option readers that several binding files share.
namespace fracspan::python {

/// Reads a list of real numbers; a single number is a list of one.
inline std::vector<double> read_real_list(const Argument& argument) {
  std::vector<double> values;
  for (const Argument& item : argument.items()) values.push_back(item.as_double("real numbers"));
  return values;
}

inline void read_estimator(const KeywordArguments& arguments, Estimator& target) {
  arguments["estimator"].read_enum(
      target, {"plugin", "miller_madow", "chao_shen", "schurmann_grassberger"});
}

inline void read_partition(const KeywordArguments& arguments, Partition& target) {
  arguments["partition"].read_enum(target, {"normal", "quantile"});
}

inline MtecmOptions read_mtecm_options(const KeywordArguments& arguments) {
  MtecmOptions options;
  arguments["alpha"].read_into(options.alpha);
  arguments["m"].read_into(options.m);
  arguments["classes"].read_into(options.classes);
  arguments["spans"].read_into(options.spans);
  read_partition(arguments, options.partition);
  arguments["center"].read_into(options.center);
  arguments["memory"].read_into(options.memory);
  read_estimator(arguments, options.estimator);
  arguments["pseudocount"].read_into(options.pseudocount);
  arguments["pairs"].read_enum(options.pairs, {"mean", "paper"});
  arguments["amplitude"].read_enum(options.amplitude,
                                   {"mean_log", "log_variance", "variance", nullptr});
  arguments["per_channel"].read_into(options.per_channel);
  arguments["relative_to_chance"].read_into(options.relative_to_chance);
  return options;
}

/// Prepends an "alpha" axis if `alpha` is a sequence.
inline std::vector<Axis> prepend_alpha_axis(const KeywordArguments& arguments,
                                            std::vector<Axis> axes) {
  const Argument alpha = arguments["alpha"];
  if (alpha.is_list()) axes.insert(axes.begin(), {"alpha", alpha.items().size()});
  return axes;
}

}  // namespace fracspan::python
