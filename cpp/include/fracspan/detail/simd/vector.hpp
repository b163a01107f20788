#pragma once

#include <Eigen/Core>
#include <array>
#include <cmath>

#include "fracspan/detail/common/base.hpp"

#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
#if !defined(__clang__)  // g++ 12 warns about its own AVX-512 intrinsics.
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#endif

// A SIMD vector of doubles, built on Eigen's packet types.
namespace fracspan::detail {

namespace packets = Eigen::internal;

/// The lane counts of the widest vector and of one of at most 256 bits, which suits short loops.
inline constexpr Size lanes = packets::packet_traits<double>::size;
inline constexpr Size narrow_lanes = lanes < 4 ? lanes : 4;

template <Size Lanes>
struct Vector {
  using Packet = typename packets::find_best_packet<double, Lanes>::type;
  static constexpr Size size = Lanes;
  Packet packet;
};
using Vec = Vector<lanes>;
using NarrowVec = Vector<narrow_lanes>;
using Packet = Vec::Packet;

template <Size Lanes = lanes>
inline Vector<Lanes> splat(double value) {
  return {packets::pset1<typename Vector<Lanes>::Packet>(value)};
}
template <Size Lanes>
inline Vector<Lanes> splat(Vector<Lanes> value) {
  return value;
}

template <Size Lanes = lanes>
inline Vector<Lanes> load(const double* source) {
  return {packets::ploadu<typename Vector<Lanes>::Packet>(source)};
}

template <Size Lanes>
inline void store(double* destination, Vector<Lanes> value) {
  packets::pstoreu(destination, value.packet);
}

/// Loads at most `count` lanes and zeroes the rest.
template <Size Lanes = lanes>
inline Vector<Lanes> load_partial(const double* source, Size count) {
  if (count >= Lanes) return load<Lanes>(source);
#if defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (Lanes == 8) return {_mm512_maskz_loadu_pd((1U << count) - 1, source)};
#endif
  std::array<double, Lanes> values{};
  unroll<Lanes - 1>([&](auto i) { values[i] = i < count ? source[i] : 0.0; });
  return load<Lanes>(values.data());
}

template <Size Lanes>
inline void store_partial(double* destination, Vector<Lanes> value, Size count) {
  if (count >= Lanes) return store(destination, value);
#if defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (Lanes == 8)
    return _mm512_mask_storeu_pd(destination, (1U << count) - 1, value.packet);
#endif
  std::array<double, Lanes> values{};
  store(values.data(), value);
  unroll<Lanes - 1>([&](auto i) {
    if (i < count) destination[i] = values[i];
  });
}

template <class T>
inline constexpr Size lane_count_of = 0;
template <Size Lanes>
inline constexpr Size lane_count_of<Vector<Lanes>> = Lanes;

/// The vector type among A and B. A double operand is broadcast.
template <class A, class B, Size Lanes = lane_count_of<A> | lane_count_of<B>>
using CommonVector = std::enable_if_t<Lanes != 0, Vector<Lanes>>;

template <class A, class B, class V = CommonVector<A, B>>
inline V operator+(A a, B b) {
  return {packets::padd(splat<V::size>(a).packet, splat<V::size>(b).packet)};
}
template <class A, class B, class V = CommonVector<A, B>>
inline V operator-(A a, B b) {
  return {packets::psub(splat<V::size>(a).packet, splat<V::size>(b).packet)};
}
template <class A, class B, class V = CommonVector<A, B>>
inline V operator*(A a, B b) {
  return {packets::pmul(splat<V::size>(a).packet, splat<V::size>(b).packet)};
}
template <class A, class B, class V = CommonVector<A, B>>
inline V operator/(A a, B b) {
  return {packets::pdiv(splat<V::size>(a).packet, splat<V::size>(b).packet)};
}

// Each function below has a scalar overload, so one generic lambda serves a loop and its tail.

/// a * b + c
template <class A, class B, class C, class V = CommonVector<A, B>>
inline V mul_add(A a, B b, C c) {
  return {
      packets::pmadd(splat<V::size>(a).packet, splat<V::size>(b).packet, splat<V::size>(c).packet)};
}
inline double mul_add(double a, double b, double c) { return a * b + c; }

template <class A, class B, class V = CommonVector<A, B>>
inline V minimum(A a, B b) {
  return {packets::pmin(splat<V::size>(a).packet, splat<V::size>(b).packet)};
}
inline double minimum(double a, double b) { return b < a ? b : a; }

template <class A, class B, class V = CommonVector<A, B>>
inline V maximum(A a, B b) {
  return {packets::pmax(splat<V::size>(a).packet, splat<V::size>(b).packet)};
}
inline double maximum(double a, double b) { return a < b ? b : a; }

template <Size Lanes>
inline Vector<Lanes> apply_mask(typename Vector<Lanes>::Packet mask, Vector<Lanes> value) {
  if constexpr (Lanes == 1) return {packets::pselect(mask, value.packet, 0.0)};
  return {packets::pand(mask, value.packet)};
}

/// a < b ? value : 0
template <class A, class B, class C, class V = CommonVector<A, B>>
inline V select_if_less(A a, B b, C value) {
  const auto left = splat<V::size>(a).packet;
  const auto right = splat<V::size>(b).packet;
#if defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (V::size == 8) {
    return {
        _mm512_maskz_mov_pd(_mm512_cmp_pd_mask(left, right, _CMP_LT_OQ), splat<8>(value).packet)};
  }
#endif
  return apply_mask(packets::pcmp_lt(left, right), splat<V::size>(value));
}
inline double select_if_less(double a, double b, double value) { return a < b ? value : 0.0; }

