#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/counting/histogram.hpp"
#include "fracspan/detail/counting/sorter.hpp"
#include "fracspan/detail/counting/thresholds.hpp"

namespace fracspan::detail {

/// Assigns samples to classes of equal counts, as far as ties allow: values within 1e-9 standard
/// deviations of a cut all go to the side of their mean rank.
///
/// A histogram shows which bins hold the cuts, and only the samples in and beside those are sorted.
class QuantileDiscretizer {
 public:
  explicit QuantileDiscretizer(std::int64_t classes)
      : classes_(static_cast<std::uint64_t>(classes)) {}

  /// Computes the cuts. A standard deviation of 0 puts every sample in the middle class.
  void fit(const double* x, Size n, const MeanAndDeviation& statistics) {
    reserve(n);
    step_count_ = 0;
    if (statistics.sd == 0) return;
    const double tie_tolerance = 1e-9 * statistics.sd;
    const Size candidate_count = select_candidates(x, n, statistics, tie_tolerance);
    sorter_.sort({candidates_.data(), candidate_count});
    compute_thresholds(n, tie_tolerance);
  }

  /// Adds weight * class to `codes`, for the fitted series or another. `statistics` must shift and
  /// scale it to the same origin and unit as the fitted one.
  void add(const double* x, Size n, const MeanAndDeviation& statistics, double weight,
           double* codes) const {
    if (step_count_ == 0) return add_middle_class(static_cast<double>(classes_), n, weight, codes);
    const Step* steps = steps_.data();
    const Step* end = steps + step_count_;
    if (classes_ <= max_compared_count) {
      const auto limit_at = [=](Size cut) {
        return std::find_if(steps, end, [cut](Step step) { return step.cuts > cut; })->limit;
      };
      return add_threshold_counts(static_cast<Size>(classes_ - 1), limit_at, x, n, statistics,
                                  weight, codes);
    }
    for_each_index(n, [=](Size t) {
      const double value = x[t] * statistics.scale - statistics.approximate_mean;
      const Step* above =
          std::partition_point(steps, end, [value](Step step) { return step.limit <= value; });
      if (above != steps) codes[t] += weight * static_cast<double>(above[-1].cuts);
    });
  }

 private:
  /// Values of at least `limit` exceed this number of cuts.
  struct Step {
    double limit;
    std::uint64_t cuts;
  };

  static constexpr std::uint64_t max_compared_count = 128;
  static constexpr Size max_bin_count = 1024, chunk_size = 512;

  /// Reserves for the worst case, so that a later series of this length allocates nothing.
  void reserve(Size n) {
    steps_.reserve(2 * static_cast<Size>(std::min<std::uint64_t>(classes_, n)));
    candidates_.reserve(n + 1);
    bin_at_.reserve(n);
    histogram_.reserve(max_bin_count);
    sorter_.reserve(n);
  }

  Size get_cut_rank(std::uint64_t cut, Size n) const {
    return static_cast<Size>(cut * n / classes_);
  }

  /// Selects the values that may lie within `tie_tolerance` of a cut, and returns their count.
  Size select_candidates(const double* x, Size n, const MeanAndDeviation statistics,
                         double tie_tolerance) {
    const auto value_at = [=](auto at) {
      return mul_add(at(x), statistics.scale, -statistics.approximate_mean);
    };
    double* candidates = candidates_.data();
    const Size bins = minimum(n / 4, max_bin_count);
    selected_ = classes_ <= max_compared_count && classes_ * 4 <= bins;
    if (!selected_) {
      fill(candidates, n, value_at);
      return n;
    }
    count_bins(value_at, n, bins, tie_tolerance);
    const std::array<std::uint8_t, max_bin_count + 2> is_marked = mark_bins(n, bins);
    const std::uint16_t* bin_at = bin_at_.data();
    Size size = 0;
    for_each_chunk(n, [&, candidates, bin_at](Size t, Size end) {
      Size next = size;
      for (; t < end; ++t) {
        if (is_marked[bin_at[t] + 1] != 0) candidates[next++] = value_at(ScalarCursor{t});
      }
      size = next;
    });
    return size;
  }

