#pragma once

#include <cstdint>

namespace fracspan::detail {

inline unsigned popcount(std::uint64_t word) {
#if defined(__GNUC__) && (defined(__POPCNT__) || !defined(__x86_64__))
  return static_cast<unsigned>(__builtin_popcountll(word));
#else  // Without the instruction, the builtin is a library call.
  word -= word >> 1 & 0x5555555555555555;
  word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
  return static_cast<unsigned>(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >>
                               56);
#endif
}

/// `word` must be nonzero.
inline unsigned count_trailing_zeros(std::uint64_t word) {
#if defined(__GNUC__)
  return static_cast<unsigned>(__builtin_ctzll(word));
#else
  return popcount(~word & (word - 1));
#endif
}

/// Returns the number of bits needed to represent `n`.
inline unsigned bit_length(std::uint64_t n) {
  unsigned length = 0;
  for (; n != 0; n >>= 1) ++length;
  return length;
}

}  // namespace fracspan::detail
