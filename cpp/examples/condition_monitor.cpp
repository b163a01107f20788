// SAMPLES is a file or pipe of interleaved int16 samples, and SCALE the value of one count in the
// model's unit. By default, the program prints each window's start index, its anomaly score, and
// "ok" or "ALARM". With --events it prints one line per event instead, with times in seconds if the
// model has a rate. With --diagnose it also names the damaged part of a bearing during alarms.
#include "condition_monitor.hpp"

#include <fracspan/model_file.hpp>
#include <fstream>
#include <iostream>
#include <string>

#include "alarm_diagnoser.hpp"
#include "anomaly_monitor.hpp"
#include "monitor_arguments.hpp"

namespace {

/// Turns scored windows into the output that the arguments request.
class Printer {
 public:
  Printer(const Arguments& arguments, double rate, std::size_t channel_count)
      : samples_per_time_unit_(rate != 0 ? rate : 1) {
    if (arguments.prints_events) detector_.emplace(arguments.event_options);
    if (const auto& bearing = arguments.bearing) {
      diagnoser_.emplace(rate, channel_count, bearing->rpm, bearing->orders);
    }
  }

  /// `fault` describes an unusable channel, or is null.
  void add_window(std::uint64_t start, std::uint64_t stop, double score, bool is_alarm,
                  std::size_t channel, const char* fault) {
    if (is_alarm && diagnoser_) diagnoser_->record_alarm();
    if (detector_) {
      const std::int32_t label = is_alarm ? 0 : fracspan::LabelledWindow::no_event;
      detector_->push({to_time(start), to_time(stop), label, score}, print_event);
      return;
    }
    std::cout << start << ' ' << score << (is_alarm ? " ALARM" : " ok");
    if (fault != nullptr) std::cout << ": channel " << channel + 1 << ' ' << fault;
    std::cout << '\n' << std::flush;
  }

  void add_samples(const std::int16_t* samples, std::size_t frames) {
    if (diagnoser_) diagnoser_->feed(samples, frames, print_diagnosis);
  }

  void finish() {
    if (diagnoser_) diagnoser_->finish(print_diagnosis);
    if (detector_) detector_->finish(print_event);
  }

 private:
  double to_time(std::uint64_t index) const {
    return static_cast<double>(index) / samples_per_time_unit_;
  }

  static void print_event(const fracspan::Event& event) {
    std::cout << "event onset " << event.onset << " duration " << event.duration() << " peak "
              << event.peak << '\n'
              << std::flush;
  }

  static void print_diagnosis(std::uint64_t start, std::size_t channel,
                              const fracspan::BearingDiagnosis& diagnosis) {
    std::cout << "diagnosis " << start << " channel " << channel + 1 << ' '
              << describe(diagnosis.state) << ": " << describe(diagnosis.reason) << '\n'
              << std::flush;
  }

  double samples_per_time_unit_;
  std::optional<fracspan::EventDetector> detector_;
  std::optional<AlarmDiagnoser> diagnoser_;
};

/// Feeds the file to `monitor` and `printer` in chunks.
template <class Monitor, class Callback>
void read_samples(const std::string& path, Monitor& monitor, Printer& printer, Callback callback) {
  std::ifstream input(path, std::ios::binary);
  if (!input) throw std::runtime_error("cannot read " + path);
  constexpr std::size_t chunk_frames = 256;
  const std::size_t frame_bytes = monitor.model().channels() * sizeof(std::int16_t);
  std::vector<std::int16_t> chunk(chunk_frames * monitor.model().channels());
  while (input) {
    input.read(reinterpret_cast<char*>(chunk.data()),
               static_cast<std::streamsize>(chunk_frames * frame_bytes));
    const std::size_t frames = static_cast<std::size_t>(input.gcount()) / frame_bytes;
    monitor.feed(chunk.data(), frames, callback);
    printer.add_samples(chunk.data(), frames);
  }
}

void run_novelty_model(const Arguments& arguments) {
  ConditionMonitor monitor(fracspan::Model::load(arguments.model_path), arguments.scale);
  Printer printer(arguments, monitor.model().rate(), monitor.model().channels());
  const auto on_window = [&](std::uint64_t start, const fracspan::Assessment& result) {
    const char* fault = result.fault != fracspan::Fault::none ? describe(result.fault) : nullptr;
    printer.add_window(start, start + monitor.model().window(), result.values[0], result.alarm,
                       result.channel, fault);
  };
  read_samples(arguments.samples_path, monitor, printer, on_window);
  printer.finish();
}

void run_anomaly_model(const Arguments& arguments) {
  AnomalyMonitor monitor(fracspan::AnomalyModel::load(arguments.model_path), arguments.scale);
  Printer printer(arguments, monitor.model().rate(), monitor.model().channels());
  const auto on_step = [&](std::uint64_t start, std::uint64_t stop,
                           const fracspan::AnomalyScore& result) {
    constexpr const char* faults[] = {nullptr, "has a new value", "is constant",
                                      "exceeds the artifact limit", "is missing"};
    const char* fault = faults[static_cast<std::size_t>(result.status)];
    printer.add_window(start, stop, result.score, result.alarm, result.status_channel, fault);
  };
  read_samples(arguments.samples_path, monitor, printer, on_step);
  monitor.finish(on_step);
  printer.finish();
}

}  // namespace

int main(int argc, char** argv) {
  bool has_valid_arguments = false;
  try {
    const Arguments arguments = parse_arguments({argv + 1, argv + argc});
    has_valid_arguments = true;
    std::cout.precision(9);
    if (fracspan::read_model_task(arguments.model_path) == fracspan::Task::anomaly) {
      run_anomaly_model(arguments);
    } else {
      run_novelty_model(arguments);
    }
  } catch (const std::exception& error) {
    std::cerr << "condition_monitor: " << error.what() << '\n'
              << (has_valid_arguments ? "" : usage);
    return has_valid_arguments ? 1 : 2;
  }
}
