#pragma once

#include <chrono>
#include <new>
#include <thread>

#include "fracspan/batch.hpp"
#include "module.hpp"

namespace fracspan::python {

/// During finalization, Python terminates a daemon thread that requests the GIL by unwinding its
/// stack. Unwinding through a noexcept destructor would abort the process, so the thread sleeps
/// here instead.
PYBIND11_NOINLINE void acquire_gil(PyThreadState* state) {
  struct UnwindGuard {
    bool is_unwinding = true;
    ~UnwindGuard() {
      while (is_unwinding) std::this_thread::sleep_for(std::chrono::hours(1));  // NOLINT
    }
  } guard;
  PyEval_RestoreThread(state);
  guard.is_unwinding = false;
}

class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { acquire_gil(state_); }

  void check_signals() {
    acquire_gil(state_);
    const auto error =
        PyErr_CheckSignals() != 0 ? std::make_exception_ptr(py::error_already_set()) : nullptr;
    state_ = PyEval_SaveThread();
    if (error) std::rethrow_exception(error);
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Calls work(options) with the GIL released. `options.poll` lets Ctrl-C cancel the run.
template <class Work>
auto call_without_gil(Size workers, Work work) {
  try {
    ReleasedGil released;
    RunOptions options;
    options.workers = workers;
    options.poll = [&released] { released.check_signals(); };
    return work(options);
  } catch (const std::bad_alloc&) {
    py::set_error(PyExc_MemoryError,
                  "the scratch space for a case of this size exceeds the available memory");
    throw py::error_already_set();
  }
}

}  // namespace fracspan::python
