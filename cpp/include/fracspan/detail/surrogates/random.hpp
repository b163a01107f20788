#pragma once

#include <cstdint>
#include <utility>

#include "fracspan/detail/counting/key_index.hpp"

namespace fracspan::detail {

/// SplitMix64. The standard engines take microseconds to seed, which each surrogate would pay, and
/// the standard distributions differ between libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// Returns an independent generator for each key.
  Random branch(std::uint64_t key) const { return Random(mix(mix(state_) + mix(~key))); }

  std::uint64_t next_bits() { return mix(state_ += fibonacci_hash_multiplier); }
  double uniform() { return static_cast<double>(next_bits() >> 11) * 0x1p-53; }

  /// Returns an index below n < 2^32: the high word of a 64-bit product, whose bias is negligible.
  Size next_index(std::uint64_t n) {
    const std::uint64_t word = next_bits();
    return static_cast<Size>(((word >> 32) * n + ((word & 0xffffffff) * n >> 32)) >> 32);
  }

  void shuffle(double* x, Size n) {
    for_each_index(n, [this, x](Size t) { std::swap(x[t], x[next_index(t + 1)]); });
  }

 private:
  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }

  std::uint64_t state_;
};

}  // namespace fracspan::detail
