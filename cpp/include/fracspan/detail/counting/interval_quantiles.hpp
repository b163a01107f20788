#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "fracspan/column.hpp"
#include "fracspan/detail/counting/sorter.hpp"

namespace fracspan::detail {

/// Evenly spaced quantiles of the whole, the halves, the quarters ... of a series, and of those
/// intervals moved by half their length. Every second quantile has the interval's mean subtracted,
/// as in QUANT (Dempster, Schmidt and Webb 2024). A single quantile is the median.
///
/// The series is sorted once. Distributing the samples in that order leaves every interval sorted.
class IntervalQuantiles {
 public:
  IntervalQuantiles(Size depth, Size quantiles) : depth_(depth), quantiles_(quantiles) {
    for_each_tiling(
        [&](const Tiling& tiling) { column_count_ += tiling.intervals * tiling.quantiles; });
  }

  Size column_count() const { return column_count_; }

  void compute(const double* x, Size n, double* out) {
    sorter_.sort({x, n});
    // The interval ends are multiples of 1 / cells. Sample t lies at (t + 1/2) / n.
    const Size cells = Size{1} << depth_;
    Id* bounds = bounds_.reserve(cells + 1);
    Id* cell_at = cell_at_.reserve(n);
    for (Size c = 0; c <= cells; ++c) {
      bounds[c] = static_cast<Id>((2 * std::uint64_t{c} * n + cells - 1) >> (depth_ + 1));
      if (c != 0) std::fill(cell_at + bounds[c - 1], cell_at + bounds[c], static_cast<Id>(c - 1));
    }
    Id* cell_of_rank = cell_of_rank_.reserve(n);
    for (Size rank = 0; rank < n; ++rank) cell_of_rank[rank] = cell_at[sorter_.time(rank)];

    // Each pass distributes up to four levels, whose tilings have independent dependency chains.
    std::array<const double*, tilings_per_pass> distributed{};
    Size index = 0;
    for_each_tiling([&](const Tiling& tiling) {
      const double* sorted = sorter_.values();
      if (tiling.cell_bits != depth_) {
        unroll<tilings_per_pass / 2>([&](auto i) {
          constexpr Size level_count = i + 1;
          if (index % tilings_per_pass == 0 &&
              level_count == minimum(tiling.cell_bits, tilings_per_pass / 2)) {
            distributed = distribute_levels<2 * level_count>(tiling.cell_bits, n);
          }
        });
        sorted = distributed[index++ % tilings_per_pass];
      }
      for (Size i = 0; i < tiling.intervals; ++i, out += tiling.quantiles) {
        const Size first = bounds[tiling.first_cell(i)];
        const Size size = bounds[tiling.first_cell(i + 1)] - first;
        // An interval between two samples of a very short series takes the one that it lies in.
        const double* values =
            size != 0 ? sorted + first : x + (tiling.first_cell(i) * n >> depth_);
        write_quantiles(values, maximum(size, Size{1}), tiling.quantiles, out);
      }
      check_interrupt(n);
    });
  }

  Columns columns() const {
    Columns result;
    for_each_tiling([&](const Tiling& tiling) {
      const Size unit = tiling.shift != 0 ? tiling.shift : Size{1} << tiling.cell_bits;
      const auto format_boundary = [&](Size i) {
        return std::to_string(tiling.first_cell(i) / unit) + "/" +
               std::to_string((Size{1} << depth_) / unit);
      };
      const auto get_boundary = [&](Size i) {
        return static_cast<double>(tiling.first_cell(i)) / static_cast<double>(Size{1} << depth_);
      };
      const Size last = tiling.quantiles - 1;
      for (Size i = 0; i < tiling.intervals; ++i) {
        for (Size q = 0; q <= last; ++q) {
          const std::string level =
              last == 0 ? "1/2" : std::to_string(q) + "/" + std::to_string(last);
          result.push_back(
              {format_boundary(i) + ".." + format_boundary(i + 1) + "_q" + level +
                   (q % 2 == 1 ? "-mean" : ""),
               {{"from", get_boundary(i)},
                {"to", get_boundary(i + 1)},
                {"level", last == 0 ? 0.5 : static_cast<double>(q) / static_cast<double>(last)}}});
        }
      }
    });
    return result;
  }

