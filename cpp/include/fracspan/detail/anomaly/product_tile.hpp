#pragma once

#include <vector>

#include "fracspan/detail/simd/vector.hpp"

#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
#endif

namespace fracspan::detail::anomaly {

inline constexpr float float_nan = std::numeric_limits<float>::quiet_NaN();
inline constexpr Size float_lanes = packets::packet_traits<float>::size;

struct FloatVec {
  packets::packet_traits<float>::type packet;
};

template <Size Length>
using FloatArray = Eigen::Array<float, static_cast<int>(Length), 1>;
using AlignedFloats = std::vector<float, Eigen::aligned_allocator<float>>;

/// The products of one matrix with `Count` vectors, held in registers. Each result has the same
/// order of operations for any `Count`, so it does not depend on how a stream is chunked.
template <Size Width, Size Count>
struct ProductTile {
  using FloatPacket = decltype(FloatVec::packet);
  static constexpr Size packet_count = Width / float_lanes;

  FloatVec sums[Count][packet_count];

  /// `matrix` has `Width` initial values, and then `Width` factors for each of `depth` entries.
  ProductTile(const float* matrix, Size depth, const float* vectors, Size vector_stride) {
    unroll<packet_count>([&](auto i) {
      const auto initial = packets::ploadu<FloatPacket>(matrix + i * float_lanes);
      unroll<Count>([&](auto j) { sums[j][i].packet = initial; });
    });
    for (Size k = 0; k < depth; ++k) {
      matrix += Width;
      FloatVec factors[packet_count];
      unroll<packet_count>([&](auto i) {
        factors[i].packet = packets::ploadu<FloatPacket>(matrix + i * float_lanes);
      });
      unroll<Count>([&](auto j) {
        const auto entry = packets::pset1<FloatPacket>(vectors[j * vector_stride + k]);
        unroll<packet_count>([&](auto i) {
          sums[j][i].packet = packets::pmadd(factors[i].packet, entry, sums[j][i].packet);
        });
      });
    }
  }

  FloatArray<Width> get_result(Size index) const {
    FloatArray<Width> result;
    unroll<packet_count>(
        [&](auto i) { packets::pstoreu(result.data() + i * float_lanes, sums[index][i].packet); });
    return result;
  }
};

/// Returns the vector count that gives a tile of `width` eight accumulators, to hide latency.
constexpr Size get_tile_count(Size width) { return maximum(8 * float_lanes / width, Size{1}); }

/// Returns a ProductTile's matrix, with initial values of 0, from a row-major one.
inline AlignedFloats pack_matrix(const float* rows, Size depth, Size row_length, Size width) {
  AlignedFloats matrix((depth + 1) * width);
  for (Size k = 0; k < depth; ++k) {
    std::copy_n(rows + k * row_length, row_length, &matrix[(k + 1) * width]);
  }
  return matrix;
}

}  // namespace fracspan::detail::anomaly

#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
