#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "fracspan/detail/counting/count_entropy.hpp"
#include "fracspan/detail/mtecm/span_groups.hpp"

namespace fracspan::detail {

/// The usual case: sums over the transitions of one channel, without listing any row. The sums of N
/// ln N are bitwise identical in a group of any width.
class ChannelCounts {
 public:
  template <class Group>
  using BySpan = std::array<double, Group::width>;

  static bool fits_matrix(const Transitions& transitions) {
    return transitions.states() * (transitions.states() + 1) <= get_max_cell_count(transitions);
  }

  /// Reserves for every algorithm, so that a later series allocates nothing.
  void reserve(const Transitions& transitions, Size width) {
    const Size cells = get_max_cell_count(transitions);
    table_.reserve(maximum(cells, transitions.max_state_count() + 1) * width + 1);
    cell_offsets_.reserve(maximum(cells, chunk_size + width));
  }

  /// For few states: the sum of N ln N, or of R H by the Chao-Shen estimator.
  template <class Group>
  BySpan<Group> sum_from_matrix(const Transitions& transitions, Group group, bool chao_shen) {
    const auto sum_cells = [&](const auto* matrix) {
      return chao_shen ? sum_chao_shen_terms(matrix, transitions, group)
                       : sum_x_log_x(matrix, transitions, group);
    };
    // A smaller matrix is faster to clear and to search, and uses less cache. Processors from
    // before AVX-512 are slow to count in bytes, so there each word holds two counts.
    if constexpr (Group::width == max_group_width && lanes == 8) {
      if (transitions.max_row_size() < 256) {
        return sum_cells(count_matrix<std::uint8_t>(transitions, group));
      }
    } else if constexpr (Group::width == max_group_width) {
      if (!chao_shen && transitions.length() <= 2048) {
        return sum_x_log_x<2>(count_matrix<Id, 2>(transitions, group), transitions, group);
      }
    }
    return sum_cells(count_matrix<Id>(transitions, group));
  }

  /// The sum of N ln N, for many states, whose rows must be sorted and within the tables. A mark is
  /// its row's start plus a count, so marks left by earlier rows are too small to matter.
  template <class Group>
  FRACSPAN_KERNEL BySpan<Group> sum_logs_by_rows(const Transitions& transitions, Group group) {
    Id* marks = table_.data();
    std::fill_n(marks, (transitions.states() + 1) * Group::width, 0);
    BySpan<Group> totals{};
    const Id* targets = transitions.ids() + group.first_span;
    const Transitions::Visit* visits = transitions.visits();
    const double* steps = x_log_x_->steps();
    for_each_chunk(transitions.length(), [&](Size i, Size end) {
      for (; i < end; ++i) {
        const Id* target = targets + visits[i].position;
        const Id start = visits[i].row_start;
        unroll<Group::width>([&](auto g) {
          Id& mark = (marks + g)[Size{target[g]} * Group::width];
          const Id current_mark = mark > start ? mark : start;
          mark = current_mark + 1;
          totals[g] += steps[current_mark - start];
        });
      }
    });
    return totals;
  }

 private:
  static constexpr Size chunk_size = 2048;

  /// A matrix that fits the cache may be sparser.
  static Size get_max_cell_count(const Transitions& transitions) {
    const Size length = transitions.length();
    return maximum(minimum(5 * length, Size{70000}), minimum(16 * length, Size{6500}));
  }

  /// The whole matrix, with the group's spans adjacent in each cell. With two Fields, the upper 16
  /// bits of a cell's words hold the second half of the spans.
  template <class Count, Size Fields = 1, class Group>
  FRACSPAN_KERNEL const Count* count_matrix(const Transitions& transitions, Group group) {
    constexpr Size width = Group::width, words = width / Fields;
    const Size row_stride = (transitions.states() + 1) * words;
    const Id* ids = transitions.ids();
    auto* matrix = reinterpret_cast<Count*>(table_.data());
    Id* cell_offsets = cell_offsets_.data();
    std::fill_n(matrix, transitions.states() * row_stride, 0);
    const Size length = transitions.length();
    for (Size first = 0; first < length; first += chunk_size) {
      if (first != 0) check_interrupt(chunk_size);
      const Size size = minimum(chunk_size, length - first);
      const Id* later = ids + first + group.first_span;
      for (Size i = 0; i < size + width - 1; ++i) cell_offsets[i] = later[i] * words;
      for (Size i = 0; i < size; ++i) {
        Count* row = matrix + ids[first + i] * row_stride;
        unroll<width>([&](auto g) {
          (row + g % words)[cell_offsets[i + g]] += Count{1U << 16 * (g / words)};
        });
      }
    }
    return matrix;
  }

