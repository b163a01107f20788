#pragma once

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "fracspan/detail/common/base.hpp"

#if defined(__linux__)
#include <sched.h>

#include "fracspan/detail/parallel/cgroup_limits.hpp"
#endif
#if defined(__unix__) || defined(__APPLE__)
#include <pthread.h>
#endif

namespace fracspan::detail {

/// Returns the size of the CPU affinity mask, capped by the cgroup quota and OMP_NUM_THREADS.
inline Size get_usable_core_count() {
  Size core_count = std::thread::hardware_concurrency();
#if defined(__linux__)
  cpu_set_t affinity;
  if (sched_getaffinity(0, sizeof affinity, &affinity) == 0) {
    core_count = static_cast<Size>(CPU_COUNT(&affinity));
  }
  static std::atomic<Size> quota{0};  // Cached without a lock, which a fork could inherit.
  if (quota == 0) quota = read_cpu_quota();
  core_count = minimum(core_count, quota.load());
#endif
  if (const char* omp_limit = std::getenv("OMP_NUM_THREADS")) {
    const long value = std::strtol(omp_limit, nullptr, 10);
    if (value > 0) core_count = minimum(core_count, static_cast<Size>(value));
  }
  return maximum(core_count, Size{1});
}

/// Reserves cores for one call, so that concurrent calls do not oversubscribe the CPU.
class CoreReservation {
 public:
  /// Reserves from 1 to `max_count` cores. A `requested_count` of 0 means all unreserved cores.
  CoreReservation(Size requested_count, Size max_count) {
    const Size reserved_by_others = get_reserved_count().fetch_add(1);
    if (max_count > 1) {
      const Size core_count = requested_count == 0 ? get_usable_core_count() : 0;
      const Size target_count = requested_count == 0
                                    ? core_count - minimum(core_count, reserved_by_others)
                                    : requested_count;
      thread_count_ = std::clamp<Size>(target_count, 1, max_count);
      get_reserved_count() += thread_count_ - 1;
    }
  }
  ~CoreReservation() { get_reserved_count() -= thread_count_; }
  CoreReservation(const CoreReservation&) = delete;
  CoreReservation& operator=(const CoreReservation&) = delete;

  Size thread_count() const { return thread_count_; }

 private:
  static std::atomic<Size>& get_reserved_count() {
    static std::atomic<Size> count{0};
#if defined(__unix__) || defined(__APPLE__)
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { count = 0; });
#endif
    return count;
  }

  Size thread_count_ = 1;
};

}  // namespace fracspan::detail
