#include <fracspan/event_detector.hpp>
#include <string>
#include <utility>

#include "support.hpp"

namespace {

using fracspan::Event;
using fracspan::EventDetector;
using fracspan::LabelledWindow;
using Spans = std::vector<std::pair<double, double>>;

/// Pushes one window of length 2 for each character: a label from 'a', or '.' for no event.
Spans detect_spans(const std::string& labels, fracspan::EventOptions options, double step = 2) {
  EventDetector detector(options, 2);
  Spans spans;
  const auto on_event = [&](const Event& event) { spans.emplace_back(event.onset, event.end); };
  double start = 0;
  for (const char label : labels) {
    detector.push({start, start + 2, label == '.' ? LabelledWindow::no_event : label - 'a', 0},
                  on_event);
    start += step;
  }
  detector.finish(on_event);
  return spans;
}

}  // namespace

TEST_CASE("EventDetector merges events before it applies min_duration") {
  CHECK(detect_spans(".aa.ab", {}) == Spans{{2, 6}, {8, 10}, {10, 12}});
  CHECK(detect_spans(".aa.ab", {4, 0}) == Spans{{2, 6}});
  CHECK(detect_spans("aba..a", {3, 2}) == Spans{{0, 6}});
  CHECK(detect_spans("aa", {}, 10) == Spans{{0, 12}});
}

TEST_CASE("EventDetector reports an active event, and emits it when merge_gap has passed") {
  EventDetector detector({2, 1});
  std::vector<Event> events;
  const auto on_event = [&](const Event& event) { events.push_back(event); };
  detector.push({0, 1, 0, 5}, on_event);
  CHECK(detector.find_active_event() == nullptr);
  detector.push({1, 2, 0, 7}, on_event);
  CHECK(detector.find_active_event() != nullptr);
  detector.push({3, 4, LabelledWindow::no_event, 0}, on_event);
  CHECK(events.empty());
  detector.push({4, 5, LabelledWindow::no_event, 0}, on_event);
  REQUIRE(events.size() == 1);
  CHECK(events[0].detected == 1);
  CHECK(events[0].peak == 7);
  CHECK(detector.find_active_event() == nullptr);
}

TEST_CASE("EventDetector splits an event at skipped windows") {
  EventDetector detector;
  int event_count = 0;
  const auto on_event = [&](const Event&) { ++event_count; };
  detector.push({0, 1, 0, 0}, on_event);
  detector.skip_windows();
  detector.push({50, 51, 0, 0}, on_event);
  detector.finish(on_event);
  CHECK(event_count == 2);
}

TEST_CASE("EventDetector rejects invalid options and windows") {
  CHECK_THROWS_AS(EventDetector({-1, 0}), std::invalid_argument);
  EventDetector detector;
  const auto on_event = [](const Event&) {};
  detector.push({5, 6, 0, 0}, on_event);
  CHECK_THROWS_AS(detector.push({4, 5, 0, 0}, on_event), std::invalid_argument);
  CHECK_THROWS_AS(detector.push({6, 7, 1, 0}, on_event), std::invalid_argument);
}
