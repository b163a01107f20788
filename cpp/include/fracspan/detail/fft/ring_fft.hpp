#pragma once

#include <memory>
#include <vector>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/common/plan_cache.hpp"
#include "fracspan/detail/fft/ring_passes.hpp"
#include "fracspan/detail/parallel/parallel_for.hpp"

namespace fracspan::detail {

/// A plan for multiplying real polynomials modulo z^N + i. What would wrap around lands in the
/// imaginary part, so the real part is their causal convolution, with no padding.
///
/// A spectrum is only ever multiplied by another, so its order is free. The transform therefore
/// works in place and depth first, and finishes each block while that is in the cache.
class RingFft {
 public:
  /// Returns the fastest size of at least n.
  static Size choose_size(Size n) {
    Size best = 0;
    double min_cost = infinity;
    const Size tiles = maximum(ceil_div(n, tile_size), Size{2});
    for (Size fives = 1; fives < 2 * tiles; fives *= 5) {
      for (Size odd = fives; odd < 2 * tiles; odd *= 3) {
        Size count = odd;
        while (count < tiles) count *= 2;
        double cost = lanes > 4 ? 3.0 : 2.0;  // Per point, in passes of radix 8.
        for (Size remaining = count, radix = 0; remaining > 1; remaining /= radix) {
          radix = next_radix(remaining);
          cost += radix == 8 ? 1.0 : radix == 5 ? 0.9 : 0.7;
        }
        if (cost * static_cast<double>(count) >= min_cost) continue;
        min_cost = cost * static_cast<double>(count);
        best = count;
      }
    }
    return best * tile_size;
  }

  /// `size` must come from choose_size.
  static std::shared_ptr<const RingFft> plan(Size size) {
    return PlanCache::get_or_create<RingFft>(size, 0.0, 0, [size] { return RingFft(size); });
  }

  Size size() const { return size_; }
  Size spectrum_size() const { return size_ / lanes; }
  Size byte_count() const { return powers_.byte_count() + tile_roots_.byte_count(); }

  /// The spectrum of n samples and the zeros after them.
  void forward(const double* x, Size n, CVec* spectrum) const {
    traverse({{x, nullptr, 0, nullptr}, spectrum, nullptr, nullptr}, n);
  }

  /// The first n values of the convolution of two spectra, times the size.
  void backward(const CVec* spectrum, const CVec* filter, CVec* workspace, double* y,
                Size n) const {
    traverse({{nullptr, y, 0, nullptr}, workspace, spectrum, filter}, n);
  }

  /// Runs `forward` and `backward` in one traversal. y may alias x.
  void convolve(const double* x, const CVec* filter, CVec* workspace, double* y, Size n) const {
    traverse({{x, y, 0, nullptr}, workspace, workspace, filter}, n);
  }

 private:
  static constexpr Size tile_size = lanes * lanes;
  static constexpr Size l1_block_size = 2048;  // A block of this size fits the L1 cache.

  using Kernel = void (*)(const ring::ButterflyRange&, const ring::RealSamples&);
  struct Level {
    Size radix, blocks, entries;  // The number of blocks, and the vectors in each.
    Size powers;
    Kernel split, join;
  };

  /// Runs the forward passes if there is an input, and the inverse passes if there is an output.
  struct Traversal {
    ring::RealSamples samples;
    CVec* data;
    const CVec* spectrum;
    const CVec* filter;
  };

  static Size next_radix(Size tiles) {
    if (tiles % 8 == 0 && (tiles % 16 != 0 || tiles % 32 == 0)) return 8;
    return tiles % 4 == 0 ? 4 : tiles % 5 == 0 ? 5 : tiles % 3 == 0 ? 3 : 2;
  }

  template <Size Radix>
  static void choose_kernels(Level& level) {
    if (level.radix != Radix) return;
    level.split = level.blocks == 1 ? ring::split<Radix, true> : ring::split<Radix, false>;
    level.join = level.blocks == 1 ? ring::join<Radix, true> : ring::join<Radix, false>;
  }

  FRACSPAN_NOINLINE explicit RingFft(Size size) : size_(size) {
    const Size tiles = size / tile_size;
    Size powers = 0;
    for (Size blocks = 1; blocks < tiles; blocks *= levels_.back().radix) {
      Level level{next_radix(tiles / blocks), blocks, size / lanes / blocks, powers, {}, {}};
      choose_kernels<2>(level);
      choose_kernels<3>(level);
      choose_kernels<4>(level);
      choose_kernels<5>(level);
      choose_kernels<8>(level);
      levels_.push_back(level);
      powers += blocks * (level.radix - 1);
    }
    powers_.reserve(powers);
    tile_roots_.reserve(tiles);
    tabulate(TwiddleTable(4 * size), 0, 0, 1);
  }