/// a >= b ? value : 0
template <class A, class B, class C, class V = CommonVector<A, B>>
inline V select_if_greater_equal(A a, B b, C value) {
  const auto left = splat<V::size>(a).packet;
  const auto right = splat<V::size>(b).packet;
#if defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (V::size == 8) {
    return {
        _mm512_maskz_mov_pd(_mm512_cmp_pd_mask(right, left, _CMP_LE_OQ), splat<8>(value).packet)};
  }
#endif
  return apply_mask(packets::pcmp_le(right, left), splat<V::size>(value));
}
inline double select_if_greater_equal(double a, double b, double value) {
  return a >= b ? value : 0.0;
}

template <Size Lanes>
inline Vector<Lanes> absolute_value(Vector<Lanes> a) {
  return {packets::pabs(a.packet)};
}
inline double absolute_value(double a) { return std::abs(a); }

template <Size Lanes>
inline Vector<Lanes> logarithm(Vector<Lanes> a) {
  return {packets::plog(a.packet)};
}
inline double logarithm(double a) { return std::log(a); }

template <Size Lanes>
inline Vector<Lanes> exponential(Vector<Lanes> a) {
  return {packets::pexp(a.packet)};
}
inline double exponential(double a) { return std::exp(a); }

template <Size Lanes>
inline Vector<Lanes> square_root(Vector<Lanes> a) {
#if defined(EIGEN_VECTORIZE_AVX512)  // Eigen 3.4 only approximates this one.
  if constexpr (Lanes == 8) return {_mm512_sqrt_pd(a.packet)};
#endif
  return {packets::psqrt(a.packet)};
}
inline double square_root(double a) { return std::sqrt(a); }

template <Size Lanes>
inline double lane_sum(Vector<Lanes> a) {
  return packets::predux(a.packet);
}
template <Size Lanes>
inline double lane_min(Vector<Lanes> a) {
  return packets::predux_min(a.packet);
}
template <Size Lanes>
inline double lane_max(Vector<Lanes> a) {
  return packets::predux_max(a.packet);
}
template <Size Lanes>
inline Vector<Lanes> reverse_lanes(Vector<Lanes> a) {
  return {packets::preverse(a.packet)};
}

inline void prefetch(const void* address) { packets::prefetch(static_cast<const char*>(address)); }

/// Returns the vector {0, 1, 2, ...}.
template <Size Lanes = lanes>
inline Vector<Lanes> lane_indices() {
  std::array<double, Lanes> indices{};
  unroll<Lanes>([&](auto i) { indices[i] = static_cast<double>(i); });
  return load<Lanes>(indices.data());
}

template <Size Lanes>
inline void transpose(std::array<Vector<Lanes>, Lanes>& tile) {
  if constexpr (Lanes > 1) {
    packets::PacketBlock<typename Vector<Lanes>::Packet, Lanes> block;
    unroll<Lanes>([&](auto i) { block.packet[i] = tile[i].packet; });
    packets::ptranspose(block);
    unroll<Lanes>([&](auto i) { tile[i].packet = block.packet[i]; });
  }
}

#if defined(EIGEN_VECTORIZE_AVX512)
/// Eigen 3.4 transposes by half vectors, which takes over twice as many instructions.
inline void transpose(std::array<Vector<8>, 8>& tile) {
  std::array<Vector<8>, 8> pairs;
  std::array<Vector<8>, 8> quads;
  unroll<4>([&](auto i) {
    pairs[2 * i].packet = _mm512_unpacklo_pd(tile[2 * i].packet, tile[2 * i + 1].packet);
    pairs[2 * i + 1].packet = _mm512_unpackhi_pd(tile[2 * i].packet, tile[2 * i + 1].packet);
  });
  unroll<4>([&](auto k) {
    const Size i = k / 2 * 4 + k % 2;
    quads[i].packet = _mm512_shuffle_f64x2(pairs[i].packet, pairs[i + 2].packet, 0x88);
    quads[i + 2].packet = _mm512_shuffle_f64x2(pairs[i].packet, pairs[i + 2].packet, 0xdd);
  });
  unroll<4>([&](auto i) {
    tile[i].packet = _mm512_shuffle_f64x2(quads[i].packet, quads[i + 4].packet, 0x88);
    tile[i + 4].packet = _mm512_shuffle_f64x2(quads[i].packet, quads[i + 4].packet, 0xdd);
  });
}
#endif

}  // namespace fracspan::detail

#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
