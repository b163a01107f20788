#pragma once

#include <array>

#include "fracspan/detail/simd/vector.hpp"

namespace fracspan::detail {

/// Returns a bit mask whose bit i is set if lane i of `values` is at most `limit`.
inline unsigned mask_less_equal(Vec values, double limit) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return _mm512_cmp_pd_mask(values.packet, splat(limit).packet, _CMP_LE_OQ);
#elif defined(EIGEN_VECTORIZE_AVX)
  return static_cast<unsigned>(
      _mm256_movemask_pd(_mm256_cmp_pd(values.packet, splat(limit).packet, _CMP_LE_OQ)));
#else
  std::array<double, lanes> stored;
  store(stored.data(), values);
  unsigned mask = 0;
  unroll<lanes>([&](auto lane) { mask |= (stored[lane] <= limit ? 1U : 0U) << lane; });
  return mask;
#endif
}

/// Writes the lanes selected by `mask` consecutively to `out`, and may overwrite a full vector.
inline void store_compressed(double* out, Vec values, unsigned mask) {
#if defined(EIGEN_VECTORIZE_AVX512)
  // The zero-masking form has a false dependency on its destination on AMD processors.
  store(out,
        Vec{_mm512_mask_compress_pd(values.packet, static_cast<__mmask8>(mask), values.packet)});
#else
  std::array<double, lanes> stored;
  store(stored.data(), values);
  unroll<lanes>([&](auto lane) {
    *out = stored[lane];
    out += mask >> lane & 1;
  });
#endif
}

}  // namespace fracspan::detail
