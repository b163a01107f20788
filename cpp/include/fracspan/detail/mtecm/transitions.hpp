#pragma once

#include <algorithm>

#include "fracspan/detail/common/validation.hpp"
#include "fracspan/detail/counting/histogram.hpp"
#include "fracspan/detail/counting/key_index.hpp"
#include "fracspan/detail/parallel/per_thread.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// The state sequences of a case, renumbered to the states seen, with their times sorted by state.
/// Any row of any transition matrix can then be counted in one small table.
class Transitions {
 public:
  struct Visit {
    Id position;   // In ids().
    Id row_start;  // The index of the first visit to the same state.
  };

  /// A range of visits().
  struct Visits {
    const Visit *begin, *end;
    Size size() const { return static_cast<Size>(end - begin); }
  };

  void reset(Size channels, Size length, Size max_span, std::uint64_t possible_states) {
    channels_ = channels;
    length_ = length;
    row_stride_ = length + max_span;
    require(saturating_product(channels, row_stride_) <= (Size{1} << 32) - 1,
            "channels x (length + largest span)", "below 2^32",
            saturating_product(channels, row_stride_));
    possible_states_ = possible_states;
    max_state_count_ = static_cast<Size>(std::min<std::uint64_t>(possible_states, visit_count()));
    has_few_states_ = possible_states <= maximum(Size{256}, visit_count() / 2);
    const Size max_key_count =
        has_few_states_ ? static_cast<Size>(possible_states) : max_state_count_;
    ids_.reserve(channels * row_stride_);
    starts_.reserve(max_state_count_ + 1);
    keys_.reserve(max_key_count + 1);
    ids_by_code_.reserve(has_few_states_ ? max_key_count : 0);
    partitions_[0].sizes.reserve(max_key_count);
    partitions_[0].cursors.reserve(max_state_count_);
    visits_.reserve(visit_count());
  }

  /// The storage for a channel's states, which the caller fills.
  Id* get_channel_states(Size channel) { return ids_.data() + channel * row_stride_; }

  /// Call once the states of all channels are written.
  FRACSPAN_NOINLINE void count_states() {
    Id* ids = ids_.data();
    if (!has_few_states_) index_.reset(possible_states_, visit_count());
    for (Size channel = 0; !has_few_states_ && channel < channels_; ++channel) {
      Id* codes = ids + channel * row_stride_;
      index_.add(length_, [codes](Size t) { return codes[t]; }, codes);
    }
    const Size keys = has_few_states_ ? static_cast<Size>(possible_states_) : index_.size();
    partition_count_ =
        choose_thread_count(static_cast<double>(visit_count()) / 2, visit_count() / keys / 8);
    partitions_.reserve(partition_count_);
    for_each_partition([&](TimePartition& partition, const auto& for_each_range) {
      partition.sizes.reset(keys, visit_count());
      for_each_range([&](Size first, Size count) {
        partition.sizes.add(count, [chunk = ids + first](Size i) { return chunk[i]; });
      });
      partition.sizes.finish();
    });
    list_states(keys);
    if (has_few_states_) {
      for_each_partition([&](TimePartition& /*partition*/, const auto& for_each_range) {
        for_each_range([&](Size first, Size count) { renumber(ids + first, count); });
      });
    }
    // Transitions that would pass the end of the series lead to one extra state, and are then
    // discounted.
    for (Size channel = 0; channel < channels_; ++channel, ids += row_stride_) {
      std::fill(ids + length_, ids + row_stride_, end_state());
    }
    sorted_ = false;
  }

  /// Makes visits() ready.
  FRACSPAN_NOINLINE void sort_visits() {
    if (std::exchange(sorted_, true)) return;
    const Id* starts = starts_.data();
    const Id* keys = keys_.data();
    std::copy_n(starts, states_, partitions_[0].cursors.data());
    for (Size i = 1; i < partition_count_; ++i) {
      const Id* previous_cursors = partitions_[i - 1].cursors.data();
      const Id* sizes = partitions_[i - 1].sizes.finish();
      Id* cursors = partitions_[i].cursors.reserve(states_);
      for (Size id = 0; id < states_; ++id) cursors[id] = previous_cursors[id] + sizes[keys[id]];
    }
    for_each_partition([&](TimePartition& partition, const auto& for_each_range) {
      for_each_range([&](Size first, Size count) {
        const Id* ids = ids_.data();
        Id* cursors = partition.cursors.data();
        Visit* visits = visits_.data();
        distribute(
            count, [=](Size i) { return cursors[ids[first + i]]++; },
            [=](Size i, Id slot) {
              visits[slot] = {static_cast<Id>(first + i), starts[ids[first + i]]};
            });
      });
    });
  }

  /// The times of all channels, by state.
  const Visit* visits() const { return visits_.data(); }
  Size visit_count() const { return channels_ * length_; }

