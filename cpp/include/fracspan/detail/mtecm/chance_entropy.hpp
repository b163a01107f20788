#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/counting/count_entropy.hpp"
#include "fracspan/detail/mtecm/transitions.hpp"

namespace fracspan::detail {

/// The expected plug-in transition entropy of a state sequence whose states are paired at random:
/// (sum_a c_a ln c_a - sum_ab E[K_ab ln K_ab]) / n, where c_a is the count of state a and K_ab is
/// hypergeometric with population n, c_a successes and c_b draws.
class ChanceEntropy {
 public:
  /// `transitions` has one channel. Returns nats.
  FRACSPAN_NOINLINE double compute(const Transitions& transitions) {
    const Size n = transitions.length();
    Id* const frequent = frequent_counts_.reserve(transitions.max_state_count());
    if (transitions.states() == 1 || transitions.states() == n) return 0;

    // A state is rare if E[K] is at most max_series_mean with every other state.
    const auto max_rare_count =
        static_cast<Size>(std::uint64_t{max_series_mean} * n / transitions.max_row_size());
    const Size term_count = minimum({max_term_count, max_rare_count + 1, n});
    Terms factors;
    for (Size j = 1; j < term_count; ++j) {
      factors[j] = 1 / std::sqrt(static_cast<double>(j) * static_cast<double>(n - j + 1));
    }
    Terms rare_sums{};
    Terms frequent_sums{};
    Size frequent_count = 0;
    double total = 0;
    for (Size state = 0; state < transitions.states(); ++state) {
      const Id count = transitions.row_size(state);
      total += (*x_log_x_)(count);
      const bool is_rare = count <= max_rare_count;
      if (!is_rare) frequent[frequent_count++] = count;
      Terms& sums = is_rare ? rare_sums : frequent_sums;
      double term = 1;
      double remaining = count;
      for (Size j = 1, end = minimum(term_count, Size{count} + 1); j < end; ++j) {
        sums[j] += term *= remaining-- * factors[j];
      }
    }
    // Newton's series: E[f(K)] is the sum over j of the j-th forward difference of f at 0 times
    // C(c_a, j) C(c_b, j) / C(n, j). The terms factorize, so the sum over pairs is a product of
    // sums.
    const Terms& differences = get_forward_differences();
    for (Size j = 2; j < term_count; ++j) {
      total -= differences[j] * rare_sums[j] * (rare_sums[j] + 2 * frequent_sums[j]);
    }
    return (total - sum_frequent_pairs(frequent, frequent_count, n)) / static_cast<double>(n);
  }

 private:
  /// The series alternates, and loses about E[K] / 3 decimal digits to cancellation.
  static constexpr Size max_series_mean = 12;
  static constexpr Size max_term_count = 56;
  using Terms = std::array<double, max_term_count>;

  /// The j-th forward difference of k ln k at 0, for j >= 2, equals (-1)^j times the integral of
  /// (1 - exp(-t))^j / t^2 over t > 0. The trapezoidal rule in ln t converges exponentially.
  static const Terms& get_forward_differences() {
    static const Terms differences = [] {
      constexpr double step = 0.0625;
      Terms integrals{};
      for (int node = -640; node <= 640; ++node) {
        const double t = std::exp(node * step);
        const double base = std::expm1(-t);
        double term = step / t;
        for (Size j = 1; j < max_term_count; ++j) integrals[j] += term *= base;
      }
      return integrals;
    }();
    return differences;
  }

  /// Sums E[K ln K] over the ordered pairs of `counts`, once for each pair of distinct values.
  double sum_frequent_pairs(Id* counts, Size size, Size n) const {
    Id* const end = counts + size;
    std::sort(counts, end);
    double total = 0;
    for (Id *a = counts, *a_end = a; a != end; a = a_end) {
      a_end = std::upper_bound(a, end, *a);
      for (Id *b = a, *b_end = b; b != end; b = b_end) {
        b_end = std::upper_bound(b, end, *b);
        const double pair_count =
            static_cast<double>(a_end - a) * static_cast<double>(b_end - b) * (a == b ? 1 : 2);
        total += pair_count * compute_expectation(*a, *b, n);
      }
      check_interrupt(16 * size);
    }
    return total;
  }

  /// Returns E[K ln K]. The weights are relative to that of the mode, so none overflows.
  double compute_expectation(Size successes, Size draws, Size n) const {
    constexpr double min_weight = 1e-14;
    const auto mode = static_cast<Size>((std::uint64_t{successes} + 1) * (draws + 1) / (n + 2));
    const auto a = static_cast<double>(successes);
    const auto b = static_cast<double>(draws);
    const double rest = static_cast<double>(n) - a - b;
    double total_weight = 1;
    double total = (*x_log_x_)(mode);
    const auto add_tail = [&](int direction, auto get_ratio) {
      auto k = static_cast<std::int64_t>(mode);
      for (double weight = 1; (weight *= get_ratio(static_cast<double>(k))) > min_weight;) {
        k += direction;
        total_weight += weight;
        total += weight * (*x_log_x_)(static_cast<Size>(k));
      }
    };
    add_tail(1, [=](double k) { return (a - k) * (b - k) / ((k + 1) * (rest + k + 1)); });
    add_tail(-1, [=](double k) { return k * (rest + k) / ((a - k + 1) * (b - k + 1)); });
    return total / total_weight;
  }

  const XLogXTable* x_log_x_ = &XLogXTable::get();
  Buffer<Id> frequent_counts_;
};

}  // namespace fracspan::detail
