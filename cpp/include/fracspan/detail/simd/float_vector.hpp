#pragma once

#include <array>

#include "fracspan/detail/simd/vector.hpp"

#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
#if !defined(__clang__)  // g++ 12 warns about its own AVX-512 intrinsics.
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#endif

namespace fracspan::detail {

/// A SIMD vector of floats, of at most 256 bits, so that a square tile of them fits the registers.
struct FloatVec {
  using Packet = packets::find_best_packet<float, 8>::type;
  static constexpr Size size = sizeof(Packet) / sizeof(float);
  Packet packet;

  static FloatVec splat(float value) { return {packets::pset1<Packet>(value)}; }
  static FloatVec load(const float* source) { return {packets::ploadu<Packet>(source)}; }
  void store(float* destination) const { packets::pstoreu(destination, packet); }
};

inline FloatVec operator+(FloatVec a, FloatVec b) { return {packets::padd(a.packet, b.packet)}; }
inline FloatVec operator-(FloatVec a, FloatVec b) { return {packets::psub(a.packet, b.packet)}; }
inline FloatVec operator*(FloatVec a, FloatVec b) { return {packets::pmul(a.packet, b.packet)}; }
inline FloatVec minimum(FloatVec a, FloatVec b) { return {packets::pmin(a.packet, b.packet)}; }
inline FloatVec maximum(FloatVec a, FloatVec b) { return {packets::pmax(a.packet, b.packet)}; }
inline FloatVec absolute_value(FloatVec a) { return {packets::pabs(a.packet)}; }
inline float lane_sum(FloatVec a) { return packets::predux(a.packet); }
inline float lane_min(FloatVec a) { return packets::predux_min(a.packet); }

/// a * b + c
inline FloatVec mul_add(FloatVec a, FloatVec b, FloatVec c) {
  return {packets::pmadd(a.packet, b.packet, c.packet)};
}

/// a < b ? value : 0
inline FloatVec select_if_less(FloatVec a, FloatVec b, FloatVec value) {
  const auto mask = packets::pcmp_lt(a.packet, b.packet);
  if constexpr (FloatVec::size == 1) {
    return {packets::pselect(mask, value.packet, FloatVec::splat(0).packet)};
  }
  return {packets::pand(mask, value.packet)};
}

inline void transpose(std::array<FloatVec, FloatVec::size>& tile) {
  packets::PacketBlock<FloatVec::Packet, FloatVec::size> block;
  unroll<FloatVec::size>([&](auto i) { block.packet[i] = tile[i].packet; });
  packets::ptranspose(block);
  unroll<FloatVec::size>([&](auto i) { tile[i].packet = block.packet[i]; });
}

}  // namespace fracspan::detail

#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
