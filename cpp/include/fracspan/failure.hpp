#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>

#include "fracspan/detail/common/base.hpp"

namespace fracspan {

/// Receives the message of a failed check or allocation, on the thread that failed.
using FailureHandler = void (*)(const char* message);

namespace detail {

inline std::atomic<FailureHandler> failure_handler{nullptr};

template <class Error, class... Arguments>
[[noreturn]] void report_failure(const char* message,
                                 [[maybe_unused]] const Arguments&... arguments) {
  if (const FailureHandler handler = failure_handler.load()) handler(message);
#if FRACSPAN_EXCEPTIONS
  throw Error(arguments...);
#else
  static_cast<void>(std::fprintf(stderr, "fracspan: %s\n", message));
  std::abort();
#endif
}

[[noreturn]] inline void throw_bad_alloc() {
  report_failure<std::bad_alloc>("the scratch space exceeds the available memory");
}

}  // namespace detail

/// Sets the handler for all threads and returns the previous one. If there is no handler, or it
/// returns, the exception is thrown; without exceptions, the message is printed and the program
/// aborts.
inline FailureHandler set_failure_handler(FailureHandler handler) {
  return detail::failure_handler.exchange(handler);
}

}  // namespace fracspan
