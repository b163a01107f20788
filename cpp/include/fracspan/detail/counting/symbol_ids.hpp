#pragma once

#include "fracspan/detail/counting/key_index.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// Assigns ids from 0 to the distinct values of x, and returns their count.
inline Size assign_symbol_ids(const double* x, Size n, KeyIndex<std::uint64_t>& index, Id* ids) {
  index.reset(numeric_max<std::uint64_t>, n);
  index.add(n, [x](Size t) { return to_bits(x[t] + 0.0); }, ids);  // The sum turns -0 into 0.
  return index.size();
}

}  // namespace fracspan::detail
