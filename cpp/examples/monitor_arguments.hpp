#pragma once

#include <fracspan/event_detector.hpp>
#include <fracspan/fault_orders.hpp>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

inline constexpr const char* usage =
    "usage: condition_monitor MODEL SAMPLES [SCALE] [--events] [--min-duration TIME]\n"
    "                         [--merge-gap TIME] [--diagnose RPM,BPFO,BPFI,BSF,FTF]\n";

struct Bearing {
  double rpm;
  fracspan::FaultOrders orders;
};

struct Arguments {
  std::string model_path, samples_path;
  double scale = 1;
  bool prints_events = false;
  fracspan::EventOptions event_options;
  std::optional<Bearing> bearing;
};

/// Parses exactly `count` comma-separated numbers.
inline std::vector<double> parse_numbers(const std::string& text, std::size_t count) {
  std::istringstream stream(text + ',');
  std::vector<double> numbers;
  char separator = 0;
  for (double number = 0; stream >> number >> separator && separator == ',';) {
    numbers.push_back(number);
  }
  if (numbers.size() == count && stream.eof()) return numbers;
  throw std::invalid_argument("expected " + std::to_string(count) + " number(s), not " + text);
}

inline Arguments parse_arguments(const std::vector<std::string>& words) {
  Arguments arguments;
  std::vector<std::string> positional;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto parse_value = [&](std::size_t count) {
      if (++i == words.size()) throw std::invalid_argument(word + " needs a value");
      return parse_numbers(words[i], count);
    };
    if (word == "--events") {
      arguments.prints_events = true;
    } else if (word == "--min-duration") {
      arguments.event_options.min_duration = parse_value(1)[0];
    } else if (word == "--merge-gap") {
      arguments.event_options.merge_gap = parse_value(1)[0];
    } else if (word == "--diagnose") {
      const std::vector<double> values = parse_value(5);
      arguments.bearing = Bearing{values[0], {values[1], values[2], values[3], values[4]}};
    } else if (word.rfind("--", 0) == 0) {
      throw std::invalid_argument("unknown option " + word);
    } else {
      positional.push_back(word);
    }
  }
  if (positional.size() != 2 && positional.size() != 3) {
    throw std::invalid_argument("expected MODEL, SAMPLES and an optional SCALE");
  }
  arguments.model_path = positional[0];
  arguments.samples_path = positional[1];
  if (positional.size() == 3) arguments.scale = parse_numbers(positional[2], 1)[0];
  return arguments;
}
