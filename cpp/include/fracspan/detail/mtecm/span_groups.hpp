#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/mtecm/transitions.hpp"
#include "fracspan/parameter_lists.hpp"

// Spans are counted several at a time. That shares the loads, and keeps consecutive increments of
// one counter far enough apart to avoid a dependency chain. Each group is one parallel item.
namespace fracspan::detail {

inline constexpr Size max_group_width = 10;

/// Consecutive spans, and where their results go.
template <Size Width>
struct SpanGroup {
  static constexpr Size width = Width;
  Size first_span, first_result;
};

/// With very many states, one span at a time keeps the tables small.
inline Size get_max_group_width(const Transitions& transitions, const Spans& spans,
                                Size max_width) {
  return transitions.max_state_count() > (Size{1} << 17) ? 1 : minimum(max_width, spans.size());
}

/// Returns the thread count for counting the transitions at all `spans`.
inline Size choose_span_thread_count(const Transitions& transitions, const Spans& spans,
                                     double nanoseconds_per_transition) {
  const Size count = spans.size();
  const double work = static_cast<double>(transitions.visit_count()) * static_cast<double>(count);
  return choose_thread_count(work * nanoseconds_per_transition / 4, count);
}

/// Calls count(worker, group) for groups of up to `max_width` spans, which is at most MaxWidth.
template <Size MaxWidth, class Worker, class Count>
void for_each_group(const Transitions& transitions, const Spans& spans, Size max_width,
                    Size threads, PerThread<Worker>& workers, const Count& count) {
  struct QueuedGroup {
    Size width, first_span, first_result;
  };
  std::array<QueuedGroup, 64> queue;
  Size queued_count = 0;
  const auto count_queued = [&] {
    const Size thread_count = minimum(threads, queued_count);
    workers.reserve(thread_count);
    parallel_for(thread_count, std::exchange(queued_count, 0), [&](Size thread, Size i) {
      const QueuedGroup group = queue[i];
      const auto count_if_width = [&](auto width) {
        if constexpr (width <= MaxWidth) {
          if (group.width != width) return;
          count(workers[thread], SpanGroup<width>{group.first_span, group.first_result});
        }
      };
      count_if_width(IndexConstant<max_group_width>{});
      count_if_width(IndexConstant<5>{});
      count_if_width(IndexConstant<2>{});
      count_if_width(IndexConstant<1>{});
      check_interrupt(transitions.visit_count() * group.width);
    });
  };
  const Size total = spans.size();
  Size result = 0;
  for (auto [span, remaining] : spans.runs()) {
    while (remaining != 0) {
      const Size available_width = minimum(remaining, max_width);
      const Size width = available_width >= max_group_width ? max_group_width
                         : available_width >= 5             ? 5
                         : available_width >= 2             ? 2
                                                            : 1;
      queue[queued_count++] = {width, span, result};
      remaining -= width;
      span += width;
      result += width;
      if (queued_count == queue.size() || result == total) count_queued();
    }
  }
}

}  // namespace fracspan::detail
