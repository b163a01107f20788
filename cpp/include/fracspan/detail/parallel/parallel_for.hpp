#pragma once

#include <algorithm>

#include "fracspan/detail/parallel/interrupt.hpp"

// Parallel loops within one case. Inside `run`, idle threads execute the loop items of other
// threads; elsewhere the loops are serial. For bitwise identical results at any thread count, split
// the work into items by its size only, and reduce their results in item order.
namespace fracspan::detail {

/// The interface through which kernels use the threads of a run.
class TaskScheduler {
 public:
  using Function = void (*)(const void* body, Size thread_index, Size item_index);

  static TaskScheduler*& get_current() {
    static thread_local TaskScheduler* scheduler = nullptr;
    return scheduler;
  }

  virtual ~TaskScheduler() = default;
  virtual Size idle_count() const = 0;
  virtual void parallel_for(Size thread_count, Size item_count, Function function,
                            const void* body) = 0;
};

/// Returns the thread count, including the caller: at most one per 15 us of
/// `estimated_nanoseconds`, one per item, and one more than the number of idle threads.
inline Size choose_thread_count(double estimated_nanoseconds, Size item_count = 1024) {
  constexpr double min_nanoseconds_per_thread = 15e3;
  if (estimated_nanoseconds < 2 * min_nanoseconds_per_thread || item_count < 2 ||
      TaskScheduler::get_current() == nullptr)
    return 1;
  const auto max_useful_count =
      static_cast<Size>(minimum(estimated_nanoseconds / min_nanoseconds_per_thread, 1024.0));
  return minimum({TaskScheduler::get_current()->idle_count() + 1, max_useful_count, item_count});
}

/// Calls body(thread_index, item_index) once per item, in any order. `thread_index` is below
/// `thread_count`, is 0 for the caller, and is unique among concurrent calls, so it can index
/// scratch space. Loops may nest.
template <class Body>
void parallel_for(Size thread_count, Size item_count, const Body& body) {
  const TaskScheduler::Function function = [](const void* erased_body, Size thread_index,
                                              Size item_index) {
    (*static_cast<const Body*>(erased_body))(thread_index, item_index);
  };
  if (thread_count > 1 && TaskScheduler::get_current() != nullptr) {
    return TaskScheduler::get_current()->parallel_for(thread_count, item_count, function, &body);
  }
  for (Size item_index = 0; item_index < item_count; ++item_index) function(&body, 0, item_index);
}

/// Calls body(begin, end) over [0, n) in chunks, in any order, with interrupt checks. It assumes
/// about one nanosecond per sample.
template <Size ChunkSize = 16384, class Body>
void parallel_for_chunks(Size n, const Body& body) {
  const Size chunk_count = ceil_div(n, ChunkSize);
  parallel_for(choose_thread_count(static_cast<double>(n), chunk_count), chunk_count,
               [&](Size /*thread_index*/, Size chunk_index) {
                 if (chunk_index != 0) check_interrupt(ChunkSize);
                 body(chunk_index * ChunkSize, minimum(n, (chunk_index + 1) * ChunkSize));
               });
}

}  // namespace fracspan::detail
