#include <pybind11/numpy.h>

#include <vector>

#include "fracspan/event_detector.hpp"
#include "module.hpp"

namespace fracspan::python {
namespace {

template <class T>
using Vector = pybind11::array_t<T, pybind11::array::forcecast>;

/// Returns the first window, the last window and the peak of each event of one recording.
pybind11::tuple detect_events(const Vector<double>& starts, const Vector<double>& ends,
                              const Vector<std::int32_t>& labels, const Vector<double>& scores,
                              const Vector<bool>& follows_previous, std::int64_t label_count,
                              double min_duration, double merge_gap) {
  const auto window_count = starts.size();
  for (const auto size : {ends.size(), labels.size(), scores.size(), follows_previous.size()}) {
    detail::require(size == window_count, "the length of each column", "that of starts", size);
  }
  std::vector<std::int64_t> first_windows, last_windows;
  std::vector<double> peaks;
  const auto on_event = [&](const Event& event) {
    first_windows.push_back(static_cast<std::int64_t>(event.first_window));
    last_windows.push_back(static_cast<std::int64_t>(event.last_window));
    peaks.push_back(event.peak);
  };
  EventDetector detector({min_duration, merge_gap}, label_count);
  for (pybind11::ssize_t i = 0; i < window_count; ++i) {
    if (!*follows_previous.data(i)) detector.skip_windows();
    detector.push({*starts.data(i), *ends.data(i), *labels.data(i), *scores.data(i)}, on_event);
  }
  detector.finish(on_event);
  const auto event_count = static_cast<pybind11::ssize_t>(peaks.size());
  return pybind11::make_tuple(Vector<std::int64_t>(event_count, first_windows.data()),
                              Vector<std::int64_t>(event_count, last_windows.data()),
                              Vector<double>(event_count, peaks.data()));
}

void define_events(pybind11::module_& module) { module.def("detect_events", detect_events); }

}  // namespace

const Registration register_events("events", define_events);

}  // namespace fracspan::python
