#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/common/length_limit.hpp"
#include "fracspan/detail/neighbors/bit_set_counter.hpp"
#include "fracspan/detail/neighbors/range_counter.hpp"
#include "fracspan/detail/neighbors/scan_counter.hpp"

namespace fracspan::detail {

/// Pairs of different templates that match at length m, and at length m + 1.
struct MatchCounts {
  std::uint64_t shorter = 0, longer = 0;
};

/// Counts matching templates exactly, in linear memory, by whichever counter is faster.
class TemplateMatcher {
 public:
  explicit TemplateMatcher(Size m, Size delay = 1)
      : m_(m), delay_(delay), scans_(m), bit_sets_(m) {}

  /// Throws if `sample_count` is too high for long templates, whose only counter is quadratic.
  void require_max_length(Size sample_count) const {
    if (m_ < RangeCounter::max_length) return;
    require_quadratic_length("template matching with m above 3", sample_count, 10'000'000);
  }

  /// Counts over the templates that can be extended by one sample, as sample entropy requires.
  MatchCounts count_pairs(const Sorter& sorted, double tolerance) {
    return count_pairs(sorted, tolerance, {delay_, sorted.size() - template_extent()});
  }

  /// For two concatenated series of equal length: the pairs within either and between them.
  MatchCounts count_joint_pairs(const Sorter& sorted, double tolerance) {
    const Size length = sorted.size() / 2;
    return count_pairs(sorted, tolerance, {delay_, length - template_extent(), length});
  }

  struct Profile {
    double approximate_entropy;
    MatchCounts pairs;  // Those of count_pairs, if the delay is 1.
  };

  /// Counts each template's own matches, which gives both entropies.
  Profile count_per_template(const Sorter& sorted, double tolerance) {
    const Size n = sorted.size();
    const Templates extendable{delay_, n - template_extent()};
    const Templates all{delay_, extendable.count + delay_};
    double* shorter = template_counts_.reserve_zeroed(2 * n);
    double* longer = shorter + n;
    neighbors_.find(sorted, tolerance, delay_);
    if (prefers_range_counter()) {
      ranges_.load(neighbors_);
      ranges_.count_per_template(extendable, m_ + 1, longer);
      ranges_.count_per_template(all, m_, shorter);
    } else {
      count_by_rank<false>(all, [=](Size rank, Id shorter_count, Id longer_count) {
        shorter[rank] += shorter_count;
        longer[rank] += longer_count;
      });
    }
    const auto [shorter_logs, longer_logs] = sums<2>(n, [=](auto at) {
      return std::array{logarithm(maximum(at(shorter), 1.0)), logarithm(maximum(at(longer), 1.0))};
    });
    MatchCounts pairs;
    for (Size rank = 0; rank < n; ++rank) {
      pairs.shorter += static_cast<Id>(shorter[rank]);
      pairs.longer += static_cast<Id>(longer[rank]);
    }
    const auto last_template_matches =
        static_cast<Id>(shorter[neighbors_.ranks()[all.count - 1]]) - 1;
    pairs = {(pairs.shorter - all.count) / 2 - last_template_matches,
             (pairs.longer - extendable.count) / 2};
    const auto size = static_cast<double>(all.count);
    const auto count_difference = static_cast<double>(delay_);
    return {shorter_logs / size - longer_logs / (size - count_difference) +
                std::log1p(-count_difference / size),
            pairs};
  }

 private:
  Size template_extent() const { return m_ * delay_; }

  MatchCounts count_pairs(const Sorter& sorted, double tolerance, Templates templates) {
    neighbors_.find(sorted, tolerance, delay_);
    if (prefers_range_counter()) {
      ranges_.load(neighbors_);
      const std::uint64_t longer = ranges_.count_pairs(templates, m_ + 1);  // Sizes the buffers.
      return {ranges_.count_pairs(templates, m_), longer};
    }
    MatchCounts total;
    count_by_rank<true>(templates, [&total](Size, Id shorter, Id longer) {
      total.shorter += shorter;
      total.longer += longer;
    });
    return total;
  }

  template <bool LaterOnly, class Add>
  void count_by_rank(Templates templates, Add add) {
    // Both reserve their storage, so that no later series allocates.
    bit_sets_.reserve(neighbors_.size());
    const Size candidate_count = neighbors_.mean_count() / (LaterOnly ? 2 : 1);
    if (scans_.prepare(neighbors_.size()) &&
        candidate_count <= ScanCounter::get_max_candidate_count()) {
      return scans_.count<LaterOnly>(neighbors_, templates, add);
    }
    bit_sets_.count<LaterOnly>(neighbors_, templates, add);
  }

  bool prefers_range_counter() const {
    // Bit sets take time for each neighbor of a sample, and a little for every sample there is.
    constexpr std::array<Size, RangeCounter::max_length> max_bit_set_neighbors{0, 1500, 3000,
                                                                               12000};
    return m_ < RangeCounter::max_length &&
           maximum(neighbors_.mean_count(), neighbors_.size() / 256) > max_bit_set_neighbors[m_];
  }

  Size m_, delay_;
  Neighbors neighbors_;
  ScanCounter scans_;
  BitSetCounter bit_sets_;
  RangeCounter ranges_;
  Buffer<double> template_counts_;
};

}  // namespace fracspan::detail
