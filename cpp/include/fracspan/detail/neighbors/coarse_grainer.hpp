#pragma once

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/common/series.hpp"

namespace fracspan::detail {

/// The means of consecutive blocks of a series, times its scale.
class CoarseGrainer {
 public:
  explicit CoarseGrainer(bool every_offset) : every_offset_(every_offset) {}

  void load(const Series& x) {
    x_ = x;
    summed_width_ = 0;
  }

  Size blocks(Size n, Size scale) const { return (every_offset_ ? n - scale + 1 : n) / scale; }

  /// Calls visit(means, count) for offset 0, or for each offset below the scale.
  template <class Visit>
  void for_each_offset(Size scale, Visit visit) {
    const Size count = blocks(x_.size, scale);
    double* means = means_.reserve(x_.size);
    const auto size = static_cast<double>(scale);
    const double* sums = every_offset_ ? moving_sums(scale) : nullptr;
    for (Size offset = 0; offset < (every_offset_ ? scale : 1); ++offset) {
      for (Size i = 0; i < count; ++i) {
        means[i] = sums != nullptr ? sums[offset + i * scale] : block_sum(i * scale, scale);
      }
      fill(means, count, [=](auto at) { return at(means) / size; });
      visit(static_cast<const double*>(means), count);
      check_interrupt(sums != nullptr ? count + 64 : x_.size);
    }
  }

 private:
  double block_sum(Size first, Size count) const {
    double total = 0;
    for (Size t = first; t < first + count; ++t) total += x_.data[t] * x_.scale;
    return total;
  }

  /// Extends the previous scale's sums. Sliding by subtraction would break ties between equal
  /// blocks.
  const double* moving_sums(Size scale) {
    if (summed_width_ == 0 || summed_width_ > scale) {
      sums_.reserve_zeroed(x_.size);
      summed_width_ = 0;
    }
    double* sums = sums_.data();
    for (; summed_width_ < scale; ++summed_width_) {
      fill(sums, x_.size - summed_width_,
           [=, in = x_.data + summed_width_, unit = x_.scale](auto at) {
             return mul_add(at(in), unit, at(sums));
           });
      check_interrupt(x_.size / 8);
    }
    return sums;
  }

  bool every_offset_;
  Series x_;
  Size summed_width_ = 0;
  Buffer<double> means_, sums_;
};

}  // namespace fracspan::detail
