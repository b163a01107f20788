#pragma once

#include <fracspan/model.hpp>
#include <random>

/// Returns a two-channel model with every feature family and random weights.
inline fracspan::Model::Parameters make_small_model(fracspan::Task task, std::int64_t window) {
  std::mt19937 generator(1);
  const auto fill_random = [&](auto& values, std::size_t count, int min_value, int max_value,
                               double scale = 1) {
    using Number = typename std::decay_t<decltype(values)>::value_type;
    std::uniform_int_distribution<int> uniform(min_value, max_value);
    while (values.size() < count) values.push_back(static_cast<Number>(uniform(generator) * scale));
  };
  fracspan::Model::Parameters parameters;
  parameters.task = static_cast<std::int64_t>(task);
  if (task == fracspan::Task::classify) parameters.classes = {"low", "medium", "high"};
  parameters.unknown_label = "unknown";
  parameters.window_length = parameters.min_length = parameters.max_length = window;
  parameters.channel_offsets = parameters.min_finite_counts = {0, 0};
  parameters.channel_scales = {1, 2};
  parameters.min_half_ranges = {0.01, 0.01};
  parameters.max_half_ranges = {100, 100};

  constexpr std::size_t bank_count = 2;
  parameters.view_bit_counts = {1, 2, 3, 2};
  parameters.bank_padding = {0, 1};
  fill_random(parameters.input_channels, bank_count * 4, 0, 1);
  fill_random(parameters.input_differences, bank_count * 4, 0, 1);
  fill_random(parameters.input_dilations, bank_count * 4, 1, 5);
  fill_random(parameters.taps, bank_count * 8 * 9, -16, 16);
  fill_random(parameters.filter_pairs, bank_count * 8 * 2, 0, 7);
  fill_random(parameters.bit_thresholds, bank_count * 8, -5, 5);
  parameters.interval_orders = {0, 0.5};
  parameters.interval_spectrum = 1;
  parameters.mtecm_orders = {0.1, 0.4};
  parameters.mtecm_spans = 2;
  parameters.rank_overshoot = 1;
  parameters.covariance_bands = {0, 0.5, 0.25, 0.5};
  parameters.covariance_dimensions = {2, 1};
  parameters.covariance_whitening = {1, 0, 0.5, 2, 1, 1};
  parameters.covariance_shrinkage = 0.1;
  // Like a fitted model, it excludes the template-matching columns.
  for (const std::string name : fracspan::cmfts_names) {
    if (name != "approximate_entropy" && name != "sample_entropy")
      parameters.cmfts_columns.push_back(name);
  }

  const fracspan::detail::model::FeatureMap features(parameters);
  for (const float knot : {-4.F, -2.F, -1.F, 0.F, 0.5F, 1.F, 2.F, 4.F, 8.F}) {
    parameters.knots.insert(parameters.knots.end(), features.ranked_column_count(), knot);
  }
  fill_random(parameters.biases, task == fracspan::Task::regress ? 1 : 3, -3, 3, 0.1);
  fill_random(parameters.column_means, features.column_count(), 0, 4);
  fill_random(parameters.column_scales, features.column_count(), 1, 9, 0.1);
  fill_random(parameters.weights, features.column_count() * parameters.biases.size(), -9, 9, 0.01);
  return parameters;
}
