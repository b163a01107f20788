#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fracspan/detail/anomaly/parameters.hpp"
#include "fracspan/preprocessing.hpp"

namespace fracspan {

enum class Task : std::uint8_t { classify, regress, novelty, anomaly };

namespace detail::model {

inline constexpr std::uint32_t latest_format_version = 2;

// A filter bank applies two filters to each of four inputs, and groups its bits into four views.
inline constexpr Size bank_input_count = 4, bank_filter_count = 8, bank_view_count = 4;
inline constexpr Size filter_tap_count = 9;
inline constexpr std::int32_t max_tap_value = 16;
inline constexpr Size rank_knot_count = 9;
inline constexpr Size max_covariance_dimension = 64;

/// The contents of a model file. docs/model-file.md defines each field.
struct Parameters {
  using Int32Vector = std::vector<std::int32_t>;
  using DoubleVector = std::vector<double>;
  using FloatVector = std::vector<float>;
  using StringVector = std::vector<std::string>;

  /// From the header. A file is rewritten in the version that it was read in.
  std::uint32_t format_version = latest_format_version;

  // Every task.
  std::int64_t task = 0;
  StringVector classes;
  std::string class_type, unknown_label, unknown_type;
  StringVector channel_names, units;
  double rate = 0;
  std::int64_t window_length = 1, min_length = 1, max_length = 1;

  PreprocessingParameters preprocessing;
  StringVector output_channel_names;

  // Alarms.
  double threshold = 0, false_alarm_rate = 0;
  DoubleVector held_out_scores;
  Int32Vector held_out_counts;

  // Conditioning of a case. The defaults of the last three fields disable their rules.
  std::int64_t trims_padding = 1, crop_length = 0, keeps_amplitude = 1;
  DoubleVector channel_offsets, channel_scales, min_half_ranges, max_half_ranges, min_finite_counts;
  std::int64_t min_usable_length = 0, max_usable_length = 0;
  DoubleVector max_missing_fractions;

  // Filter banks.
  Int32Vector view_bit_counts, bank_padding, input_channels, input_differences, input_dilations;
  Int32Vector taps, filter_pairs;
  FloatVector bit_thresholds;

  // Measures.
  DoubleVector interval_orders;
  std::int64_t interval_spectrum = 0, interval_depth = 1, interval_quantiles = 1;
  DoubleVector mtecm_orders;
  std::int64_t mtecm_m = 4, mtecm_classes = 4, mtecm_spans = 10;
  double mtecm_pseudocount = 0.5;
  StringVector cmfts_columns;

  // Spatial covariance.
  DoubleVector covariance_bands;
  Int32Vector covariance_dimensions;
  DoubleVector covariance_whitening;
  double covariance_shrinkage = 0;

  // Linear heads, concatenated. Only an updated novelty model has more than one.
  double rank_overshoot = 0;
  FloatVector knots, column_means, column_scales, weights;
  DoubleVector biases, head_factors{1.0};
  double target_scale = 1;

  anomaly::Parameters anomaly;

  bool has_task(Task expected) const { return task == static_cast<std::int64_t>(expected); }
  /// The number of channels before the reference.
  Size input_channel_count() const {
    return preprocessing.signal_channels.empty() && channel_count() != 0 ? channel_count()
                                                                         : units.size();
  }
  /// The number of channels that the features read.
  Size channel_count() const { return channel_offsets.size(); }
  Size bank_count() const { return bank_padding.size(); }
  Size head_count() const { return head_factors.size(); }
  /// The number of outputs of each head.
  Size output_count() const { return biases.size() / head_count(); }

  Size bank_bit_count() const {
    Size total = 0;
    for (const std::int32_t bit_count : view_bit_counts) total += static_cast<Size>(bit_count);
    return total;
  }

  Size state_column_count() const {
    Size total = 0;
    for (const std::int32_t bit_count : view_bit_counts) total += Size{1} << bit_count;
    return total * bank_count();
  }

  Size covariance_column_count() const {
    Size total = 0;
    for (const std::int32_t dimension : covariance_dimensions) {
      total += static_cast<Size>(dimension * (dimension + 1) / 2);
    }
    return total;
  }
};

/// Calls visit(name, field) in file order. Any change to a released layout needs a new version.
template <class Fields, class Visit>
void for_each_field(Fields& p, Visit&& visit) {
  visit("task", p.task);
  visit("classes", p.classes);
  visit("class_type", p.class_type);
  visit("unknown_label", p.unknown_label);
  visit("unknown_type", p.unknown_type);
  visit("channel_names", p.channel_names);
  visit("units", p.units);
  visit("rate", p.rate);
  visit("window_length", p.window_length);
  visit("min_length", p.min_length);
  visit("max_length", p.max_length);
  visit("trims_padding", p.trims_padding);
  visit("crop_length", p.crop_length);
  visit("keeps_amplitude", p.keeps_amplitude);
  visit("channel_offsets", p.channel_offsets);
  visit("channel_scales", p.channel_scales);
  visit("min_half_ranges", p.min_half_ranges);
  visit("max_half_ranges", p.max_half_ranges);
  visit("min_finite_counts", p.min_finite_counts);
  visit("view_bit_counts", p.view_bit_counts);
  visit("bank_padding", p.bank_padding);
  visit("input_channels", p.input_channels);
  visit("input_differences", p.input_differences);
  visit("input_dilations", p.input_dilations);
  visit("taps", p.taps);
  visit("filter_pairs", p.filter_pairs);
  visit("bit_thresholds", p.bit_thresholds);
  visit("interval_orders", p.interval_orders);
  visit("interval_spectrum", p.interval_spectrum);
  visit("interval_depth", p.interval_depth);
  visit("interval_quantiles", p.interval_quantiles);
  visit("mtecm_orders", p.mtecm_orders);
  visit("mtecm_m", p.mtecm_m);
  visit("mtecm_classes", p.mtecm_classes);
  visit("mtecm_spans", p.mtecm_spans);
  visit("mtecm_pseudocount", p.mtecm_pseudocount);
  visit("cmfts_columns", p.cmfts_columns);
  visit("rank_overshoot", p.rank_overshoot);
  visit("knots", p.knots);
  visit("column_means", p.column_means);
  visit("column_scales", p.column_scales);
  visit("weights", p.weights);
  visit("biases", p.biases);
  visit("target_scale", p.target_scale);
  visit("threshold", p.threshold);
  if (p.format_version < 2) return;

  visit("signal_channels", p.preprocessing.signal_channels);
  visit("reference_channels", p.preprocessing.reference_channels);
  visit("common_channels", p.preprocessing.common_channels);
  visit("filter_sections", p.preprocessing.filter_sections);
  visit("response_length", p.preprocessing.response_length);
  visit("peak_to_peak_limits", p.preprocessing.peak_to_peak_limits);
  visit("output_channel_names", p.output_channel_names);
  visit("min_usable_length", p.min_usable_length);
  visit("max_usable_length", p.max_usable_length);
  visit("max_missing_fractions", p.max_missing_fractions);
  visit("covariance_bands", p.covariance_bands);
  visit("covariance_dimensions", p.covariance_dimensions);
  visit("covariance_whitening", p.covariance_whitening);
  visit("covariance_shrinkage", p.covariance_shrinkage);
  visit("head_factors", p.head_factors);
  visit("false_alarm_rate", p.false_alarm_rate);
  visit("held_out_scores", p.held_out_scores);
  visit("held_out_counts", p.held_out_counts);
  if (p.has_task(Task::anomaly)) anomaly::for_each_field(p.anomaly, visit);
}

}  // namespace detail::model
}  // namespace fracspan
