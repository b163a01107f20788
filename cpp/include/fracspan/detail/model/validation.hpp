#pragma once

#include <cmath>
#include <limits>

#include "fracspan/detail/common/validation.hpp"
#include "fracspan/detail/model/errors.hpp"
#include "fracspan/detail/model/parameters.hpp"

// A checksum shows only that a file is unchanged. These checks make any file safe to evaluate.
namespace fracspan::detail::model {

/// Validates the fields that every task has.
inline void validate_common_fields(const Parameters& p) {
  const Size input_channel_count = p.input_channel_count();
  validate_field(p.channel_names.empty() || p.channel_names.size() == input_channel_count,
                 "channel_names");
  validate_field(p.units.empty() || p.units.size() == input_channel_count, "units");
  const Size signal_count = p.preprocessing.signal_channels.size();
  validate_field(p.output_channel_names.empty() || p.output_channel_names.size() == signal_count,
                 "output_channel_names");
  validate_field(p.preprocessing.filter_sections.size() <= 1024 * section_size, "filter_sections");
  validate_field(p.rate >= 0 && std::isfinite(p.rate), "rate");
  validate_field(
      p.min_length >= 1 && p.min_length <= p.window_length && p.window_length <= p.max_length,
      "window_length");
  validate_field(p.max_length <= max_sample_count, "max_length");
  validate_field(std::isfinite(p.threshold), "threshold");
  validate_field(p.false_alarm_rate >= 0 && p.false_alarm_rate <= 0.5, "false_alarm_rate");

  validate_field(p.head_count() != 0, "head_factors");
  validate_list(p.head_factors, "head_factors", p.head_count(), 1e-100, 1e100);
  Size score_count = 0;
  for (const std::int32_t count : p.held_out_counts) {
    validate_field(count == 0 || count >= 2, "held_out_counts");
    score_count += static_cast<Size>(count);
  }
  validate_field(p.held_out_counts.empty() || p.held_out_counts.size() == p.head_count(),
                 "held_out_counts");
  validate_list(p.held_out_scores, "held_out_scores", score_count);
}

inline void validate_conditioning(const Parameters& p) {
  const Size count = p.channel_count();
  validate_field(count != 0, "channel_offsets");
  const Size signal_count = p.preprocessing.signal_channels.size();
  validate_field(signal_count == 0 || signal_count == count, "signal_channels");
  validate_list(p.channel_offsets, "channel_offsets", count);
  validate_list(p.channel_scales, "channel_scales", count,
                std::numeric_limits<double>::denorm_min());
  validate_list(p.min_half_ranges, "min_half_ranges", count, 0);
  validate_list(p.max_half_ranges, "max_half_ranges", count, 0, infinity);
  validate_list(p.min_finite_counts, "min_finite_counts", count, 0);
  validate_list(p.max_missing_fractions, "max_missing_fractions",
                p.max_missing_fractions.empty() ? 0 : count, 0, 1);
  validate_field(p.crop_length >= 0, "crop_length");
  validate_field(p.min_usable_length >= 0 && p.min_usable_length <= p.min_length,
                 "min_usable_length");
  validate_field(p.max_usable_length == 0 || p.max_usable_length == p.max_length,
                 "max_usable_length");
}

/// Validates all fields of the filter banks except `bit_thresholds`, which fitting derives from
/// them.
inline void validate_filter_banks(const Parameters& p) {
  validate_list(p.view_bit_counts, "view_bit_counts", bank_view_count, 1, 8);
  const Size bank_count = p.bank_count();
  const Size input_count = bank_count * bank_input_count;
  validate_field(bank_count <= 4096, "bank_padding");
  validate_list(p.bank_padding, "bank_padding", bank_count, 0, 1);
  validate_list(p.input_channels, "input_channels", input_count, 0,
                static_cast<double>(p.channel_count() - 1));
  validate_list(p.input_differences, "input_differences", input_count, 0, 1);
  validate_list(p.input_dilations, "input_dilations", input_count, 1,
                static_cast<double>(p.max_length));
  validate_list(p.taps, "taps", bank_count * bank_filter_count * filter_tap_count, -max_tap_value,
                max_tap_value);
  validate_list(p.filter_pairs, "filter_pairs", 2 * bank_count * p.bank_bit_count(), 0,
                bank_filter_count - 1);
}

/// The bounds limit the measures' time and memory. Their constructors validate the rest.
inline void validate_measures(const Parameters& p) {
  validate_field(p.interval_orders.size() <= 16, "interval_orders");
  validate_field(p.interval_depth >= 1 && p.interval_depth <= 8, "interval_depth");
  validate_field(p.interval_quantiles >= 1 && p.interval_quantiles <= 256, "interval_quantiles");
  validate_field(p.mtecm_orders.size() <= 16, "mtecm_orders");
  validate_field(p.mtecm_m >= 1 && p.mtecm_m <= 6, "mtecm_m");
  validate_field(p.mtecm_classes >= 2 && p.mtecm_classes <= 6, "mtecm_classes");
  validate_field(p.mtecm_spans >= 1 && p.mtecm_spans <= 64, "mtecm_spans");
  validate_field(p.cmfts_columns.size() <= 64, "cmfts_columns");
}

inline void validate_covariance(const Parameters& p) {
  const Size band_count = p.covariance_dimensions.size();
  validate_field(band_count <= 64, "covariance_dimensions");
  validate_list(p.covariance_dimensions, "covariance_dimensions", band_count, 1,
                max_covariance_dimension);
  validate_list(p.covariance_bands, "covariance_bands", 2 * band_count, 0, 0.5);
  Size row_count = 0;
  for (const std::int32_t dimension : p.covariance_dimensions) {
    row_count += static_cast<Size>(dimension);
  }
  validate_list(p.covariance_whitening, "covariance_whitening", row_count * p.channel_count(),
                -1e50, 1e50);
  validate_field(p.covariance_shrinkage >= 0 && p.covariance_shrinkage <= 1,
                 "covariance_shrinkage");
}

/// Validates the fields that a FeatureMap reads.
inline void validate_features(const Parameters& p) {
  validate_conditioning(p);
  validate_filter_banks(p);
  validate_list(p.bit_thresholds, "bit_thresholds", p.bank_count() * p.bank_bit_count());
  validate_measures(p);
  validate_covariance(p);
}

/// Validates the linear heads for rows of `column_count` features, `ranked_count` of them ranked.
inline void validate_heads(const Parameters& p, Size column_count, Size ranked_count) {
  validate_field(
      p.has_task(Task::classify) || p.has_task(Task::regress) || p.has_task(Task::novelty), "task");
  const Size head_count = p.head_count();
  const Size output_count = p.output_count();
  validate_field(head_count == 1 || p.has_task(Task::novelty), "head_factors");
  validate_field(output_count != 0 && (output_count == 1 || !p.has_task(Task::regress)), "biases");
  validate_list(p.biases, "biases", head_count * output_count, -1e300, 1e300);
  validate_field(p.classes.size() == (p.has_task(Task::classify) ? output_count : 0), "classes");

  // These bounds and that of `rank_overshoot` keep every single-precision sum finite.
  const Size total_count = saturating_product(head_count, column_count);
  validate_field(column_count != 0, "column_means");
  validate_list(p.column_means, "column_means", total_count, -1e3, 1e3);
  validate_list(p.column_scales, "column_scales", total_count, 0, 1e9);
  validate_list(p.weights, "weights", saturating_product(total_count, output_count), -1e15, 1e15);
  validate_list(p.knots, "knots", head_count * rank_knot_count * ranked_count, -1e31, 1e31);
  for (Size row = 0; row < head_count * rank_knot_count; ++row) {
    if (row % rank_knot_count == 0) continue;
    for (Size i = row * ranked_count; i < (row + 1) * ranked_count; ++i) {
      validate_field(p.knots[i] > p.knots[i - ranked_count], "knots");
    }
  }
  validate_field(p.rank_overshoot >= 0 && p.rank_overshoot <= 100, "rank_overshoot");
  validate_field(std::isfinite(p.target_scale), "target_scale");
}

}  // namespace fracspan::detail::model
