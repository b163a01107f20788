#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <type_traits>
#include <utility>

// Kernels are built from small lambdas. FRACSPAN_KERNEL forces their inlining, which would
// otherwise depend on the compiler's inlining budget for the including translation unit.
#if defined(__GNUC__)
#define FRACSPAN_KERNEL __attribute__((flatten, noinline))
#define FRACSPAN_NOINLINE __attribute__((noinline))    // Keeps a cold path out of kernels.
#define FRACSPAN_COLD __attribute__((noinline, cold))  // Also keeps its register spills out.
#else
#define FRACSPAN_COLD
#define FRACSPAN_KERNEL
#define FRACSPAN_NOINLINE
#endif

// Disables unrolling of a loop with few iterations, where it would only add compile time.
#if defined(__clang__)
#define FRACSPAN_NO_UNROLL _Pragma("clang loop unroll(disable) vectorize(disable)")
#elif defined(__GNUC__)
#define FRACSPAN_NO_UNROLL _Pragma("GCC unroll 1")
#else
#define FRACSPAN_NO_UNROLL
#endif

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define FRACSPAN_EXCEPTIONS 1
#else
#define FRACSPAN_EXCEPTIONS 0
#endif

namespace fracspan {

using Size = std::size_t;

namespace detail {

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double pi = 3.141592653589793238462643383279502884;
inline constexpr double ln2 = 0.693147180559945309417232121458176568;

// windows.h defines `min` and `max` as macros, so the headers use these three names instead of
// std::min, std::max and std::numeric_limits<T>::max. simd/vector.hpp adds vector overloads.
template <class T>
inline constexpr T numeric_max = (std::numeric_limits<T>::max)();

template <class T, class = std::enable_if_t<std::is_scalar_v<T>>>
constexpr T minimum(T a, T b) {
  return b < a ? b : a;
}

template <class T, class = std::enable_if_t<std::is_scalar_v<T>>>
constexpr T maximum(T a, T b) {
  return a < b ? b : a;
}

template <class T>
constexpr T minimum(std::initializer_list<T> values) {
  return (std::min)(values);
}

template <class T>
constexpr T maximum(std::initializer_list<T> values) {
  return (std::max)(values);
}

constexpr Size ceil_div(Size a, Size b) { return (a + b - 1) / b; }
constexpr Size round_up(Size a, Size b) { return ceil_div(a, b) * b; }

/// Returns a * b, or the maximum Size on overflow, so that an oversized allocation fails.
constexpr Size saturating_product(Size a, Size b) {
  return b != 0 && a > numeric_max<Size> / b ? numeric_max<Size> : a * b;
}

template <Size N>
using IndexConstant = std::integral_constant<Size, N>;

template <class Body, Size... I>
inline void unroll(Body& body, std::index_sequence<I...> /*indices*/) {
  (body(IndexConstant<I>{}), ...);
}

/// Calls body(0) ... body(N - 1) with compile-time indices, so that arrays stay in registers.
template <Size N, class Body>
inline void unroll(Body body) {
  unroll(body, std::make_index_sequence<N>{});
}

}  // namespace detail
}  // namespace fracspan
