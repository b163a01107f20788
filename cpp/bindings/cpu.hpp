#pragma once

#if defined(_M_X64)
#include <intrin.h>
#endif

namespace fracspan::python {

/// Returns the best instruction set that the CPU and OS support: 0 for baseline, 1 for AVX2, 2 for
/// AVX-512. CMake and the Python package both call it, so that they select the same module.
inline int get_cpu_level() {
#if defined(__x86_64__) && defined(__GNUC__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512cd");
#elif defined(_M_X64)
  int basic[4];
  int extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  const auto has_bits = [](auto word, unsigned bits) { return (word & bits) == bits; };
  const unsigned fma_and_xsave = 1U << 12 | 1U << 27;
  const unsigned f_dq_cd_bw_vl = 1U << 16 | 1U << 17 | 1U << 28 | 1U << 30 | 1U << 31;
  const bool avx2 = has_bits(basic[2], fma_and_xsave) && has_bits(_xgetbv(0), 6) &&
                    has_bits(extended[1], 1U << 5);
  const bool avx512 = avx2 && has_bits(_xgetbv(0), 0xe0) && has_bits(extended[1], f_dq_cd_bw_vl);
#else
  const bool avx2 = false;
  const bool avx512 = false;
#endif
  return !avx2 ? 0 : !avx512 ? 1 : 2;
}

}  // namespace fracspan::python
