#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "fracspan/detail/simd/loops.hpp"

// exp and log of a double or a Vec, for results and arguments that are normal numbers. With no
// special cases to handle, they run three times as fast as Eigen's.
namespace fracspan::detail {

/// Applies an integer operation to the bits of a value.
template <class Operation>
inline double transform_bits(double value, Operation operation) {
  return from_bits(operation(to_bits(value)));
}

template <class Operation>
inline Vec transform_bits(Vec value, Operation operation) {
#if defined(__GNUC__)
  using Words [[gnu::vector_size(sizeof(Vec))]] = std::uint64_t;
  Words words;
  std::memcpy(&words, &value.packet, sizeof words);
  words = operation(words);
  std::memcpy(&value.packet, &words, sizeof words);
  return value;
#else
  std::array<double, lanes> values;
  store(values.data(), value);
  for (double& lane_value : values) lane_value = transform_bits(lane_value, operation);
  return load(values.data());
#endif
}

inline constexpr std::uint64_t bits_of_one = std::uint64_t{1023} << 52;
inline constexpr std::uint64_t fraction_bits = (std::uint64_t{1} << 52) - 1;

/// 2^x, to 3e-13.
template <class T>
inline T fast_exp2(T x) {
  constexpr double rounder = 0x1.8p52 + 1023;
  const T shifted = x + rounder;
  const T r = x - (shifted - rounder);
  constexpr std::array<double, 11> taylor = [] {
    std::array<double, 11> terms{1};
    for (Size k = 1; k < terms.size(); ++k) terms[k] = terms[k - 1] * ln2 / static_cast<double>(k);
    return terms;
  }();
  const auto pair = [&](Size k) { return mul_add(r, taylor[k + 1], taylor[k]); };
  const T r2 = r * r;
  const T r4 = r2 * r2;
  const T high = mul_add(r2, taylor[10], pair(8));
  const T middle = mul_add(r4, high, mul_add(r2, pair(6), pair(4)));
  return mul_add(r4, middle, mul_add(r2, pair(2), pair(0))) *
         transform_bits(shifted, [](auto bits) { return bits << 52; });
}

/// To 1e-12.
template <class T>
inline T fast_log(T x) {
  // x = 2^k m, with m between the square roots of 1/2 and 2.
  constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcd;
  const T m =
      transform_bits(x, [](auto bits) { return ((bits - root_half) & fraction_bits) + root_half; });
  const T k = transform_bits(x,
                             [](auto bits) {
                               return (bits + (bits_of_one - root_half)) >> 52 |
                                      (bits_of_one + (std::uint64_t{52} << 52));
                             }) -
              (rounding_constant + 1023);
  const T s = (m - 1.0) / (m + 1.0);
  const T s2 = s * s;
  const T s4 = s2 * s2;
  const T high = mul_add(s4, 2.0 / 13, mul_add(s2, 2.0 / 11, 2.0 / 9));
  const T middle = mul_add(s4, high, mul_add(s2, 2.0 / 7, 2.0 / 5));
  return mul_add(s, mul_add(s4, middle, mul_add(s2, 2.0 / 3, 2.0)), k * ln2);
}

/// The difference of two approximate_log2 is within this of that of the true logarithms.
inline constexpr double approximate_log2_error = 0.0014;

/// log2(x) plus a constant. A double's bits are a piecewise linear approximation of its logarithm,
/// and a cubic corrects each segment.
inline Vec approximate_log2(Vec x) {
  const Vec line = transform_bits(
      x, [](auto bits) { return bits >> 12 | (bits_of_one + (std::uint64_t{12} << 52)); });
  const Vec m = transform_bits(x, [](auto bits) { return (bits & fraction_bits) | bits_of_one; });
  return mul_add(m, mul_add(m, mul_add(m, 0.158248, -1.051868), 2.047867), line);
}

}  // namespace fracspan::detail
