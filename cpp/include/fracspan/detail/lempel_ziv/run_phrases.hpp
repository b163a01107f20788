#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "fracspan/detail/common/bits.hpp"
#include "fracspan/detail/counting/key_index.hpp"

namespace fracspan::detail {

/// Counts the Lempel-Ziv phrases of a string of bits with long runs, as a smooth signal gives.
///
/// A match that leaves its first run must align at every later run boundary. So only runs are
/// looked up, chained by the lengths of the next one, two, three ... runs. `count` returns nullopt
/// if it exceeds a work limit.
class RunPhrases {
 public:
  void reserve(Size n) {
    lengths_.reserve(n + max_level_count + 1);
    chain_heads_.reserve(max_level_count << bit_length(n));
    chain_links_.reserve(max_level_count * n);
  }

  std::optional<Size> count(const Id* bits, Size n) {
    find_runs(bits, n);
    const Size table_bits = bit_length(runs_);
    // Enough levels that the deepest chains are short, if a run's information content is about the
    // bit length of the mean run.
    levels_ = minimum(table_bits / (bit_length(n / runs_) + 1) + 1, max_level_count);
    shift_ = 64 - table_bits;
    Id* chain_heads = chain_heads_.reserve_zeroed(levels_ << table_bits);  // Runs plus one.
    Id* chain_links = chain_links_.reserve(levels_ * runs_);
    const Id* lengths = lengths_.data();
    std::array<Size, 2> longest_run{};
    Size phrase_count = 0;
    work_ = 0;
    for (Size start = 0, run = 0, run_start = 0; start < n; ++phrase_count) {
      for (; run_start + lengths[run] <= start; run_start += lengths[run++]) {
        longest_run[run % 2] = std::max<Size>(longest_run[run % 2], lengths[run]);
        const Slots slots = hash_following_runs(run);
        for (Size level = 0; level < levels_; ++level) {
          chain_links[run * levels_ + level] =
              std::exchange(chain_heads[slots[level]], static_cast<Id>(run + 1));
        }
      }
      const Size remaining_length = run_start + lengths[run] - start;
      const Size longest = longest_run[run % 2];
      const Size within_run =
          start > run_start ? remaining_length : minimum(remaining_length, longest);
      start +=
          within_run +
          (remaining_length <= longest ? find_longest_continuation(run, remaining_length) : 0) + 1;
      if (work_ > 4 * n) return std::nullopt;
      if (phrase_count % 1024 == 1023) check_interrupt(65536);
    }
    return phrase_count;
  }

 private:
  static constexpr Size max_level_count = 6;
  using Slots = std::array<Size, max_level_count>;

  void find_runs(const Id* bits, Size n) {
    Id* ends = lengths_.reserve(n + max_level_count + 1);
    Size runs = 0;
    for (Size t = 1; t < n; ++t) {
      ends[runs] = static_cast<Id>(t);
      runs += bits[t] ^ bits[t - 1];
    }
    ends[runs] = static_cast<Id>(n);
    runs_ = runs + 1;
    for (; runs > 0; --runs) ends[runs] -= ends[runs - 1];
    std::fill_n(ends + runs_, max_level_count + 1, 0);
  }

  Slots hash_following_runs(Size run) const {
    Slots slots{};
    std::uint64_t hash = run % 2 << 32;
    for (Size level = 0; level < levels_; ++level) {
      hash = (hash + lengths_.data()[run + 1 + level]) * fibonacci_hash_multiplier;
      slots[level] = static_cast<Size>(hash >> shift_) + (level << (64 - shift_));
    }
    return slots;
  }

  /// Returns the longest match, in bits, of what follows `run` with what follows an earlier run of
  /// the same bit and of at least `remaining_length`.
  Size find_longest_continuation(Size run, Size remaining_length) {
    const Id* lengths = lengths_.data();
    const Id* pattern = lengths + run + 1;
    const Slots slots = hash_following_runs(run);
    for (Size full_run_count = levels_;; --full_run_count) {
      // No source has more than `full_run_count` equal runs, unless this is the deepest level.
      Size best = 0;
      Size candidate =
          full_run_count != 0 ? chain_heads_.data()[slots[full_run_count - 1]] : run - 1;
      while (candidate != 0) {
        const Id* candidate_lengths = lengths + candidate;
        if (candidate_lengths[-1] >= remaining_length && (run - candidate) % 2 == 1) {
          Size equal_count = 0;
          Size bits = 0;
          for (; candidate_lengths[equal_count] == pattern[equal_count]; ++equal_count)
            bits += pattern[equal_count];
          work_ += equal_count;
          if (equal_count >= full_run_count)
            best =
                maximum(best, bits + minimum(candidate_lengths[equal_count], pattern[equal_count]));
          const bool is_optimal = equal_count == full_run_count && full_run_count < levels_ &&
                                  candidate_lengths[equal_count] > pattern[equal_count];
          if (is_optimal || pattern[equal_count] == 0) return bits + pattern[equal_count];
        }
        ++work_;
        candidate = full_run_count != 0
                        ? chain_links_.data()[(candidate - 1) * levels_ + full_run_count - 1]
                        : candidate - std::min<Size>(candidate, 2);
      }
      if (best != 0 || full_run_count == 0) return best;
    }
  }

  Size runs_ = 0, levels_ = 0, shift_ = 0, work_ = 0;
  Buffer<Id> lengths_, chain_heads_, chain_links_;
};

}  // namespace fracspan::detail
