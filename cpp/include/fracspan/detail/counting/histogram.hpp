#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/counting/key_index.hpp"

namespace fracspan::detail {

/// The scatter of a counting sort: calls store(i, take_slot(i)) for each i < n. A cursor's load can
/// wait for the addresses of all earlier stores, so the slots of a batch are taken first.
template <class TakeSlot, class Store>
inline void distribute(Size n, TakeSlot take_slot, Store store) {
  for_each_chunk(n, [=](Size first, Size end) {
    std::array<Id, 128> slots;
    for (; first < end; first += slots.size()) {
      const Size count = minimum(slots.size(), end - first);
      for (Size i = 0; i < count; ++i) slots[i] = take_slot(first + i);
      for (Size i = 0; i < count; ++i) store(first + i, slots[i]);
    }
  });
}

/// Counts per cell index. With few cells, consecutive increments would form a dependency chain, so
/// they are interleaved over several replicas of the table.
class Histogram {
 public:
  /// Reserves storage for any later reset with at most `cells` cells.
  void reserve(Size cells) {
    counts_.reserve(cells + (replica_count - 1) * minimum(cells, max_replicated_cells));
  }

  /// Clears the counts, for about `expected_count` increments.
  void reset(Size cells, Size expected_count) {
    cells_ = cells;
    row_stride_ = cells <= max_replicated_cells && cells * 8 <= expected_count ? cells : 0;
    counts_.reserve_zeroed(cells + (replica_count - 1) * row_stride_);
  }

  template <class CellAt>
  FRACSPAN_KERNEL void add(Size n, CellAt cell_at) {
    std::array<Id*, replica_count> tables;
    unroll<replica_count>(
        [&](auto replica) { tables[replica] = counts_.data() + replica * row_stride_; });
    Size i = 0;
    for (; i + replica_count <= n; i += replica_count) {
      unroll<replica_count>([&](auto replica) { ++tables[replica][cell_at(i + replica)]; });
    }
    for (; i < n; ++i) ++tables[0][cell_at(i)];
  }

  /// Finalizes the counts, and returns each cell's count.
  Id* finish() {
    Id* counts = counts_.data();
    for (Size replica = 1, cells = row_stride_; cells != 0 && replica < replica_count; ++replica) {
      for (Size cell = 0; cell < cells; ++cell) counts[cell] += counts[replica * cells + cell];
    }
    row_stride_ = 0;
    return counts;
  }

  Size cells() const { return cells_; }

 private:
  static constexpr Size replica_count = 4, max_replicated_cells = 1024;

  Size cells_ = 0, row_stride_ = 0;
  Buffer<Id> counts_;
};

}  // namespace fracspan::detail
