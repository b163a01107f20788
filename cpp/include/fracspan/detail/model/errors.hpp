#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>

#include "fracspan/failure.hpp"

namespace fracspan {

/// A model file cannot be used.
class ModelFileError : public std::invalid_argument {
 public:
  ModelFileError(const std::string& message, const char* code)
      : std::invalid_argument(message), code_(code) {}

  /// "not-a-model", "truncated-model", "corrupted-model" or "newer-model-format".
  const char* code() const { return code_; }

 private:
  const char* code_;
};

namespace detail::model {

[[noreturn]] FRACSPAN_NOINLINE inline void throw_file_error(const std::string& message,
                                                            const char* code) {
  report_failure<ModelFileError>(message.c_str(), message, code);
}

inline void validate_field(bool is_valid, const char* name) {
  if (is_valid) return;
  throw_file_error(std::string("the model is corrupted: its field '") + name + "' is invalid",
                   "corrupted-model");
}

/// Requires `count` values, all from `min_value` to `max_value`. The default admits finite values.
template <class Values>
void validate_list(const Values& values, const char* name, Size count,
                   double min_value = -numeric_max<double>,
                   double max_value = numeric_max<double>) {
  const auto is_in_range = [=](double value) { return value >= min_value && value <= max_value; };
  validate_field(values.size() == count && std::all_of(values.begin(), values.end(), is_in_range),
                 name);
}

}  // namespace detail::model
}  // namespace fracspan