  /// The bins span a few scattered samples, so that a spike rarely puts all other samples in one
  /// bin.
  template <class ValueAt>
  void count_bins(ValueAt value_at, Size n, Size bins, double tie_tolerance) {
    double low = infinity;
    double high = -infinity;
    for (std::uint64_t i = 1; i <= 24; ++i) {
      const double value = value_at(
          ScalarCursor{static_cast<Size>((i * fibonacci_hash_multiplier >> 32) * n >> 32)});
      low = minimum(low, value);
      high = maximum(high, value);
    }
    // Ties must reach no further than the next bin. The outer two bins take all that lies beyond.
    const auto last = static_cast<double>(bins - 1);
    const double factor = 1 / maximum((high - low) / (last - 6), 4 * tie_tolerance);
    histogram_.reset(bins, n);
    std::array<double, chunk_size> bin_positions;
    for_each_chunk<chunk_size>(n, [&](Size first, Size end) {
      fill(bin_positions.data(), end - first, [=](auto at) {
        const auto bin_position = mul_add(value_at(at.shifted(first)) - low, factor, 3.0);
        return minimum(maximum(bin_position, 0.0), last) + rounding_constant;
      });
      std::uint16_t* bin_at = bin_at_.data() + first;
      for (Size i = 0; i < end - first; ++i) {
        bin_at[i] = static_cast<std::uint16_t>(to_bits(bin_positions[i]));
      }
      histogram_.add(end - first, [bin_at](Size i) { return bin_at[i]; });
    });
  }

  /// Flags bin b at b + 1, and records for each cut how many values below it are excluded.
  std::array<std::uint8_t, max_bin_count + 2> mark_bins(Size n, Size bins) {
    const Id* counts = histogram_.finish();
    std::array<std::uint8_t, max_bin_count + 2> is_marked{};
    Size bin = 0;
    Size below = 0;
    Size marked_count = 0;
    Size unmarked = 0;
    for (Size cut = 1; cut < classes_; ++cut) {
      for (const Size rank = get_cut_rank(cut, n); below + counts[bin] <= rank;)
        below += counts[bin++];
      const Size end = minimum(bin + 2, bins);
      for (Size b = maximum(unmarked + 1, bin) - 1; b < end; ++b) {
        is_marked[b + 1] = 1;
        marked_count += counts[b];
      }
      unmarked = end;
      excluded_counts_[cut] =
          below + counts[bin] + (bin + 1 < bins ? counts[bin + 1] : 0) - marked_count;
    }
    return is_marked;
  }

  /// There may be far more cuts than samples, so those at one rank are placed together.
  void compute_thresholds(Size n, double tie_tolerance) {
    const double* sorted = sorter_.values();
    const double* end = sorted + sorter_.size();
    Step* steps = steps_.data();
    for (std::uint64_t cut = 1; cut < classes_;) {
      const Size rank = get_cut_rank(cut, n);
      const std::uint64_t next = ((rank + 1) * classes_ + n - 1) / n;
      const Size excluded_count = selected_ ? excluded_counts_[static_cast<Size>(cut)] : 0;
      const double* at = sorted + (rank - excluded_count);
      const auto below =
          static_cast<Size>(std::lower_bound(sorted, at, *at - tie_tolerance) - sorted);
      const auto tie_end =
          static_cast<Size>(std::upper_bound(at, end, *at + tie_tolerance) - sorted);
      const std::uint64_t tie_class = classes_ * (below + tie_end + 2 * excluded_count) / (2 * n);
      const std::uint64_t split = std::clamp<std::uint64_t>(tie_class + 1, cut, next);
      if (split != cut) steps[step_count_++] = {*at - tie_tolerance, split - cut};
      if (split != next)
        steps[step_count_++] = {std::nextafter(*at + tie_tolerance, infinity), next - split};
      cut = next;
      check_interrupt(16);
    }
    std::sort(steps, steps + step_count_, [](Step a, Step b) {
      check_interrupt(1);
      return a.limit < b.limit;
    });
    for (Size i = 1; i < step_count_; ++i) steps[i].cuts += steps[i - 1].cuts;
  }

  std::uint64_t classes_;
  Size step_count_ = 0;
  bool selected_ = false;
  std::array<Size, max_compared_count> excluded_counts_{};
  Buffer<Step> steps_;
  Buffer<double> candidates_;
  Buffer<std::uint16_t> bin_at_;
  Histogram histogram_;
  Sorter sorter_;
};

}  // namespace fracspan::detail
