#pragma once

#include <functional>
#include <utility>

#include "fracspan/detail/common/base.hpp"

namespace fracspan::detail {

/// While in scope, long loops on this thread call `callback`, which cancels them by throwing.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<void()> callback)
      : callback_(std::move(callback)), previous_(std::exchange(get_current(), this)) {}
  ~InterruptScope() { get_current() = previous_; }
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

  static InterruptScope*& get_current() {
    static thread_local InterruptScope* scope = nullptr;
    return scope;
  }

  void add_work(Size sample_count) {
    pending_sample_count_ += sample_count;
    if (pending_sample_count_ < (Size{1} << 16)) return;
    pending_sample_count_ = 0;
    callback_();
  }

 private:
  std::function<void()> callback_;
  InterruptScope* previous_;
  Size pending_sample_count_ = 0;
};

/// A cancellation point; may throw. `sample_count` is the approximate number of samples processed
/// since the previous call.
FRACSPAN_NOINLINE inline void check_interrupt(Size sample_count) {
  if (InterruptScope* scope = InterruptScope::get_current()) scope->add_work(sample_count);
}

/// Calls body(begin, end) over [0, n) in chunks, with an interrupt check between them.
template <Size ChunkSize = 8192, class Body>
inline void for_each_chunk(Size n, Body body) {
  for (Size begin = 0; begin < n; begin += ChunkSize) {
    if (begin != 0) check_interrupt(ChunkSize);
    body(begin, n - begin < ChunkSize ? n : begin + ChunkSize);
  }
}

/// Calls body(i) for each i < n, with interrupt checks.
template <class Body>
inline void for_each_index(Size n, Body body) {
  for_each_chunk(n, [body](Size i, Size end) {
    for (; i < end; ++i) body(i);
  });
}

}  // namespace fracspan::detail
