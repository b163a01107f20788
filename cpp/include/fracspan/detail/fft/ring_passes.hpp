#pragma once

#include <array>

#include "fracspan/detail/fft/lane_fft.hpp"

// The kernels of RingFft. A block is a polynomial modulo z^L - c, in full vectors. The forward pass
// splits it into R blocks modulo z^(L/R) - r w^j, where r^R = c and w^R = 1: its R subblocks are
// multiplied by the powers of r, and go through a butterfly. The inverse pass is the transpose, on
// values with swapped real and imaginary parts.
namespace fracspan::detail::ring {

/// The real samples of the outermost block: `full_vector_count` vectors, one partial vector that is
/// stored separately, and then implicit zeros.
struct RealSamples {
  const double* in;
  double* out;
  Size full_vector_count;
  double* partial_vector;
};

/// A range of butterflies in each of several consecutive blocks.
struct ButterflyRange {
  CVec* data;
  const Complex* powers;  // r, r^2, ... for each block.
  Size blocks, subblock_size, first, end;
};

inline CVec copy_components(const CVec& value) { return {value.re, value.im}; }

template <Size Radix>
inline void apply_butterfly(std::array<CVec, Radix>& a) {
  if constexpr (Radix > 1) butterfly(a);
}

template <Size Radix, class Powers>
inline void apply_twiddles(std::array<CVec, Radix>& a, const Powers& powers) {
  unroll<Radix - 1>([&](auto i) { assign(a[i + 1], multiply(a[i + 1], powers[i])); });
}

/// Calls step(first value, its index in the block, powers) for each butterfly.
template <Size Radix, class Step>
inline void for_each_butterfly(ButterflyRange range, const Step& step) {
  for (; range.blocks != 0; --range.blocks, range.data += Radix * range.subblock_size) {
    std::array<Complex, Radix - 1> powers;  // A copy, which the stores cannot alias.
    unroll<Radix - 1>([&](auto i) { powers[i] = *range.powers++; });
    for (Size q = range.first; q < range.end; ++q) step(range.data + q, q, powers);
  }
}

template <Size Radix, bool Outermost>
FRACSPAN_KERNEL void split(const ButterflyRange& range, const RealSamples& shared_samples) {
  const RealSamples samples = shared_samples;
  const Size subblock_size = range.subblock_size;
  for_each_butterfly<Radix>(range, [&](CVec* x, [[maybe_unused]] Size q, const auto& powers) {
    std::array<CVec, Radix> a;
    if constexpr (Outermost) {
      unroll<Radix>([&](auto i) {
        const Size v = q + i * subblock_size;
        const Vec value = v < samples.full_vector_count    ? load(samples.in + v * lanes)
                          : v == samples.full_vector_count ? load(samples.partial_vector)
                                                           : splat(0.0);
        if constexpr (i == 0) {
          assign(a[i], {value, splat(0.0)});
        } else {
          assign(a[i], {value * powers[i - 1].re, value * powers[i - 1].im});
        }
      });
    } else {
      unroll<Radix>([&](auto i) { assign(a[i], x[i * subblock_size]); });
      apply_twiddles(a, powers);
    }
    apply_butterfly(a);
    unroll<Radix>([&](auto i) { assign(x[i * subblock_size], a[i]); });
  });
}

template <Size Radix, bool Outermost>
FRACSPAN_KERNEL void join(const ButterflyRange& range, const RealSamples& shared_samples) {
  const RealSamples samples = shared_samples;
  const Size subblock_size = range.subblock_size;
  for_each_butterfly<Radix>(range, [&](CVec* x, [[maybe_unused]] Size q, const auto& powers) {
    std::array<CVec, Radix> a;
    unroll<Radix>([&](auto i) { assign(a[i], x[i * subblock_size]); });
    apply_butterfly(a);
    apply_twiddles(a, powers);
    unroll<Radix>([&](auto i) {
      if constexpr (Outermost) {
        const Size v = q + i * subblock_size;
        if (v <= samples.full_vector_count)
          store(v < samples.full_vector_count ? samples.out + v * lanes : samples.partial_vector,
                a[i].im);
      } else {
        assign(x[i * subblock_size], a[i]);
      }
    });
  });
}

// The innermost block is a tile of lanes x lanes points. It splits into its vectors, and once it is
// transposed all of those split at once, each in its own lane.
using Tile = std::array<CVec, lanes>;

struct TileRoots {
  CVec lane_roots;  // r for each vector.
  std::array<Complex, lanes - 1> powers;
};

inline void transpose(Tile& tile) {
  std::array<Vec, lanes> re;
  std::array<Vec, lanes> im;
  unroll<lanes>([&](auto i) {
    re[i].packet = tile[i].re.packet;
    im[i].packet = tile[i].im.packet;
  });
  detail::transpose(re);
  detail::transpose(im);
  unroll<lanes>([&](auto i) { assign(tile[i], {re[i], im[i]}); });
}

/// Computing the powers is cheaper than loading them.
inline void apply_lane_twiddles(Tile& tile, const CVec& root) {
  Tile powers;
  unroll<lanes - 1>([&](auto k) {
    constexpr Size i = k + 1;
    assign(powers[i], i == 1 ? copy_components(root) : multiply(powers[i / 2], powers[i - i / 2]));
    assign(tile[i], multiply(tile[i], powers[i]));
  });
}

FRACSPAN_KERNEL inline void split_tiles(CVec* x, const TileRoots* roots, Size tiles) {
  for (; tiles != 0; --tiles, ++roots, x += lanes) {
    Tile a;
    unroll<lanes>([&](auto i) { assign(a[i], x[i]); });
    apply_twiddles(a, roots->powers);
    apply_butterfly(a);
    transpose(a);
    apply_lane_twiddles(a, roots->lane_roots);
    apply_butterfly(a);
    unroll<lanes>([&](auto i) { assign(x[i], a[i]); });
  }
}

/// Starts the inverse transform from the product of two spectra. `out` may alias x.
FRACSPAN_KERNEL inline void join_tiles(const CVec* x, const CVec* filter, CVec* out,
                                       const TileRoots* roots, Size tiles) {
  for (; tiles != 0; --tiles, ++roots, x += lanes, filter += lanes, out += lanes) {
    Tile a;
    unroll<lanes>([&](auto i) { assign(a[i], swap_parts(multiply(x[i], filter[i]))); });
    apply_butterfly(a);
    apply_lane_twiddles(a, roots->lane_roots);
    transpose(a);
    apply_butterfly(a);
    apply_twiddles(a, roots->powers);
    unroll<lanes>([&](auto i) { assign(out[i], a[i]); });
  }
}

}  // namespace fracspan::detail::ring
