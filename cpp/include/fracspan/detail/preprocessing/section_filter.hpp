#pragma once

#include <cmath>
#include <vector>

#include "fracspan/detail/common/base.hpp"

namespace fracspan::detail {

/// A section is b0, b1, b2, 1, a1, a2, as in scipy.signal.sosfilt.
inline constexpr Size section_size = 6;

/// Returns the gain at 0 Hz of a cascade of second-order sections.
inline double compute_offset_gain(const std::vector<double>& sections) {
  double gain = 1;
  for (Size i = 0; i < sections.size(); i += section_size) {
    const double* section = &sections[i];
    gain *= (section[0] + section[1] + section[2]) / (1 + section[4] + section[5]);
  }
  return gain;
}

/// The state of a causal filter on one channel. It starts from the steady state of the first
/// sample, holds the last sample through a gap, and restarts after a long gap.
class SectionFilter {
 public:
  SectionFilter(const std::vector<double>& sections, Size restart_gap_length)
      : sections_(sections),
        delays_(sections.size() / section_size * 2),
        offset_gain_(compute_offset_gain(sections)),
        restart_gap_length_(restart_gap_length) {}

  void reset() { is_started_ = false; }

  /// Filters in place. A non-finite sample becomes NaN.
  void apply(double* samples, Size length) {
    for (Size t = 0; t < length; ++t) {
      if (!std::isfinite(samples[t])) {
        samples[t] = nan;
        if (is_started_ && ++gap_length_ >= restart_gap_length_) is_started_ = false;
        if (is_started_) advance(last_input_);
        continue;
      }
      if (!is_started_) start(samples[t]);
      gap_length_ = 0;
      last_input_ = samples[t] - offset_;
      samples[t] = advance(last_input_) + offset_gain_ * offset_;
    }
  }

 private:
  // Subtracting the first sample equals the steady state, and keeps a constant input exact.
  void start(double offset) {
    std::fill(delays_.begin(), delays_.end(), 0.0);
    offset_ = offset;
    is_started_ = true;
  }

  /// One step in transposed direct form II.
  double advance(double value) {
    const double* section = sections_.data();
    for (Size i = 0; i < delays_.size(); i += 2, section += section_size) {
      const double output = section[0] * value + delays_[i];
      delays_[i] = section[1] * value - section[4] * output + delays_[i + 1];
      delays_[i + 1] = section[2] * value - section[5] * output;
      value = output;
    }
    return value;
  }

  std::vector<double> sections_, delays_;
  double offset_gain_, offset_ = 0, last_input_ = 0;
  Size restart_gap_length_, gap_length_ = 0;
  bool is_started_ = false;
};

}  // namespace fracspan::detail