 private:
  static constexpr Size tilings_per_pass = 8;

  struct Tiling {
    Size cell_bits, shift, intervals, quantiles;
    Size first_cell(Size interval) const { return (interval << cell_bits) + shift; }
  };

  template <class Visit>
  void for_each_tiling(Visit visit) const {
    for (Size level = 0; level < depth_; ++level) {
      const Size bits = depth_ - level;
      const Size quantiles = maximum(quantiles_ >> level, Size{1});
      visit(Tiling{bits, 0, Size{1} << level, quantiles});
      if (level != 0) visit(Tiling{bits, Size{1} << (bits - 1), (Size{1} << level) - 1, quantiles});
    }
  }

  /// Returns the samples by interval, for the plain and the shifted tiling with intervals of
  /// 2^cell_bits cells, and for those of the next levels, Count tilings in all.
  template <Size Count>
  FRACSPAN_KERNEL std::array<const double*, tilings_per_pass> distribute_levels(Size cell_bits,
                                                                                Size n) {
    const Size cell_count = Size{1} << depth_;
    double* distributed = distributed_.reserve(Count * n);
    double** cursors = cursors_.reserve(tilings_per_pass * (cell_count + 1));
    auto* cursors_by_cell = cursors_by_cell_.reserve(cell_count);
    std::array<const double*, tilings_per_pass> results{};
    for (Size k = 0; k < Count; ++k, distributed += n) {
      results[k] = distributed;
      const Size width = Size{1} << (cell_bits - k / 2);
      const Size shift = k % 2 * width / 2;
      for (Size cell = 0; cell < cell_count; ++cell) {
        if (cell == 0 || (cell & (width - 1)) == shift)
          *cursors++ = distributed + bounds_.data()[cell];
        cursors_by_cell[cell][k] = cursors - 1;
      }
    }
    const double* values = sorter_.values();
    const Id* cells = cell_of_rank_.data();
    for (Size rank = 0; rank < n; ++rank) {
      const double value = values[rank];
      const auto& targets = cursors_by_cell[cells[rank]];
      // A cursor's load waits for the addresses of all earlier stores, so the loads come first.
      std::array<double*, Count> slots{};
      unroll<Count>([&](auto k) { slots[k] = (*targets[k])++; });
      unroll<Count>([&](auto k) { *slots[k] = value; });
    }
    return results;
  }

  static void write_quantiles(const double* sorted, Size size, Size quantiles, double* out) {
    if (quantiles == 1) return void(*out = (sorted[(size - 1) / 2] + sorted[size / 2]) / 2);
    const double mean = sum<narrow_lanes>(size, [sorted](auto at) { return at(sorted); }) /
                        static_cast<double>(size);
    const auto last = static_cast<int>(size - 1);
    const double step = last / static_cast<double>(quantiles - 1);
    for (int q = 0; q < static_cast<int>(quantiles); ++q) {
      const int k = minimum(static_cast<int>(q * step), last);
      const double difference = sorted[minimum(k + 1, last)] - sorted[k];
      out[q] = sorted[k] + (q * step - k) * difference - (q % 2 == 1 ? mean : 0.0);
    }
  }

  Size depth_, quantiles_, column_count_ = 0;
  Sorter sorter_;
  Buffer<Id> bounds_, cell_at_, cell_of_rank_;
  Buffer<double*> cursors_;
  Buffer<std::array<double**, tilings_per_pass>> cursors_by_cell_;
  Buffer<double> distributed_;
};

}  // namespace fracspan::detail
