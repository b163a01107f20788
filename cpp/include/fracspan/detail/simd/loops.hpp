#pragma once

#include <array>
#include <cstring>

#include "fracspan/detail/parallel/interrupt.hpp"
#include "fracspan/detail/simd/vector.hpp"

// Vectorized loops whose body is one generic lambda that takes a cursor, `auto at`. `at(x)` loads
// `x` at the current index: a vector in the main loop, and one double in the scalar tail. For a few
// dozen samples, fill<narrow_lanes>, sum<narrow_lanes> and sums<N, narrow_lanes> can be faster.
namespace fracspan::detail {

template <Size Lanes>
struct VectorCursor {
  Size t;
  Vector<Lanes> operator()(const double* x) const { return load<Lanes>(x + t); }
  Vector<Lanes> position() const {
    return lane_indices<Lanes>() + static_cast<double>(static_cast<int>(t));
  }
  static Vector<Lanes> constant(double value) { return splat<Lanes>(value); }
  VectorCursor shifted(Size offset) const { return {t + offset}; }
  void store(double* x, Vector<Lanes> value) const { detail::store(x + t, value); }
};
using WideCursor = VectorCursor<lanes>;

struct ScalarCursor {
  Size t;
  double operator()(const double* x) const { return x[t]; }
  double position() const { return static_cast<double>(t); }
  static double constant(double value) { return value; }
  ScalarCursor shifted(Size offset) const { return {t + offset}; }
  void store(double* x, double value) const { x[t] = value; }
};

/// Sets out[t] = value(at) for t < n, in ascending order.
template <Size Lanes = lanes, class Value>
FRACSPAN_KERNEL void fill(double* out, Size n, Value function) {
  const Value value = function;  // A local copy, which the stores cannot alias.
  for_each_chunk(n, [&](Size t, Size end) {
    const Size tail_begin = end - end % Lanes;
    for (; t + 2 * Lanes <= tail_begin; t += 2 * Lanes) {
      store(out + t, value(VectorCursor<Lanes>{t}));
      store(out + t + Lanes, value(VectorCursor<Lanes>{t + Lanes}));
    }
    if (t < tail_begin) store(out + t, value(VectorCursor<Lanes>{t}));
    FRACSPAN_NO_UNROLL
    for (t = tail_begin; t < end; ++t) out[t] = value(ScalarCursor{t});
  });
}

/// Returns the sums over t < n of the N terms that terms(at) returns as an array.
template <Size N, Size Lanes = lanes, class Terms>
FRACSPAN_KERNEL std::array<double, N> sums(Size n, Terms function) {
  const Terms terms = function;
  constexpr Size accumulator_count = N <= 2 ? 4 : N <= 4 ? 2 : 1;  // Hides addition latency.
  std::array<double, N> totals{};
  // Summing by chunks also bounds the rounding error of a long series.
  for_each_chunk<4096>(n, [&](Size t, Size end) {
    std::array<Vector<Lanes>, N * accumulator_count> partial;
    unroll<N * accumulator_count>([&](auto i) { partial[i] = splat<Lanes>(0.0); });
    const auto add = [&](auto accumulator) {
      const auto values = terms(VectorCursor<Lanes>{t});
      unroll<N>(
          [&](auto i) { partial[accumulator * N + i] = partial[accumulator * N + i] + values[i]; });
      t += Lanes;
    };
    while (t + accumulator_count * Lanes <= end) unroll<accumulator_count>(add);
    FRACSPAN_NO_UNROLL
    while (t + Lanes <= end) add(IndexConstant<0>{});
    unroll<N>([&](auto i) {
      auto total = partial[i];
      unroll<accumulator_count - 1>(
          [&](auto accumulator) { total = total + partial[(accumulator + 1) * N + i]; });
      totals[i] += lane_sum(total);
    });
    FRACSPAN_NO_UNROLL
    for (t = end - end % Lanes; t < end; ++t) {
      const auto values = terms(ScalarCursor{t});
      unroll<N>([&](auto i) { totals[i] += values[i]; });
    }
  });
  return totals;
}

template <Size Lanes = lanes, class Term>
inline double sum(Size n, Term term) {
  return sums<1, Lanes>(n, [term](auto at) { return std::array{term(at)}; })[0];
}

inline double dot(const double* a, const double* b, Size n) {
  return sum(n, [=](auto at) { return at(a) * at(b); });
}

inline double compute_mean(const double* x, Size n) {
  return sum(n, [x](auto at) { return at(x); }) / static_cast<double>(n);
}

inline bool all_finite(const double* x, Size n) {
  return sum(n, [x](auto at) { return at(x) * 0.0; }) == 0.0;
}

/// Returns -sum(p ln p) for p = weights * factor + offset.
inline double compute_entropy_of_weights(const double* weights, Size n, double factor,
                                         double offset = 0) {
  return 0.0 - sum(n, [=](auto at) {
           const auto p = mul_add(at(weights), factor, offset);
           return p * logarithm(maximum(p, 1e-300));
         });
}

inline std::uint64_t to_bits(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

inline double from_bits(std::uint64_t bits) {
  double value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// Adding this constant rounds a value below 2^52 to an integer, stored in the low mantissa bits.
inline constexpr double rounding_constant = 0x1p52;

/// Returns floor(value) for 0 <= value < 2^52.
template <class T>
inline T round_down(T value) {
  const T nearest = (value + rounding_constant) - rounding_constant;
  return nearest - select_if_less(value, nearest, 1.0);
}

/// Converts doubles that hold integers below 2^32, in a form that compilers vectorize.
inline void convert_to_codes(const double* values, Size n, std::uint32_t* codes) {
  for (Size t = 0; t < n; ++t)
    codes[t] = static_cast<std::uint32_t>(to_bits(values[t] + rounding_constant));
}

}  // namespace fracspan::detail
