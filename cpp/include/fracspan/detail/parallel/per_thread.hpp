#pragma once

#include <memory>
#include <vector>

#include "fracspan/detail/parallel/parallel_for.hpp"

namespace fracspan::detail {

/// One T per thread of a `parallel_for`. Thread 0 uses the original; the other threads use copies,
/// which are created on demand.
template <class T>
class PerThread {
 public:
  PerThread() = default;
  explicit PerThread(const T& first) : first_(first) {}
  PerThread(const PerThread& other) : first_(other.first_) {}
  PerThread& operator=(const PerThread&) = delete;

  /// Must be called before the parallel loop starts.
  void reserve(Size thread_count) {
    if (thread_count > copies_.size() + 1) grow(thread_count);
  }

  T& operator[](Size thread_index) {
    return thread_index == 0 ? first_ : *copies_[thread_index - 1];
  }
  const T& first() const { return first_; }

 private:
  FRACSPAN_NOINLINE void grow(Size thread_count) {
    while (thread_count > copies_.size() + 1) copies_.push_back(std::make_unique<T>(first_));
  }

  T first_;
  std::vector<std::unique_ptr<T>> copies_;
};

}  // namespace fracspan::detail
