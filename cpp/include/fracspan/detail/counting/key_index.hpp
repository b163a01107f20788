#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/parallel/interrupt.hpp"

namespace fracspan::detail {

using Id = std::uint32_t;

/// Multiplying by this constant distributes keys over the high bits.
inline constexpr std::uint64_t fibonacci_hash_multiplier = 0x9e3779b97f4a7c15;

/// Assigns ids 0, 1, 2, ... to keys in order of first appearance, so that table sizes depend on the
/// distinct keys and not on the key range.
template <class Key>
class KeyIndex {
 public:
  KeyIndex() = default;
  KeyIndex(const KeyIndex& /*other*/) {}  // Like its buffers, a copy starts empty.
  KeyIndex& operator=(const KeyIndex&) = delete;

  /// Resets the state, for at most `max_added_count` keys, each below `key_limit`.
  void reset(std::uint64_t key_limit, Size max_added_count) {
    if (std::exchange(direct_, false)) {
      for (Size id = 0; id < size_; ++id) direct_ids_.data()[keys_.data()[id]] = 0;
      direct_ids_.release_zeroed();
    }
    size_ = 0;
    const auto max_distinct_count =
        static_cast<Size>(std::min<std::uint64_t>(key_limit, max_added_count));
    keys_.reserve(max_distinct_count + 1);
    const bool direct = key_limit <= maximum(Size{1} << 17, 4 * max_added_count);
    has_few_keys_ = direct && key_limit <= maximum(Size{256}, max_added_count / 2);
    if (direct) {
      direct_ids_.acquire_zeroed(static_cast<Size>(key_limit));
      direct_ = true;  // Only now: an interrupt may leave the table half cleared.
    } else {
      for (bits_ = 4; (Size{1} << bits_) < 3 * max_distinct_count;) ++bits_;
      hashed_ids_.reserve_zeroed(Size{1} << bits_);
    }
  }

  /// Writes the id of key_at(t) to ids[t]. The keys may be read from `ids`.
  template <class KeyAt>
  void add(Size n, const KeyAt key_at, Id* ids) {
    for_each_chunk(n, [&](Size t, Size end) {
      // Slots hold an id plus one, so that zero means empty.
      Id* slots = direct_ ? direct_ids_.data() : hashed_ids_.data();
      Key* keys = keys_.data();
      auto size = static_cast<Id>(size_);
      const auto insert = [&](Id& slot, Key key) {
        const Id is_new = slot == 0 ? 1 : 0;  // No branch: it would be mispredicted often.
        keys[size] = key;
        size += is_new;
        slot |= size & (0 - is_new);
        return slot - 1;
      };
      // Among few keys a new one is rare, so test four at a time and store nothing.
      for (; has_few_keys_ && t + 4 <= end; t += 4) {
        std::array<Id, 4> slot_ids;
        unroll<4>([&](auto i) { slot_ids[i] = slots[key_at(t + i)] - 1; });
        if ((slot_ids[0] | slot_ids[1] | slot_ids[2] | slot_ids[3]) >> 31 != 0) {
          unroll<4>([&](auto i) { slot_ids[i] = insert(slots[key_at(t + i)], key_at(t + i)); });
        }
        unroll<4>([&](auto i) { ids[t + i] = slot_ids[i]; });
      }
      if (direct_) {
        for (; t < end; ++t) {
          const Key key = key_at(t);
          ids[t] = insert(slots[key], key);
        }
      } else {
        const Size mask = (Size{1} << bits_) - 1;
        for (; t < end; ++t) {
          const Key key = key_at(t);
          Size slot_index = hash(key);
          while (slots[slot_index] != 0 && keys[slots[slot_index] - 1] != key)
            slot_index = (slot_index + 1) & mask;
          ids[t] = insert(slots[slot_index], key);
        }
      }
      size_ = size;
    });
  }

  Size size() const { return size_; }
  Key key(Size id) const { return keys_.data()[id]; }

 private:
  Size hash(std::uint64_t key) const {
    key *= fibonacci_hash_multiplier;
    return static_cast<Size>((key ^ key >> 32) * fibonacci_hash_multiplier >> (64 - bits_));
  }

  bool direct_ = false, has_few_keys_ = false;
  Size size_ = 0;
  unsigned bits_ = 4;
  Buffer<Key> keys_;
  Buffer<Id> direct_ids_, hashed_ids_;
};

}  // namespace fracspan::detail