  /// The block of length L is modulo z^L - root(frequency * L).
  FRACSPAN_NOINLINE void tabulate(const TwiddleTable& root, Size depth, Size block,
                                  Size frequency) {
    if (depth == levels_.size()) {
      ring::TileRoots& tile = tile_roots_.data()[block];
      for (Size i = 1; i < lanes; ++i) tile.powers[i - 1] = root(frequency * lanes * i);
      std::array<double, 2 * lanes> parts{};
      for (Size i = 0; i < lanes; ++i) {
        const Complex lane_root = root(frequency + i * (4 * size_ / tile_size));
        parts[i] = lane_root.re;
        parts[lanes + i] = lane_root.im;
      }
      return assign(tile.lane_roots, {load(parts.data()), load(parts.data() + lanes)});
    }
    const Level& level = levels_[depth];
    const Size length = level.entries * lanes;
    Complex* powers = powers_.data() + level.powers + block * (level.radix - 1);
    for (Size i = 1; i < level.radix; ++i) {
      powers[i - 1] = root(frequency * (length / level.radix) * i);
    }
    for_each_subblock(level, 0.5, [&](Size j) {
      tabulate(root, depth + 1, block * level.radix + j, frequency + 4 * j * level.blocks);
    });
  }

  template <class Body>
  static void for_each_subblock(const Level& level, double nanoseconds_per_point,
                                const Body& body) {
    const Size length = level.entries * lanes;
    if (length > l1_block_size) check_interrupt(l1_block_size);
    parallel_for(
        choose_thread_count(static_cast<double>(length) * nanoseconds_per_point, level.radix),
        level.radix, [&](Size /*thread*/, Size j) { body(j); });
  }

  FRACSPAN_NOINLINE void traverse(Traversal traversal, Size n) const {
    ring::RealSamples& samples = traversal.samples;
    const Size remainder = n % lanes;
    std::array<double, lanes> partial_vector{};
    samples.full_vector_count = n / lanes;
    samples.partial_vector = partial_vector.data();
    if (samples.in != nullptr)
      store(partial_vector.data(), load_partial(samples.in + n - remainder, remainder));
    visit(traversal, 0, 0);
    if (samples.out != nullptr)
      store_partial(samples.out + n - remainder, load(partial_vector.data()), remainder);
  }

  FRACSPAN_NOINLINE void visit(const Traversal& traversal, Size depth, Size block) const {
    const Level& level = levels_[depth];
    if (level.entries * lanes <= l1_block_size) return visit_cached(traversal, depth, block);
    const auto pass = [&](Kernel kernel) {
      const ring::ButterflyRange full_range = make_range(traversal, level, block, 1);
      const Size per_butterfly = level.radix * lanes;
      parallel_for_chunks(full_range.subblock_size * per_butterfly, [&](Size first, Size end) {
        ring::ButterflyRange chunk_range = full_range;
        chunk_range.first = first / per_butterfly;
        chunk_range.end = end / per_butterfly;
        kernel(chunk_range, traversal.samples);
      });
    };
    if (traversal.samples.in != nullptr) pass(level.split);
    for_each_subblock(level, 1.0,
                      [&](Size j) { visit(traversal, depth + 1, block * level.radix + j); });
    if (traversal.samples.out != nullptr) pass(level.join);
  }

  /// Processes a cached block breadth first, one level at a time.
  void visit_cached(const Traversal& traversal, Size depth, Size block) const {
    const Size entries = levels_[depth].entries;
    const auto pass = [&](const Level& level, Kernel kernel) {
      const auto count = static_cast<unsigned>(entries) / static_cast<unsigned>(level.entries);
      kernel(make_range(traversal, level, block * count, count), traversal.samples);
    };
    const Size first = block * entries;
    const ring::TileRoots* roots = tile_roots_.data() + first / lanes;
    if (traversal.samples.in != nullptr) {
      for (Size i = depth; i < levels_.size(); ++i) pass(levels_[i], levels_[i].split);
      ring::split_tiles(traversal.data + first, roots, entries / lanes);
    }
    if (traversal.samples.out != nullptr) {
      ring::join_tiles(traversal.spectrum + first, traversal.filter + first, traversal.data + first,
                       roots, entries / lanes);
      for (Size i = levels_.size(); i-- > depth;) pass(levels_[i], levels_[i].join);
    }
  }

  ring::ButterflyRange make_range(const Traversal& traversal, const Level& level, Size block,
                                  Size blocks) const {
    const Size subblock_size = &level == &levels_.back() ? lanes : (&level + 1)->entries;
    return {traversal.data + block * level.entries,
            powers_.data() + level.powers + block * (level.radix - 1),
            blocks,
            subblock_size,
            0,
            subblock_size};
  }

  Size size_;
  std::vector<Level> levels_;
  Buffer<Complex> powers_;
  Buffer<ring::TileRoots> tile_roots_;
};

}  // namespace fracspan::detail
