#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "fracspan/detail/common/validation.hpp"

namespace fracspan {

/// Both values are in the time unit of the windows: seconds or samples.
struct EventOptions {
  double min_duration = 0;  ///< Shorter events are discarded, after merging.
  double merge_gap = 0;     ///< Events of one label that are at most this far apart are merged.
};

/// The prediction for one window.
struct LabelledWindow {
  /// The label of a window that belongs to no event, such as a healthy or an unknown one.
  static constexpr std::int32_t no_event = -1;

  double start = 0, end = 0;
  std::int32_t label = no_event;  ///< A class index, or 0 for an alarm.
  double score = 0;               ///< A probability or an anomaly score.
};

/// A run of windows that share a label.
struct Event {
  double onset, end;
  double detected;  ///< The end of its first window.
  std::int32_t label;
  double peak;                              ///< The maximum score, ignoring NaN.
  std::uint64_t first_window, last_window;  ///< Counted from the first window that was pushed.

  double duration() const { return end - onset; }
};

/// Merges labelled windows into events as they arrive. Consecutive windows of one label always
/// belong to one event, even if they do not touch. Nothing is allocated after construction.
class EventDetector {
 public:
  /// Labels range from 0 to `label_count` - 1.
  explicit EventDetector(const EventOptions& options = {}, std::int64_t label_count = 1)
      : options_(options), label_count_(detail::require_count("label_count", label_count, 0)) {
    detail::require(options.min_duration >= 0, "min_duration", "at least 0", options.min_duration);
    detail::require(options.merge_gap >= 0, "merge_gap", "at least 0", options.merge_gap);
    open_events_.resize(label_count_);
  }

  /// Takes the next window, in order of start, and calls on_event(event) for each event that no
  /// later window can extend.
  template <class OnEvent>
  void push(const LabelledWindow& window, OnEvent&& on_event) {
    validate_window(window);
    previous_start_ = window.start;
    bool needs_new_event = window.label != LabelledWindow::no_event;
    for (Size i = 0; i < open_count_;) {
      Event& event = open_events_[i];
      const bool has_same_label = event.label == window.label;
      const bool is_consecutive = follows_previous_ && event.last_window + 1 == window_count_;
      const double gap = window.start - event.end;
      if (!(has_same_label && is_consecutive) &&
          gap > options_.merge_gap + get_tolerance(event.end)) {
        close_event(i, on_event);
        continue;
      }
      if (has_same_label) {
        event.end = window.end;
        event.peak = std::fmax(event.peak, window.score);
        event.last_window = window_count_;
        needs_new_event = false;
      }
      ++i;
    }
    if (needs_new_event) {
      open_events_[open_count_++] = {window.start, window.end,    window.end,   window.label,
                                     window.score, window_count_, window_count_};
    }
    follows_previous_ = true;
    ++window_count_;
  }

  /// States that windows are missing before the next one, which then extends an event only if it
  /// lies within `merge_gap` of it.
  void skip_windows() { follows_previous_ = false; }

  /// Returns the open event of `label` once it has lasted `min_duration`, or else null, so that a
  /// monitor can raise its alarm before the event ends. The next push invalidates the pointer.
  const Event* find_active_event(std::int32_t label = 0) const {
    for (Size i = 0; i < open_count_; ++i) {
      const Event& event = open_events_[i];
      if (event.label == label && is_long_enough(event)) return &event;
    }
    return nullptr;
  }

  /// Ends the recording: calls on_event(event) for each open event, and starts again at window 0.
  template <class OnEvent>
  void finish(OnEvent&& on_event) {
    while (open_count_ != 0) close_event(0, on_event);
    window_count_ = 0;
    previous_start_ = -std::numeric_limits<double>::infinity();
  }

 private:
  /// The rounding error of a time that is a sum or a quotient of sample counts.
  static double get_tolerance(double time) {
    return 1e-9 + 4 * std::numeric_limits<double>::epsilon() * std::fabs(time);
  }

  bool is_long_enough(const Event& event) const {
    return event.duration() >= options_.min_duration - get_tolerance(event.end);
  }

  void validate_window(const LabelledWindow& window) const {
    detail::require(window.start >= previous_start_, "a window's start",
                    "at least that of the previous window", window.start);
    detail::require(window.end >= window.start, "a window's end", "at least its start", window.end);
    detail::require(window.label == LabelledWindow::no_event ||
                        (window.label >= 0 && static_cast<Size>(window.label) < label_count_),
                    "a window's label", "no_event or below label_count", window.label);
  }

  template <class OnEvent>
  void close_event(Size index, OnEvent& on_event) {
    const Event event = open_events_[index];
    for (--open_count_; index < open_count_; ++index) open_events_[index] = open_events_[index + 1];
    if (is_long_enough(event)) on_event(event);
  }

  EventOptions options_;
  Size label_count_;
  std::vector<Event> open_events_;  // The first open_count_ are open, in order of onset.
  Size open_count_ = 0;
  std::uint64_t window_count_ = 0;
  double previous_start_ = -std::numeric_limits<double>::infinity();
  bool follows_previous_ = true;
};

}  // namespace fracspan
