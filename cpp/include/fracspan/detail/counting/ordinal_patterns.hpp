#pragma once

#include "fracspan/detail/common/validation.hpp"
#include "fracspan/detail/counting/frequency_counter.hpp"

namespace fracspan::detail {

/// Encodes the ordinal pattern of each window as its Lehmer code. Of two equal values the earlier
/// ranks lower.
class OrdinalPatterns {
 public:
  /// 18! is the last factorial that a double holds exactly.
  OrdinalPatterns(std::int64_t order, std::int64_t delay)
      : order_(require_count("order", order, 2, 18)), delay_(require_count("delay", delay, 1)) {
    for (Size k = 2; k <= order_; ++k) pattern_count_ *= k;
  }

  Size order() const { return order_; }
  std::uint64_t pattern_count() const { return pattern_count_; }
  Size window() const { return (order_ - 1) * delay_ + 1; }

  /// Adds the codes to a FrequencyCounter or a WeightedFrequencyCounter.
  template <class Counter>
  void add(const double* x, Size n, Counter& counter) const {
    const Size count = n - window() + 1;
    switch (order_) {
      case 3:
        return add_unrolled<3>(x, count, counter);
      case 4:
        return add_unrolled<4>(x, count, counter);
      case 5:
        return add_unrolled<5>(x, count, counter);
      case 6:
        return add_unrolled<6>(x, count, counter);
      default:
        return counter.add(count, [x, order = order_, delay = delay_](auto at) {
          auto code = at.constant(0);
          for (Size i = 0; i + 1 < order; ++i) {
            auto digit = at.constant(0);
            for (Size j = i + 1; j < order; ++j) {
              digit = digit + select_if_less(at(x + j * delay), at(x + i * delay), 1.0);
            }
            code = mul_add(code, static_cast<double>(static_cast<int>(order - i)), digit);
          }
          return code;
        });
    }
  }

  /// Writes a multiple of each window's variance, of the samples times `scale`.
  void write_variances(const double* in, Size n, double scale, double* out) const {
    fill(out, n - window() + 1,
         [in, scale, order = order_, delay = delay_, size = static_cast<double>(order_)](auto at) {
           // Relative to the window's first sample, an offset costs no accuracy and ties give 0.
           const auto first = at(in) * scale;
           auto total = at.constant(0);
           auto squares = total;
           for (Size i = 1; i < order; ++i) {
             const auto step = at(in + i * delay) * scale - first;
             total = total + step;
             squares = mul_add(step, step, squares);
           }
           return squares * size - total * total;
         });
  }

 private:
  static constexpr double factorial(Size n) {
    return n < 2 ? 1 : static_cast<double>(n) * factorial(n - 1);
  }

  template <Size Order, class Counter>
  void add_unrolled(const double* x, Size count, Counter& counter) const {
    counter.add(count, [x, delay = delay_](auto at) {
      std::array<decltype(at(x)), Order> values;
      unroll<Order>([&](auto i) { values[i] = at(x + i * delay); });
      auto code = select_if_less(values[Order - 1], values[Order - 2], 1.0);
      unroll<Order - 2>([&](auto i) {
        constexpr Size later_count = Order - 1 - decltype(i)::value;
        constexpr double weight = factorial(later_count);
        auto digit = select_if_less(values[i + 1], values[i], weight);
        unroll<later_count - 1>(
            [&](auto j) { digit = digit + select_if_less(values[i + 2 + j], values[i], weight); });
        code = code + digit;
      });
      return code;
    });
  }

  Size order_, delay_;
  std::uint64_t pattern_count_ = 1;
};

}  // namespace fracspan::detail
