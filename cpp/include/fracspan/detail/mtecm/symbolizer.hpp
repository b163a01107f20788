#pragma once

#include <array>
#include <cmath>

#include "fracspan/detail/counting/discretizer.hpp"
#include "fracspan/detail/mtecm/approximate_symbolizer.hpp"
#include "fracspan/detail/mtecm/coordinates.hpp"

namespace fracspan::detail {

/// Turns a series into its sequence of states.
class Symbolizer {
 public:
  static constexpr Size max_dimension = 32;

  Symbolizer(const MtecmOptions& options, bool may_approximate)
      : states_(require_pattern_count(options.classes, options.m)),
        classes_(options.classes, options.partition),
        coordinates_(options),
        approximation_(options),
        may_approximate_(may_approximate) {}

  std::uint64_t states() const { return states_; }
  Size orders() const { return coordinates_.orders(); }
  Size dimension() const { return coordinates_.dimension(); }

  /// x must stay valid while its orders are processed, which must be in sequence.
  void load(const Series& x) {
    x_ = x;
    has_coordinates_ = false;
    // The first series takes the exact path, so that no later series of its length allocates.
    const bool has_exact_storage = coordinates_.has_storage(x.size);
    has_approximation_ = may_approximate_ && approximation_.prepare(x.size) && has_exact_storage &&
                         approximation_.try_load(x);
  }

  /// Writes the states at one order. The variances are not updated if it may approximate.
  void write_states(Size order, Id* out) {
    if (!has_approximation_ || !approximation_.try_symbolize(order, x_.size, out)) {
      write_exact_states(order, out);
    }
  }

  /// Of coordinate j at the last order, in the series' scaled unit.
  double variance(Size j) const { return variances_[j]; }

  /// Cause::merged_values or Cause::none, for the last call of write_states.
  Cause cause() const { return cause_; }

 private:
  static constexpr Size chunk_length = 2048;

  FRACSPAN_NOINLINE void write_exact_states(Size order, Id* out) {
    if (!std::exchange(has_coordinates_, true)) coordinates_.load(x_);
    const Size n = x_.size;
    const MeanAndDeviation& first = coordinates_.first_statistics();
    const double rounding_error = coordinates_.get_rounding_error();
    std::array<double, chunk_length> short_codes;
    double weight = 1;
    coordinates_.for_each(order, [&](Size j, const double* values) {
      MeanAndDeviation statistics = j == 0 ? first : compute_mean_and_deviation(values, n);
      if (statistics.sd <= rounding_error) statistics.sd = 0;
      variances_[j] = statistics.variance();
      if (x_.is_constant()) statistics.sd = 0;
      classes_.fit(values, n, statistics);
      if (j == 0) cause_ = classes_.check_merged_values(values, n, statistics);
      if (n <= chunk_length) {
        if (j == 0) std::fill_n(short_codes.data(), n, 0.0);
        classes_.add(values, n, statistics, weight, short_codes.data());
      } else {
        add_classes(values, statistics, weight, out);
      }
      weight *= classes_.count();
    });
    if (n <= chunk_length) convert_to_codes(short_codes.data(), n, out);
  }

  /// Accumulates the states of a long series as integers, which halves their memory traffic.
  void add_classes(const double* values, const MeanAndDeviation& statistics, double weight,
                   Id* states) const {
    parallel_for_chunks(x_.size, [&](Size t, Size end) {
      if (weight == 1) std::fill(states + t, states + end, 0);
      std::array<double, chunk_length> codes;
      for (; t < end; t += chunk_length) {
        const Size count = minimum(chunk_length, end - t);
        std::fill_n(codes.data(), count, rounding_constant);
        classes_.add(values + t, count, statistics, weight, codes.data());
        for (Size i = 0; i < count; ++i) states[t + i] += static_cast<Id>(to_bits(codes[i]));
      }
    });
  }

  std::uint64_t states_;
  Discretizer classes_;
  Coordinates coordinates_;
  ApproximateSymbolizer approximation_;
  Series x_;
  bool may_approximate_, has_coordinates_ = false, has_approximation_ = false;
  Cause cause_ = Cause::none;
  std::array<double, max_dimension> variances_{};
};

}  // namespace fracspan::detail
