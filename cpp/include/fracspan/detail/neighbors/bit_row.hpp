#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "fracspan/detail/common/bits.hpp"
#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/simd/vector.hpp"

namespace fracspan::detail {

/// A bit set for one row of a matrix of matches. The bits past its size are zero.
class BitRow {
 public:
  using Word = std::uint64_t;
#if defined(__GNUC__)
  using Block [[gnu::vector_size(sizeof(Vec))]] = Word;
#else
  using Block = Word;
#endif
  static constexpr Size block_words = sizeof(Block) / sizeof(Word);

  static Block load_block(const Word* words) {
    Block block;
    std::memcpy(&block, words, sizeof block);
    return block;
  }

  static void store_block(Word* words, Block block) { std::memcpy(words, &block, sizeof block); }

  /// Returns the 64 bits that start at bit `shift` < 64 of words[0].
  static Word load_shifted(const Word* words, Size shift) {
    return words[0] >> shift | words[1] << 1 << (63 - shift);
  }

  /// Reserves storage for `max_size` bits, and for shifts by as many.
  void reset(Size max_size) {
    words_.reserve_zeroed(2 * (max_size / 64 + 2 * block_words));
    word_count_ = 0;
  }

  /// Sets the bits below `size`, and clears the others.
  void fill(Size size) {
    Word* words = words_.data();
    const Size previous_count = std::exchange(word_count_, round_up(size / 64 + 1, block_words));
    std::fill_n(words, size / 64, ~Word{0});
    std::fill(words + size / 64, words + maximum(previous_count, word_count_), 0);
    words[size / 64] = (Word{1} << size % 64) - 1;
  }

  /// Copies a row of the same size as any earlier one.
  void assign(const BitRow& other) {
    word_count_ = other.word_count_;
    std::copy_n(other.words(), word_count_, words_.data());
  }

  /// Clears the bits in [begin, end).
  void clear(Size begin, Size end) {
    Word* words = words_.data();
    const Word below_begin = (Word{1} << begin % 64) - 1;
    const Word from_end = ~Word{0} << end % 64;
    if (begin / 64 == end / 64) {
      words[end / 64] &= below_begin | from_end;
      return;
    }
    words[begin / 64] &= below_begin;
    std::fill(words + begin / 64 + 1, words + end / 64, 0);
    words[end / 64] &= from_end;
  }

  /// Intersects bit j with bit j + shift of a source, whose block at word k is read_block(k).
  /// Returns whether any bit remains.
  template <class ReadBlock>
  bool intersect(ReadBlock read_block, Size shift) {
    Word* words = words_.data();
    Block remaining{};
    for (Size k = 0, end = word_count_; k < end; k += block_words) {
      const Block low = read_block(k + shift / 64);
      const Block high = read_block(k + shift / 64 + 1);
      const Block block =
          load_block(words + k) & (low >> shift % 64 | high << 1 << (63 - shift % 64));
      store_block(words + k, block);
      remaining |= block;
    }
    std::array<Word, block_words> remaining_words;
    store_block(remaining_words.data(), remaining);
    Word any = 0;
    unroll<block_words>([&](auto i) { any |= remaining_words[i]; });
    return any != 0;
  }

  /// `source` may be this row's words.
  bool intersect_words(const Word* source, Size shift) {
    return intersect([source](Size k) { return load_block(source + k); }, shift);
  }

  Size count() const {
    Size total = 0;
    for (Size k = 0; k < word_count_; k += block_words) {
      unroll<block_words>([&](auto i) { total += popcount(words()[k + i]); });
    }
    return total;
  }

  /// Returns the number of set bits among the `size` bits from `begin` on.
  Size count(Size begin, Size size) const {
    const Word* source = words() + begin / 64;
    Size total = 0;
    for (; size >= 64; size -= 64) total += popcount(load_shifted(source++, begin % 64));
    return total + popcount(load_shifted(source, begin % 64) & ((Word{1} << size) - 1));
  }

  const Word* words() const { return words_.data(); }
  Size word_count() const { return word_count_; }

 private:
  Size word_count_ = 0;
  Buffer<Word> words_;
};

}  // namespace fracspan::detail
