#pragma once

#include <algorithm>
#include <optional>

#include "fracspan/detail/common/bits.hpp"
#include "fracspan/detail/counting/key_index.hpp"

namespace fracspan::detail {

/// Counts the Lempel-Ziv phrases of a string of bits, looking up only where each phrase starts.
///
/// Earlier positions are chained by their next few bits, and compared 64 bits at a time. That is
/// several times faster than a suffix tree, but not on every string, so `count` returns nullopt if
/// it exceeds a work limit.
class BinaryPhrases {
 public:
  void reserve(Size n) {
    words_.reserve(n / 64 + 3);
    chain_heads_.reserve(n + 4);
    chain_links_.reserve(n + 1);
  }

  std::optional<Size> count(const Id* bits, Size n) {
    pack(bits, n);
    const unsigned key_bits = maximum(bit_length(n), 4U) - 2;
    const Word key_mask = (Word{1} << key_bits) - 1;
    Id* chain_heads = chain_heads_.reserve_zeroed(Size{1} << key_bits);  // Positions plus one.
    Id* chain_links = chain_links_.reserve(n + 1);
    Size phrase_count = 0;
    Size work = 0;
    for (Size start = 0, chained = 0; start < n; ++phrase_count) {
      while (chained < start) {
        Word lookahead = load_word(chained);
        for (const Size end = minimum(start, chained + 32); chained < end; lookahead >>= 1) {
          ++chained;
          chain_links[chained] =
              std::exchange(chain_heads[lookahead & key_mask], static_cast<Id>(chained));
        }
      }
      const Word pattern = load_word(start);
      Size longest = 0;
      for (Id candidate = chain_heads[pattern & key_mask]; candidate != 0;
           candidate = chain_links[candidate], ++work) {
        Size length = 0;
        Word difference = load_word(candidate - 1) ^ pattern;
        for (; difference == 0 && start + length < n; ++work) {
          length += 64;
          difference = load_word(candidate - 1 + length) ^ load_word(start + length);
        }
        longest = maximum(longest, length + count_trailing_zeros(difference | Word{1} << 63));
        if (start + longest >= n) break;
      }
      if (longest == 0) longest = find_short_match(chain_heads, pattern & key_mask, key_bits, work);
      if (work > 2 * n + 8 * start) return std::nullopt;
      start += longest + 1;
      if (phrase_count % 4096 == 4095) check_interrupt(65536);
    }
    return phrase_count;
  }

 private:
  using Word = std::uint64_t;

  void pack(const Id* bits, Size n) {
    Word* words = words_.reserve_zeroed(n / 64 + 3);
    for (Size first = 0; first < n; first += 32) {
      Id half = 0;
      for (Id i = 0, count = static_cast<Id>(std::min<Size>(32, n - first)); i < count; ++i) {
        half |= bits[first + i] << i;
      }
      words[first / 64] |= Word{half} << first % 64;
    }
  }

  /// Returns the 64 bits that start at `position`, least significant first.
  Word load_word(Size position) const {
    const Word* words = words_.data() + position / 64;
    return words[0] >> position % 64 | words[1] << 1 << (63 - position % 64);
  }

  /// Returns the length of the longest prefix of `key` shared with a chained key, when none equals
  /// it.
  static Size find_short_match(const Id* chain_heads, Word key, unsigned key_bits, Size& work) {
    for (unsigned length = key_bits - 1; length > 0; --length) {
      const Word first = (key ^ Word{1} << length) & ((Word{2} << length) - 1);
      for (Word candidate = first; candidate >> key_bits == 0;
           candidate += Word{2} << length, ++work) {
        if (chain_heads[candidate] != 0) return length;
      }
    }
    return 0;
  }

  Buffer<Word> words_;
  Buffer<Id> chain_heads_, chain_links_;
};

}  // namespace fracspan::detail
