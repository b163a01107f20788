#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "fracspan/detail/common/validation.hpp"
#include "fracspan/detail/preprocessing/section_filter.hpp"
#include "fracspan/samples.hpp"

namespace fracspan {

/// A reference, a causal filter and an artifact limit, in that order. Empty fields skip a step.
struct PreprocessingParameters {
  /// Marks an output channel whose reference is the mean of `common_channels`.
  static constexpr std::int32_t common_reference = -1;

  /// Output i is input signal_channels[i] minus input reference_channels[i].
  std::vector<std::int32_t> signal_channels, reference_channels;
  /// The inputs whose mean is the common reference. Missing samples are excluded from the mean.
  std::vector<std::int32_t> common_channels;
  /// Second-order sections, six values each: b0, b1, b2, 1, a1, a2.
  std::vector<double> filter_sections;
  /// The length of the filter's impulse response. The filter restarts after a gap this long.
  std::int64_t response_length = 0;
  /// For each output channel, the peak-to-peak value above which a window is rejected.
  std::vector<double> peak_to_peak_limits;
};

/// What remains to be done with one channel of a filtered window.
enum class WindowStatus : std::uint8_t { usable, constant, rejected };

/// `unfiltered` is the same window before the filter. NaN does not count towards the limit.
inline WindowStatus check_window(const double* filtered, const double* unfiltered, Size length,
                                 double peak_to_peak_limit) {
  const auto differs = [&](double value) { return value != unfiltered[0]; };
  if (std::none_of(unfiltered, unfiltered + length, differs)) return WindowStatus::constant;
  if (peak_to_peak_limit == detail::infinity) return WindowStatus::usable;
  double low = detail::infinity, high = -detail::infinity;
  for (Size t = 0; t < length; ++t) {
    low = filtered[t] < low ? filtered[t] : low;
    high = filtered[t] > high ? filtered[t] : high;
  }
  return high - low > peak_to_peak_limit ? WindowStatus::rejected : WindowStatus::usable;
}

/// Applies PreprocessingParameters to a stream. The output does not depend on the chunk sizes, has
/// no added latency, and needs no allocation after construction.
class Preprocessor {
 public:
  Preprocessor(PreprocessingParameters parameters, Size input_channel_count)
      : parameters_(std::move(parameters)),
        input_channel_count_(input_channel_count),
        offset_gain_(validate_and_compute_gain()) {
    if (parameters_.filter_sections.empty()) return;
    const auto restart_gap_length = static_cast<Size>(parameters_.response_length);
    filters_.assign(output_channel_count(), {parameters_.filter_sections, restart_gap_length});
  }

  const PreprocessingParameters& parameters() const { return parameters_; }

  Size output_channel_count() const {
    const Size count = parameters_.signal_channels.size();
    return count != 0 ? count : input_channel_count_;
  }

  /// Restarts the filters. Call it at each discontinuity of the recording.
  void reset() {
    for (detail::SectionFilter& filter : filters_) filter.reset();
  }

  /// Writes one row of chunk.length values for each output channel, `row_stride` apart. If
  /// `unfiltered` is not null, it receives the same rows before the filter, for finish_window.
  void process(const Samples& chunk, double* output, Size row_stride,
               double* unfiltered = nullptr) {
    detail::require(chunk.channels == input_channel_count_, "the chunk's channel count",
                    "that of the preprocessor", chunk.channels);
    for (Size start = 0; start < chunk.length; start += block_length) {
      const Size length = detail::minimum(block_length, chunk.length - start);
      rereference(chunk, start, length, output + start, row_stride);
    }
    for (Size channel = 0; channel < output_channel_count(); ++channel) {
      double* row = output + channel * row_stride;
      if (unfiltered != nullptr) std::copy_n(row, chunk.length, unfiltered + channel * row_stride);
      if (!filters_.empty()) filters_[channel].apply(row, chunk.length);
    }
  }

  /// Makes one channel of a window constant if it was so before the filter, or NaN if it exceeds
  /// its limit.
  WindowStatus finish_window(Size channel, double* filtered, const double* unfiltered,
                             Size length) const {
    const std::vector<double>& limits = parameters_.peak_to_peak_limits;
    const WindowStatus status = check_window(filtered, unfiltered, length,
                                             limits.empty() ? detail::infinity : limits[channel]);
    if (status == WindowStatus::usable || length == 0) return status;
    const bool is_rejected = status == WindowStatus::rejected;
    std::fill_n(filtered, length, is_rejected ? detail::nan : offset_gain_ * unfiltered[0]);
    return status;
  }

 private:
  static constexpr Size block_length = 256;

  double validate_and_compute_gain() const {
    const PreprocessingParameters& p = parameters_;
    const auto validate_indices = [&](const std::vector<std::int32_t>& indices, std::int64_t low) {
      for (const std::int32_t index : indices) {
        detail::require(index >= low && index < static_cast<std::int64_t>(input_channel_count_),
                        "a channel index of the reference", "that of an input channel", index);
      }
    };
    validate_indices(p.signal_channels, 0);
    validate_indices(p.common_channels, 0);
    validate_indices(p.reference_channels, p.common_channels.empty() ? 0 : p.common_reference);
    detail::require(p.reference_channels.size() == p.signal_channels.size(),
                    "the size of reference_channels", "that of signal_channels",
                    p.reference_channels.size());
    const Size limit_count = p.peak_to_peak_limits.size();
    detail::require(limit_count == 0 || limit_count == output_channel_count(),
                    "the size of peak_to_peak_limits", "the output channel count", limit_count);
    detail::require(p.filter_sections.size() % detail::section_size == 0,
                    "the size of filter_sections", "a multiple of 6", p.filter_sections.size());
    if (!p.filter_sections.empty()) detail::require_count("response_length", p.response_length, 1);
    return detail::compute_offset_gain(p.filter_sections);
  }

  void compute_common_reference(const Samples& chunk, Size start, Size length, double* mean) const {
    double samples[block_length], counts[block_length] = {};
    std::fill_n(mean, length, 0.0);
    for (const std::int32_t channel : parameters_.common_channels) {
      chunk.read(static_cast<Size>(channel), start, length, samples);
      for (Size t = 0; t < length; ++t) {
        const bool is_present = std::isfinite(samples[t]);
        mean[t] += is_present ? samples[t] : 0.0;
        counts[t] += is_present ? 1.0 : 0.0;
      }
    }
    for (Size t = 0; t < length; ++t) mean[t] /= counts[t];
  }

  void rereference(const Samples& chunk, Size start, Size length, double* output,
                   Size row_stride) const {
    const PreprocessingParameters& p = parameters_;
    double common[block_length], single[block_length];
    compute_common_reference(chunk, start, p.common_channels.empty() ? 0 : length, common);
    for (Size channel = 0; channel < output_channel_count(); ++channel, output += row_stride) {
      if (p.signal_channels.empty()) {
        chunk.read(channel, start, length, output);
        continue;
      }
      chunk.read(static_cast<Size>(p.signal_channels[channel]), start, length, output);
      const bool is_common = p.reference_channels[channel] == p.common_reference;
      if (!is_common) {
        chunk.read(static_cast<Size>(p.reference_channels[channel]), start, length, single);
      }
      const double* reference = is_common ? common : single;
      for (Size t = 0; t < length; ++t) output[t] -= reference[t];
    }
  }

  PreprocessingParameters parameters_;
  Size input_channel_count_;
  double offset_gain_;
  std::vector<detail::SectionFilter> filters_;
};

}  // namespace fracspan
