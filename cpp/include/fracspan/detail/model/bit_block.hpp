#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <cstring>

#include "fracspan/detail/simd/vector.hpp"

#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
#endif

namespace fracspan::detail::model {

/// The number of positions that are filtered together, in registers.
inline constexpr Size block_length = lanes < 8 ? 32 : 64;
using FloatBlock = Eigen::Array<float, block_length, 1>;

/// A 32-bit word for each position of a block.
class BitBlock {
 public:
  BitBlock() {
    unroll<packet_count>([&](auto i) { words_[i] = packets::pset1<Packet>(0.0F); });
  }

  /// Sets the bits of `mask` in the words where a - b > threshold.
  void set_bits_above(const FloatBlock& a, const FloatBlock& b, float threshold,
                      const std::uint32_t& mask) {
    float pattern = 0;
    std::memcpy(&pattern, &mask, sizeof pattern);
    const auto bits = packets::pset1<Packet>(pattern);
    const auto thresholds = packets::pset1<Packet>(threshold);
    unroll<packet_count>([&](auto i) {
      const auto at = [i](const FloatBlock& x) {
        return packets::ploadu<Packet>(x.data() + i * packet_length);
      };
      const Packet difference = packets::psub(at(a), at(b));
#if defined(EIGEN_VECTORIZE_AVX512DQ)
      words_[i] = _mm512_mask_or_ps(
          words_[i], _mm512_cmp_ps_mask(thresholds, difference, _CMP_LT_OQ), words_[i], bits);
#else
      const Packet is_above = packets::pcmp_lt(thresholds, difference);
      if constexpr (packet_length == 1) {
        words_[i] = packets::pselect(is_above, packets::por(words_[i], bits), words_[i]);
      } else {
        words_[i] = packets::por(words_[i], packets::pand(is_above, bits));
      }
#endif
    });
  }

  /// Stores the words' bit patterns as floats.
  void store(float* out) const {
    unroll<packet_count>([&](auto i) { packets::pstoreu(out + i * packet_length, words_[i]); });
  }

 private:
  using Packet = packets::packet_traits<float>::type;
  static constexpr Size packet_length = sizeof(Packet) / sizeof(float),
                        packet_count = block_length / packet_length;

  std::array<Packet, packet_count> words_;
};

}  // namespace fracspan::detail::model

#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
