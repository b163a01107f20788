#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/common/bits.hpp"
#include "fracspan/detail/neighbors/neighbors.hpp"

namespace fracspan::detail {

/// Counts matching templates of lengths m and m + 1 at once, 64 candidates to a machine word.
///
/// Templates are taken in order of their first sample, a block at a time. For each later coordinate
/// a table holds the sets of the block's k lowest ranks, so an interval of ranks is the difference
/// of two sets, and the templates that match in all coordinates are an intersection.
class BitSetCounter {
 public:
  explicit BitSetCounter(Size m) : m_(m) {}

  /// Reserves storage for n samples and either block width.
  void reserve(Size n) {
    sets_.reserve((m_ + 1) * get_table_size(8));
    rank_blocks_.reserve(m_ * (n / 64 + 1));
  }

  /// Calls add(rank, shorter, longer) with parts of the counts of the template that starts with the
  /// sample of that rank. With LaterOnly, they count only templates of higher rank.
  template <bool LaterOnly, class Add>
  void count(const Neighbors& neighbors, Templates templates, Add add) {
    reserve(neighbors.size());
    // A wide block is cheaper for each candidate and to set up, but wasted on short intervals.
    const Size candidates =
        maximum(neighbors.mean_count(), neighbors.size() / 32) / (LaterOnly ? 2 : 1);
    if (candidates < 400) return count_blocks<LaterOnly, 2>(neighbors, templates, add);
    count_blocks<LaterOnly, 8>(neighbors, templates, add);
  }

 private:
  using Word = std::uint64_t;
  using Interval = Neighbors::Interval;
  /// 64 ranks: a bit for each that is in the block, and the block's count of lower ranks.
  struct RankBlock {
    Word member_bits, prefix_count;
  };

  static constexpr Size get_table_size(Size words) { return (64 * words + 1) * words; }

  static Size count_below(const RankBlock* rank_blocks, Id rank) {
    const RankBlock& entry = rank_blocks[rank / 64];
    return static_cast<Size>(entry.prefix_count) +
           popcount(entry.member_bits & ((Word{1} << rank % 64) - 1));
  }

  template <bool LaterOnly, Size Words, class Add>
  void count_blocks(const Neighbors& neighbors, Templates templates, Add add) {
    const Size n = neighbors.size();
    const Interval* by_rank = neighbors.by_rank();
    Size first_query = 0;
    for (Size first = 0; first < n; first += 64 * Words) {
      const Size size = minimum(64 * Words, n - first);
      tabulate<Words>(neighbors, templates, first, size);
      while (by_rank[first_query].end <= first) ++first_query;
      const Size end_query = LaterOnly ? first + size : by_rank[first + size - 1].end;
      for_each_chunk<1024>(end_query - first_query, [&](Size from, Size to) {
        const Interval queries{static_cast<Id>(first_query + from),
                               static_cast<Id>(first_query + to)};
        const Interval block{static_cast<Id>(first), static_cast<Id>(first + size)};
        if (m_ == 2)
          return query<LaterOnly, Words>(neighbors, templates, block, queries, IndexConstant<2>{},
                                         add);
        query<LaterOnly, Words>(neighbors, templates, block, queries, m_, add);
      });
      check_interrupt((size + n / 64) * m_);
    }
  }

  template <Size Words>
  FRACSPAN_KERNEL void tabulate(const Neighbors& neighbors, Templates templates, Size first,
                                Size size) {
    const Sorter& sorted = neighbors.sorted();
    const Size n = sorted.size();
    const Size entries = n / 64 + 1;
    const Size table_words = get_table_size(Words);
    RankBlock* rank_blocks = rank_blocks_.reserve_zeroed(m_ * entries);
    Word* sets = sets_.data();
    std::array<Id, 64 * Words> ranks;
    std::array<Id, 64 * Words> members;
    std::array<Id, 64 * Words> ordered;
    const auto accumulate = [&](Size count, auto bit_of) {
      std::array<Word, Words> set{};
      std::copy(set.begin(), set.end(), sets);
      for (Size k = 0; k < count; ++k) {
        const auto [member, bit] = bit_of(k);
        unroll<Words>([&, member = member, bit = bit](auto w) {
          sets[(k + 1) * Words + w] = set[w] |= member / 64 == w ? bit << member % 64 : 0;
        });
      }
      sets += table_words;
    };
    accumulate(size, [&](Size k) {
      return std::pair{k, Word{templates.start_at(sorted.time(first + k))}};
    });

    for (Size d = 1; d <= m_; ++d, rank_blocks += entries) {
      Size count = 0;
      for (Size k = 0; k < size; ++k) {
        const Size t = sorted.time(first + k) + d * templates.delay;
        if (t >= n) continue;
        const Id rank = ranks[count] = neighbors.ranks()[t];
        members[count++] = static_cast<Id>(k);
        rank_blocks[rank / 64].member_bits |= Word{1} << rank % 64;
      }
      for (Size i = 0, prefix_count = 0; i < entries; ++i) {
        rank_blocks[i].prefix_count = prefix_count;
        prefix_count += popcount(rank_blocks[i].member_bits);
      }
      for (Size i = 0; i < count; ++i) ordered[count_below(rank_blocks, ranks[i])] = members[i];
      accumulate(count, [&](Size k) { return std::pair{Size{ordered[k]}, Word{1}}; });
    }
  }

  template <bool LaterOnly, Size Words, class Length, class Add>
  FRACSPAN_KERNEL void query(const Neighbors& neighbors, Templates templates, Interval block,
                             Interval queries, Length m, Add add) const {
    const Sorter& sorted = neighbors.sorted();
    const Size entries = sorted.size() / 64 + 1;
    const Size table_words = get_table_size(Words);
    const Interval* by_time = neighbors.by_time();
    const Interval* by_rank = neighbors.by_rank();
    const RankBlock* all_rank_blocks = rank_blocks_.data();
    const Word* sets = sets_.data();
    for (Id rank = queries.begin; rank < queries.end; ++rank) {
      if constexpr (Words > 2)
        prefetch(by_time + sorted.time(minimum(rank + 12, queries.end - 1)) + templates.delay);
      const Size t = sorted.time(rank);
      if (!templates.start_at(t)) continue;
      const Id begin = maximum(LaterOnly ? rank + 1 : by_rank[rank].begin, block.begin);
      const Id end = minimum(by_rank[rank].end, block.end);
      std::array<Word, Words> matches;
      unroll<Words>([&](auto w) {
        matches[w] =
            sets[(end - block.begin) * Words + w] ^ sets[(begin - block.begin) * Words + w];
      });
      const auto intersect = [&](Size d) {
        const Interval target = by_time[t + d * templates.delay];
        const RankBlock* rank_blocks = all_rank_blocks + (d - 1) * entries;
        const Word* low = sets + d * table_words + count_below(rank_blocks, target.begin) * Words;
        const Word* high = sets + d * table_words + count_below(rank_blocks, target.end) * Words;
        unroll<Words>([&](auto w) { matches[w] &= high[w] ^ low[w]; });
      };
      const auto count_matches = [&] {
        Id total = 0;
        unroll<Words>([&](auto w) { total += popcount(matches[w]); });
        return total;
      };
      for (Size d = 1; d < m && (d % 4 != 0 || count_matches() != 0); ++d) intersect(d);
      const Id shorter = count_matches();
      intersect(m);
      add(rank, shorter, count_matches());
    }
  }

  Size m_;
  Buffer<RankBlock> rank_blocks_;
  Buffer<Word> sets_;
};

}  // namespace fracspan::detail
