#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "fracspan/detail/neighbors/neighbors.hpp"

namespace fracspan::detail {

/// Counts matching templates of lengths m and m + 1 in a short series, as BitSetCounter does.
///
/// In order of their first sample, the candidates for a template are consecutive. The ranks of
/// their later samples fit 16 bits, so one instruction compares many of them with an interval.
class ScanCounter {
 public:
  explicit ScanCounter(Size m) : m_(m) {}

  /// Reserves storage for n samples, and returns whether this counter applies to them.
  bool prepare(Size n) {
    if (block_length == 1 || m_ < 2 || m_ > max_m || n > max_length) return false;
    row_stride_ = n + block_length;
    rows_.reserve(3 * m_ * row_stride_);
    return true;
  }

  /// Bit sets are faster if a template has more candidates than this.
  static constexpr Size get_max_candidate_count() { return 80 * block_length; }

  /// Calls add(rank, shorter, longer) with the counts of the template that starts with the sample
  /// of that rank. With LaterOnly, they count only templates of higher rank, and a call may also
  /// hold the counts of lower ranks.
  template <bool LaterOnly, class Add>
  void count(const Neighbors& neighbors, Templates templates, Add add) {
    for (Size d = 1; d <= m_; ++d) tabulate(neighbors, templates, d);
    for_each_chunk<1024>(neighbors.size(), [&](Size begin, Size end) {
      if (m_ == 2) return scan<LaterOnly>(neighbors, begin, end, IndexConstant<2>{}, add);
      scan<LaterOnly>(neighbors, begin, end, m_, add);
    });
  }

 private:
  using Rank = std::uint16_t;
  static constexpr Size max_m = 4, max_length = 32767;
#if defined(__GNUC__)
  static constexpr Size block_length = 4 * narrow_lanes;
  using Block [[gnu::vector_size(2 * block_length)]] = Rank;
  using SignedBlock [[gnu::vector_size(2 * block_length)]] = std::int16_t;
#else
  static constexpr Size block_length = 1;
  using Block = Rank;
  using SignedBlock = std::int16_t;
#endif
  /// Adding this to both sides turns an unsigned comparison into a signed one, which SIMD has.
  static constexpr Id sign_bit = 0x8000;

  /// Writes three rows by the rank of a template's first sample: the rank of its sample d, and the
  /// offset and the limit for which a rank matches that sample if rank + offset < limit.
  FRACSPAN_KERNEL void tabulate(const Neighbors& neighbors, Templates templates, Size d) {
    const Size n = neighbors.size();
    const Id* ranks_by_time = neighbors.ranks();
    const Neighbors::Interval* by_time = neighbors.by_time();
    Rank* ranks = rows_.data() + 3 * (d - 1) * row_stride_;
    Rank* offsets = ranks + row_stride_;
    Rank* limits = offsets + row_stride_;
    std::fill_n(ranks, n, Rank{max_length});  // A missing sample matches nothing.
    std::fill_n(limits, n, Rank{sign_bit});
    const Size shift = d * templates.delay;
    for (const Size first : {Size{0}, minimum(templates.second, n)}) {
      for (Size t = first; t < first + templates.count && t + shift < n; ++t) {
        const Id rank = ranks_by_time[t];
        const Neighbors::Interval interval = by_time[t + shift];
        ranks[rank] = static_cast<Rank>(ranks_by_time[t + shift]);
        offsets[rank] = static_cast<Rank>(sign_bit - interval.begin);
        limits[rank] = static_cast<Rank>(sign_bit + interval.end - interval.begin);
      }
    }
  }

  static Block load_block(const Rank* source) {
    Block block;
    std::memcpy(&block, source, sizeof block);
    return block;
  }

  /// Returns all ones in the lanes where a < b as signed integers.
  static Block compare_less(Block a, Block b) { return Block(SignedBlock(a) < SignedBlock(b)); }

  static Id sum_lanes(Block block) {
    std::array<std::uint64_t, ceil_div(block_length, 4)> words{};
    std::memcpy(words.data(), &block, sizeof block);
    std::uint64_t total = 0;
    for (const std::uint64_t word : words) total += word;
    return static_cast<Id>(total * 0x0001000100010001 >> 48);
  }

  template <bool LaterOnly, class Length, class Add>
  FRACSPAN_KERNEL void scan(const Neighbors& neighbors, Size begin, Size end, Length m,
                            Add add) const {
    const Neighbors::Interval* by_rank = neighbors.by_rank();
    const Rank* rows = rows_.data();
    const Size stride = row_stride_;
    std::array<Rank, 2 * block_length> tail_masks{};
    unroll<block_length>([&](auto i) { tail_masks[i] = 0xffff; });
    Block shorter{};
    Block longer{};
    Size pending_count = 0;  // Of candidates, which bounds the sum of a block's lanes.
    for (Size rank = begin; rank < end; ++rank) {
      const auto add_block = [&](Size first, Block matches) {
        const auto intersect = [&](Size d) {
          const Rank* row = rows + 3 * d * stride;
          matches &= compare_less(Block(load_block(row + first) + row[stride + rank]),
                                  Block(Block{} + row[2 * stride + rank]));
        };
        for (Size d = 0; d + 1 < m; ++d) intersect(d);
        shorter -= matches;
        intersect(m - 1);
        longer -= matches;
      };
      Size first = LaterOnly ? rank + 1 : by_rank[rank].begin;
      const Size stop = by_rank[rank].end;
      pending_count += stop - first;
      FRACSPAN_NO_UNROLL
      for (; first + block_length < stop; first += block_length) add_block(first, Block(~Block{}));
      add_block(first, load_block(&tail_masks[block_length - (stop - first)]));
      if (LaterOnly && pending_count <= max_length && rank + 1 != end) continue;
      add(rank, sum_lanes(shorter), sum_lanes(longer));
      shorter = longer = Block{};
      pending_count = 0;
    }
  }

  Size m_, row_stride_ = 0;
  Buffer<Rank> rows_;
};

}  // namespace fracspan::detail
