#pragma once

#include <cmath>

#include "fracspan/detail/counting/frequency_counter.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct BubbleOptions {
  std::int64_t m = 10;  ///< From 2 to 1,024.
  std::int64_t delay = 1;
};

/// Bubble entropy (Manis et al. 2017): the increase in the collision entropy of the windows'
/// inversion counts from window length m to m + 1.
class BubbleEntropy final : public detail::SeriesMeasure<BubbleEntropy> {
 public:
  static constexpr const char* name = "bubble_entropy";

  explicit BubbleEntropy(const BubbleOptions& options = {})
      : m_(detail::require_count("m", options.m, 2, 1024)),
        delay_(detail::require_count("delay", options.delay, 1)) {}

  Size min_length() const override { return detail::saturating_product(m_, delay_) + 1; }
  double nanoseconds_per_sample() const override { return 2 + static_cast<double>(m_) / 10; }

 private:
  Cause compute_series(const detail::Series& x, double* out) override {
    const Size long_count = x.size - m_ * delay_;
    double* short_inversions = short_inversions_.reserve(long_count + delay_);
    double* long_inversions = long_inversions_.reserve(long_count);
    count_inversions(x.data, long_count, short_inversions, long_inversions);
    const auto m = static_cast<double>(m_);
    *out = std::log(compute_collision_probability(short_inversions, long_count + delay_) /
                    compute_collision_probability(long_inversions, long_count)) /
           std::log((m + 1) / (m - 1));
    return Cause::none;
  }

  /// A window of m + 1 values has the inversions of its first m values plus those of its last
  /// value, and equally those of its last m values plus those of its first. That gives each count
  /// from the one `delay` samples earlier in O(m).
  void count_inversions(const double* x, Size long_count, double* short_inversions,
                        double* long_inversions) const {
    const Size m = m_;
    const Size delay = delay_;
    const auto count_greater = [=](const double* left, Size left_step, const double* right,
                                   Size right_step, double* counts) {
      detail::fill(counts, long_count, [=](auto at) {
        auto count = at.constant(0);
        for (Size j = 0; j < m; ++j) {
          count = count +
                  detail::select_if_less(at(right + j * right_step), at(left + j * left_step), 1.0);
        }
        return count;
      });
    };
    count_greater(x, delay, x + m * delay, 0, long_inversions);
    count_greater(x, 0, x + delay, delay, short_inversions + delay);
    for (Size start = 0; start < delay; ++start) {
      double count = 0;
      for (Size j = 1; j < m; ++j) {
        for (Size i = 0; i < j; ++i) count += x[start + i * delay] > x[start + j * delay] ? 1 : 0;
      }
      short_inversions[start] = count;
      for (Size t = start; t < long_count; t += delay) {
        const double change = long_inversions[t] - short_inversions[t + delay];
        long_inversions[t] += count;
        short_inversions[t + delay] = count += change;
      }
      detail::check_interrupt(m * m + long_count / delay);
    }
  }

  double compute_collision_probability(const double* inversions, Size window_count) {
    counter_.reset(m_ * (m_ + 1) / 2 + 1, window_count);
    counter_.add(window_count, [inversions](auto at) { return at(inversions); });
    double total = 0;
    counter_.for_each_count(
        [&total](std::uint64_t /*code*/, double count) { total += count * count; });
    return total / (static_cast<double>(window_count) * static_cast<double>(window_count));
  }

  Size m_, delay_;
  detail::Buffer<double> short_inversions_, long_inversions_;
  detail::FrequencyCounter counter_;
};

template <class Derived>
double bubble_entropy(const Eigen::DenseBase<Derived>& x, const BubbleOptions& options = {}) {
  return detail::compute_series_row(BubbleEntropy(options), x)[0];
}

}  // namespace fracspan
