#pragma once

#include <cmath>
#include <vector>

#include "fracspan/detail/anomaly/parameters.hpp"
#include "fracspan/detail/anomaly/ring.hpp"

namespace fracspan {

/// The state of a sensor at one sample, in order of severity. The last three raise an alarm.
enum class SensorStatus : std::uint8_t {
  normal,
  new_value,  ///< The channel was constant or binary in training, and has another value now.
  constant,
  rejected,  ///< The peak-to-peak value exceeds the model's artifact limit.
  missing
};

namespace detail::anomaly {

struct ChannelRules {
  bool is_scored = true;
  Size max_gap_length = 0;   // Shorter gaps are interpolated and raise no alarm.
  Size dead_run_length = 0;  // 0 if a constant run never raises an alarm.
  Size warm_up_length = 0;   // The filter's transient, which is not scored.
  double peak_to_peak_limit = infinity;
  std::vector<double> known_values;  // Empty if any value is expected.

  /// The number of later samples on which a conditioned sample depends.
  Size get_delay() const {
    return peak_to_peak_limit < infinity ? rejection_span_length + max_gap_length : max_gap_length;
  }
};

/// Finds the status of each sample of a channel, and conditions the samples for scoring: short
/// gaps are interpolated, and whatever must not be scored becomes NaN.
class ChannelMonitor {
 public:
  /// A status can change until `latency` further samples arrive. It must be at least the delay.
  ChannelMonitor(ChannelRules rules, Size latency)
      : rules_(std::move(rules)),
        latency_(latency),
        values_(rejection_span_length + 2 * max_interpolated_gap_length + max_batch_length + 2),
        statuses_(latency + max_batch_length + 1) {
    reset();
  }

  void reset() {
    state_ = {};
    state_.remaining_warm_up = rules_.warm_up_length;
  }

  /// Takes at most `max_batch_length` samples, after and before the model's filter.
  void push(const double* filtered, const double* unfiltered, Size count) {
    for (Size i = 0; i < count; ++i, ++state_.index) {
      statuses_[state_.index] = SensorStatus::normal;
      if (std::isfinite(filtered[i])) {
        accept_sample(filtered[i]);
        check_value(unfiltered[i]);
      } else {
        accept_gap();
      }
      if (rules_.peak_to_peak_limit < infinity) check_range();
    }
  }

  double get_value(std::uint64_t index) const {
    return index < state_.index ? values_[index] : nan;
  }
  SensorStatus get_status(std::uint64_t index) const { return statuses_[index]; }

 private:
  struct State {
    std::uint64_t index = 0, gap_length = 0, run_length = 0;
    Size remaining_warm_up = 0;
    double run_value = nan, span_min = infinity, span_max = -infinity;
    bool is_span_rejected = false;
  };

  /// Raises the status of the last `count` samples, as far as they are not final.
  void mark(std::uint64_t count, SensorStatus status) {
    for (std::uint64_t age = 0; age < count && age <= latency_; ++age) {
      SensorStatus& current = statuses_[state_.index - age];
      current = maximum(current, status);
    }
  }

  void accept_gap() {
    values_[state_.index] = nan;
    const std::uint64_t length = ++state_.gap_length;
    if (length <= rules_.max_gap_length) return;
    state_.remaining_warm_up = rules_.warm_up_length;
    state_.run_value = nan;
    if (rules_.is_scored)
      mark(length == rules_.max_gap_length + 1 ? length : 1, SensorStatus::missing);
  }

  void accept_sample(double value) {
    const std::uint64_t index = state_.index, gap_length = std::exchange(state_.gap_length, 0);
    if (state_.remaining_warm_up != 0) {
      --state_.remaining_warm_up;
      value = nan;
    }
    values_[index] = value;
    if (gap_length == 0 || gap_length > rules_.max_gap_length || gap_length == index) return;
    const double slope =
        (value - values_[index - gap_length - 1]) / static_cast<double>(gap_length + 1);
    for (std::uint64_t age = 1; age <= gap_length; ++age) {
      values_[index - age] = value - slope * static_cast<double>(age);
    }
  }

  void check_value(double value) {
    state_.run_length = value == state_.run_value ? state_.run_length + 1 : 1;
    state_.run_value = value;
    if (rules_.dead_run_length != 0 && state_.run_length >= rules_.dead_run_length) {
      const bool is_onset = state_.run_length == rules_.dead_run_length;
      mark(is_onset ? state_.run_length : 1, SensorStatus::constant);
    }
    // The tolerance admits a change of unit or of floating-point precision.
    const auto matches = [value](double known) {
      return std::abs(value - known) <= 1e-7 * std::abs(known);
    };
    const std::vector<double>& known = rules_.known_values;
    if (!known.empty() && std::none_of(known.begin(), known.end(), matches)) {
      mark(1, SensorStatus::new_value);
    }
  }

  void check_range() {
    const Size offset = state_.index % rejection_span_length;
    if (offset == 0) {
      state_.span_min = infinity;
      state_.span_max = -infinity;
      state_.is_span_rejected = false;
    }
    state_.span_min = minimum(state_.span_min, values_[state_.index]);
    state_.span_max = maximum(state_.span_max, values_[state_.index]);
    if (state_.span_max - state_.span_min <= rules_.peak_to_peak_limit) return;
    const Size count = std::exchange(state_.is_span_rejected, true) ? 1 : offset + 1;
    for (Size age = 0; age < count; ++age) values_[state_.index - age] = nan;
    if (rules_.is_scored) mark(count, SensorStatus::rejected);
  }

  ChannelRules rules_;
  Size latency_;
  Ring<double> values_;
  Ring<SensorStatus> statuses_;
  State state_;
};

}  // namespace detail::anomaly
}  // namespace fracspan
