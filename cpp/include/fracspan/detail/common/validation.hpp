#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "fracspan/failure.hpp"

namespace fracspan::detail {

/// Reports a failed argument check through the failure handler, then throws.
[[noreturn]] FRACSPAN_NOINLINE inline void throw_invalid_argument(const std::string& message) {
  report_failure<std::invalid_argument>(message.c_str(), message);
}

template <class Value>
[[noreturn]] FRACSPAN_NOINLINE void throw_invalid_argument(const char* name,
                                                           const std::string& expected,
                                                           const Value& value) {
  std::ostringstream message;
  message.precision(12);
  message << name << " must be " << expected << ", not " << value;
  throw_invalid_argument(message.str());
}

/// Returns `value` if `is_valid`; otherwise throws "<name> must be <expected>, not <value>".
template <class Value>
std::decay_t<const Value> require(bool is_valid, const char* name, const char* expected,
                                  const Value& value) {
  if (!is_valid) throw_invalid_argument(name, expected, value);
  return value;
}

/// Sample indices within a case are stored in 32 bits.
inline constexpr std::int64_t max_sample_count = (std::int64_t{1} << 31) - 1;

/// Returns `value` as a Size if it is in [min_value, max_value]; otherwise throws.
inline Size require_count(const char* name, std::int64_t value, std::int64_t min_value,
                          std::int64_t max_value = max_sample_count) {
  if (value < min_value || value > max_value) {
    throw_invalid_argument(
        name, "from " + std::to_string(min_value) + " to " + std::to_string(max_value), value);
  }
  return static_cast<Size>(value);
}

inline void require_length(Size length, Size min_length) {
  if (length >= min_length) return;
  throw_invalid_argument("the series is too short: these parameters need at least " +
                         std::to_string(min_length) + " samples, not " + std::to_string(length));
}

}  // namespace fracspan::detail
