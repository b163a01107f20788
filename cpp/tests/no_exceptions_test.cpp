// Built with -fno-exceptions and -fno-rtti, as firmware often is.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <fracspan/fracspan.hpp>
#include <iostream>
#include <thread>

#include "support.hpp"

namespace {

using namespace fracspan;

struct ProcessResult {
  int status = 0;
  std::string error_output;
};

/// Calls `work` in a child process, and returns its exit status and standard error.
ProcessResult run_in_child_process(void (*work)()) {
  std::array<int, 2> pipe_fds{};
  CHECK(pipe(pipe_fds.data()) == 0);
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(pipe_fds[1], STDERR_FILENO);
    static_cast<void>(std::signal(SIGABRT, SIG_DFL));  // Replaces doctest's crash reporter.
    work();
    _exit(0);
  }
  close(pipe_fds[1]);
  ProcessResult result;
  for (char character = 0; read(pipe_fds[0], &character, 1) == 1;) result.error_output += character;
  close(pipe_fds[0]);
  CHECK(waitpid(child, &result.status, 0) == child);
  return result;
}

bool has_output(const ProcessResult& result, const char* part) {
  return result.error_output.find(part) != std::string::npos;
}

bool was_aborted(const ProcessResult& result) {
  return WIFSIGNALED(result.status) && WTERMSIG(result.status) == SIGABRT;
}

void measure_empty_series() { kurtosis(Eigen::VectorXd()); }

void print_and_exit(const char* message) {
  std::cerr << "handled: " << message;
  _exit(7);
}

TEST_CASE("a failure without a handler prints its message and aborts") {
  const ProcessResult result = run_in_child_process(measure_empty_series);
  CHECK(was_aborted(result));
  CHECK(has_output(result, "fracspan: the series is too short"));
}

TEST_CASE("the failure handler receives failed checks and allocations") {
  CHECK((set_failure_handler(print_and_exit) == nullptr));
  const ProcessResult check_failure = run_in_child_process(measure_empty_series);
  CHECK(WEXITSTATUS(check_failure.status) == 7);
  CHECK(has_output(check_failure, "handled: the series is too short"));
  const ProcessResult allocation_failure =
      run_in_child_process([] { detail::Buffer<double>().reserve(~Size{0} / 8); });
  CHECK(WEXITSTATUS(allocation_failure.status) == 7);
  CHECK(has_output(allocation_failure, "exceeds the available memory"));
  CHECK((set_failure_handler(nullptr) == print_and_exit));
}

TEST_CASE("the program aborts if the failure handler returns") {
  const ProcessResult result = run_in_child_process([] {
    set_failure_handler([](const char* /*message*/) { std::cerr << "handled"; });
    measure_empty_series();
  });
  CHECK(was_aborted(result));
  CHECK(has_output(result, "handled"));
}

TEST_CASE("threads and polling work without exceptions") {
  const Table x = make_noise(8, 100000);
  Kurtosis measure;
  RunOptions options;
  options.workers = 3;
  CHECK(run(measure, x, options)(5, 0) == kurtosis(x.row(5)));

  int poll_count = 0;
  options.workers = 1;
  options.poll = [&poll_count] { ++poll_count; };
  const auto get_case_slowly = [&](Size i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return Samples::of(x.data() + i * 100000, 100000);
  };
  std::array<double, 8> out{};
  run(measure, {8, 800000, get_case_slowly}, out.data(), 1, options);
  CHECK(poll_count > 0);
}

}  // namespace