  /// Lists the offsets of the cells that hold at least `min_count`, which is 1 or 2, at some span.
  template <Size Width, Size Fields = 1, class Count>
  FRACSPAN_KERNEL Size list_cells(const Count* first, Size cells, Id min_count) {
    constexpr Size counts_per_word = minimum(8 / sizeof(Count), Width);
    constexpr std::uint64_t ones = ~std::uint64_t{0} / (Fields == 2 ? 0xffff : numeric_max<Count>);
    const std::uint64_t high_bits = ~(min_count == 1 ? 0 : ones);
    Id* cell_offsets = cell_offsets_.data();
    Size listed_count = 0;
    for (Size cell = 0; cell < cells * Width; cell += Width) {
      std::uint64_t bits = 0;
      unroll<ceil_div(Width, counts_per_word)>([&](auto i) {
        std::uint64_t word = 0;
        const Count* from = first + cell + minimum(i * counts_per_word, Width - counts_per_word);
        std::memcpy(&word, from, counts_per_word * sizeof(Count));
        bits |= word;
      });
      cell_offsets[listed_count] = static_cast<Id>(cell);
      listed_count += (bits & high_bits) != 0 ? 1 : 0;
    }
    return listed_count;
  }

  template <Size Fields = 1, class Count, class Group>
  FRACSPAN_NOINLINE BySpan<Group> sum_x_log_x(const Count* matrix, const Transitions& transitions,
                                              Group /*group*/) {
    constexpr Size words = Group::width / Fields;
    const Id* cell_offsets = cell_offsets_.data();
    // Counts of 0 and 1 add nothing, and most cells hold no other.
    const Size listed_count =
        list_cells<words, Fields>(matrix, transitions.states() * (transitions.states() + 1), 2);
    const auto sum_cells = [&](const auto& x_log_x) {
      BySpan<Group> totals{};
      for (Size i = 0; i < listed_count; ++i) {
        const Count* cell = matrix + cell_offsets[i];
        unroll<Group::width>([&](auto g) {
          const Id word = cell[g % words];
          totals[g] += x_log_x(Fields == 1 ? word : g < words ? word & 0xffff : word >> 16);
        });
      }
      return totals;
    };
    if constexpr (sizeof(Count) > 1 && Fields == 1) {
      if (transitions.max_row_size() >= XLogXTable::tabulated) return sum_cells(*x_log_x_);
    }
    return sum_cells([values = x_log_x_->values()](Id count) { return values[count]; });
  }

  template <class Count, class Group>
  FRACSPAN_NOINLINE BySpan<Group> sum_chao_shen_terms(const Count* row,
                                                      const Transitions& transitions,
                                                      Group /*group*/) {
    constexpr Size width = Group::width;
    const ChaoShen& chao_shen = ChaoShen::get();
    const Size states = transitions.states();
    const Id* cell_offsets = cell_offsets_.data();
    BySpan<Group> totals{};
    for (Size state = 0; state < states; ++state, row += (states + 1) * width) {
      const Id size = transitions.row_size(state);
      if (size < 2) continue;
      const bool is_small = size <= ChaoShen::tabulated;
      const Size listed_count = list_cells<width>(row, states, is_small ? 2 : 1);
      const Count* end_state_counts = row + states * width;
      std::array<Id, width> sizes;
      unroll<width>([&](auto g) { sizes[g] = size - end_state_counts[g]; });
      std::array<Id, width> singletons = sizes;
      FRACSPAN_NO_UNROLL
      for (Size i = 0; i < listed_count; ++i) {
        const Count* cell = row + cell_offsets[i];
        unroll<width>([&](auto g) { singletons[g] -= cell[g] > 1 ? cell[g] : 0; });
      }
      if (is_small) {
        std::array<const double*, width> terms;
        unroll<width>([&](auto g) {
          terms[g] = chao_shen.terms(sizes[g], singletons[g]);
          totals[g] += terms[g][ChaoShen::all_singletons];
        });
        for (Size i = 0; i < listed_count; ++i) {
          const Count* cell = row + cell_offsets[i];
          unroll<width>([&](auto g) { totals[g] += terms[g][cell[g]]; });
        }
        continue;
      }
      ChaoShen::add_terms_per_lane(row, cell_offsets, listed_count, sizes, singletons, *x_log_x_,
                                   totals.data());
    }
    return totals;
  }

  const XLogXTable* x_log_x_ = &XLogXTable::get();
  Buffer<Id> table_, cell_offsets_;
};

}  // namespace fracspan::detail