  Visits get_visits(Id state) const {
    return {visits() + row_start(state), visits() + row_start(Size{state} + 1)};
  }

  /// Calls on_row(channel, visits) for each channel that visits `state`.
  template <class OnRow>
  void for_each_channel_row(Id state, OnRow on_row) const {
    const auto row_stride = static_cast<Id>(row_stride_);
    for (auto [visit, end] = get_visits(state); visit != end;) {
      const Visit* const first = visit;
      const Id channel = visit->position / row_stride;
      const Id channel_end = (channel + 1) * row_stride;
      if (end[-1].position < channel_end) visit = end;
      while (visit != end && visit->position < channel_end) ++visit;
      on_row(Size{channel}, Visits{first, visit});
    }
  }

  Size channels() const { return channels_; }
  Size length() const { return length_; }
  Size row_stride() const { return row_stride_; }
  Size states() const { return states_; }
  Size max_state_count() const { return max_state_count_; }
  Size max_row_size() const { return max_row_size_; }
  Id end_state() const { return static_cast<Id>(states_); }
  Id state_of(Id id) const { return has_few_states_ ? keys_.data()[id] : index_.key(id); }
  Id row_start(Size id) const { return starts_.data()[id]; }
  Id row_size(Size id) const { return row_start(id + 1) - row_start(id); }
  const Id* ids() const { return ids_.data(); }

 private:
  /// One thread's range of the times. Its results are integers, so they do not depend on the
  /// partitioning.
  struct TimePartition {
    Histogram sizes;  // By key: the code if has_few_states_, and otherwise its id in index_.
    Buffer<Id> cursors;
  };

  /// Calls body(partition, for_each_range), where for_each_range calls its argument with a position
  /// in ids() and a count until the partition is covered.
  template <class Body>
  void for_each_partition(const Body& body) {
    parallel_for(partition_count_, partition_count_, [&](Size /*thread*/, Size i) {
      body(partitions_[i], [&](const auto& on_range) {
        const Size size =
            partition_count_ == 1 ? visit_count() : ceil_div(visit_count(), partition_count_);
        Size remaining = minimum(size, visit_count() - i * size);
        Size channel = i == 0 ? 0 : i * size / length_;
        for (Size t = i * size - channel * length_; remaining != 0;) {
          const Size count = minimum({remaining, length_ - t, Size{8192}});
          on_range(channel * row_stride_ + t, count);
          remaining -= count;
          t += count;
          if (t == length_) t = 0, ++channel;
          if (remaining != 0) check_interrupt(count);
        }
      });
    });
  }

  void list_states(Size key_count) {
    const Id* sizes = partitions_[0].sizes.finish();
    if (partition_count_ > 1) {
      Id* totals = totals_.reserve_zeroed(key_count);
      for (Size i = 0; i < partition_count_; ++i) {
        const Id* partition_sizes = partitions_[i].sizes.finish();
        for (Size key = 0; key < key_count; ++key) totals[key] += partition_sizes[key];
      }
      sizes = totals;
    }
    Id* keys = keys_.data();
    Size states = 0;
    FRACSPAN_NO_UNROLL
    for (Size first = 0; first < key_count; first += 4) {
      if ((sizes[first] | sizes[first + 1] | sizes[first + 2] | sizes[first + 3]) == 0) continue;
      unroll<4>([&](auto i) {
        keys[states] = static_cast<Id>(first + i);
        states += sizes[first + i] != 0 && first + i < key_count ? 1 : 0;
      });
    }
    Id* starts = starts_.data();
    Id max_size = starts[0] = 0;
    Id start = 0;
    for (Size id = 0; id < states; ++id) {
      const Id size = sizes[keys[id]];
      max_size = maximum(max_size, size);
      starts[id + 1] = start += size;
      if (has_few_states_) ids_by_code_.data()[keys[id]] = static_cast<Id>(id);
    }
    states_ = states;
    max_row_size_ = max_size;
  }

  void renumber(Id* codes, Size count) const {
    const Id* ids_by_code = ids_by_code_.data();
    for (; count >= 4; count -= 4, codes += 4) {
      unroll<4>([&](auto i) { codes[i] = ids_by_code[codes[i]]; });
    }
    for (Size i = 0; i < count; ++i) codes[i] = ids_by_code[codes[i]];
  }

  Size channels_ = 0, length_ = 0, row_stride_ = 0;
  std::uint64_t possible_states_ = 0;
  Size states_ = 0, max_state_count_ = 0, max_row_size_ = 0, partition_count_ = 1;
  bool has_few_states_ = false;  // Whether a table of all possible states is cheap.
  bool sorted_ = false;
  KeyIndex<Id> index_;
  PerThread<TimePartition> partitions_;
  Buffer<Id> ids_, keys_, ids_by_code_, totals_, starts_;
  Buffer<Visit> visits_;
};

}  // namespace fracspan::detail
