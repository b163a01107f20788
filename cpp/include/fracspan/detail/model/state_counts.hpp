#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/model/bit_block.hpp"
#include "fracspan/detail/model/filter_bank.hpp"

namespace fracspan::detail::model {

/// Filters a window, thresholds differences of the responses, reads the bits as states, and returns
/// the square roots of the states' frequencies.
///
/// Samples keep 20 bits and taps have 4, so every product is exact in single precision. The counts
/// are therefore the same with and without fused multiply-adds.
class StateCounts {
 public:
  /// `compute` may write this many values past its columns.
  static constexpr Size overrun_count = 32;

  /// Writes `p.state_column_count()` values. A view that reads an unusable channel gets NaN.
  void compute(const Parameters& p, const ConditionedChannels& channels, float* out) {
    load_signals(p, channels);
    const bool has_unusable_channel = channels.count_unusable() != 0;
    for (Size bank = 0; bank < p.bank_count(); ++bank) {
      const float normalization = 1 / std::sqrt(static_cast<float>(count_bank_states(p, bank)));
      for (Size view = 0; view < bank_view_count; ++view) {
        float factor = normalization;
        if (has_unusable_channel) {
          for_each_view_input(p, bank, view, [&](Size input) {
            if (channels.is_usable(static_cast<Size>(p.input_channels[input]))) return;
            factor = std::numeric_limits<float>::quiet_NaN();
          });
        }
        const Size state_count = Size{1} << p.view_bit_counts[view];
        for (Size state = 0; state < state_count; state += overrun_count) {
          using Chunk = Eigen::Array<float, overrun_count, 1>;
          Chunk counts;  // Eigen's cast would make the square roots scalar.
          const std::int32_t* source = &counts_[view][state];
          for (Size i = 0; i < overrun_count; ++i) counts.data()[i] = static_cast<float>(source[i]);
          Eigen::Map<Chunk>(out + state) = counts.sqrt() * factor;
        }
        out += state_count;
      }
    }
  }

 private:
  static constexpr Size chunk_length = 4 * block_length;

  /// A bank in the form that the inner loops read.
  struct Bank {
    std::array<std::array<const float*, filter_tap_count>, bank_input_count> sources;
    std::array<std::array<float, filter_tap_count>, bank_filter_count> taps;
    Size bit_count;
    std::array<std::uint32_t, 32> masks;  // A word has one byte for each view's state.
    const std::int32_t* filter_pairs;
    const float* thresholds;
  };

  static float round_to_20_bits(double value) {
    auto result = static_cast<float>(value);
    std::uint32_t bits = 0;
    std::memcpy(&bits, &result, sizeof bits);
    // Values that could produce subnormal products, which are slow, are flushed to zero.
    constexpr std::uint32_t exponent_mask = 0x7f800000, min_exponent = 0x10000000;
    bits = (bits & exponent_mask) < min_exponent ? 0 : (bits + 8) & ~std::uint32_t{15};
    std::memcpy(&result, &bits, sizeof bits);
    return result;
  }

  float* get_signal(Size channel, Size difference_order) {
    return signals_.data() + (2 * channel + difference_order) * row_stride_ + margin_;
  }

  /// Stores each channel and its first difference between margins of zeros.
  void load_signals(const Parameters& p, const ConditionedChannels& channels) {
    const Size length = channels.length();
    if (length != length_ || signals_.data() == nullptr) {
      const auto max_dilation =
          std::max_element(p.input_dilations.begin(), p.input_dilations.end());
      length_ = 0;  // Stays invalid if the allocation throws.
      margin_ = round_up(get_tap_offset(*max_dilation, half_tap_count, length), block_length);
      row_stride_ = margin_ + round_up(length, block_length) + block_length;
      signals_.reserve_zeroed(saturating_product(2 * p.channel_count(), row_stride_) + margin_);
      length_ = length;
    }
    for (Size channel = 0; channel < p.channel_count(); ++channel) {
      const double* x = channels.data(channel);
      float* series = get_signal(channel, 0);
      float* difference = get_signal(channel, 1);
      for (Size t = 0; t < length; ++t) series[t] = round_to_20_bits(x[t]);
      for (Size t = 1; t < length; ++t) difference[t] = round_to_20_bits(x[t] - x[t - 1]);
    }
  }

  /// Fills `counts_`, and returns the number of counted positions.
  Size count_bank_states(const Parameters& p, Size bank_index) {
    Bank bank{};
    for (Size i = 0; i < bank_input_count; ++i) {
      const Size input = bank_index * bank_input_count + i;
      const float* x = get_signal(static_cast<Size>(p.input_channels[input]),
                                  static_cast<Size>(p.input_differences[input]));
      for (Size k = 0; k <= half_tap_count; ++k) {
        const Size offset = get_tap_offset(p.input_dilations[input], k, length_);
        bank.sources[i][half_tap_count - k] = x - offset;
        bank.sources[i][half_tap_count + k] = x + offset;
      }
    }
    const std::int32_t* tap = &p.taps[bank_index * bank_filter_count * filter_tap_count];
    for (auto& filter : bank.taps) {
      for (float& weight : filter) weight = static_cast<float>(*tap++);
    }
    for (Size view = 0; view < bank_view_count; ++view) {
      const auto bit_count = static_cast<Size>(p.view_bit_counts[view]);
      for (Size bit = 0; bit < bit_count; ++bit) {
        bank.masks[bank.bit_count++] = 1U << (8 * view + bit);
      }
      std::fill_n(counts_[view].begin(), Size{1} << bit_count, 0);
    }
    bank.filter_pairs = &p.filter_pairs[2 * bank_index * bank.bit_count];
    bank.thresholds = &p.bit_thresholds[bank_index * bank.bit_count];

    const Size edge_length = get_edge_length(p, bank_index, length_);
    const Size position_count = length_ - 2 * edge_length;
    for (Size t = 0; t < position_count; t += chunk_length) {
      count_chunk_states(bank, edge_length + t,
                         edge_length + minimum(t + chunk_length, position_count));
      check_interrupt(chunk_length);
    }
    return position_count;
  }

  FRACSPAN_KERNEL void count_chunk_states(const Bank& bank, Size start, Size stop) {
    std::array<FloatBlock, bank_filter_count> responses;
    std::array<float, chunk_length> words;
    for (Size t = start; t < stop; t += block_length) {
      for (Size i = 0; i < bank_input_count; ++i) {
        FloatBlock first_response = FloatBlock::Zero();
        FloatBlock second_response = FloatBlock::Zero();
        for (Size k = 0; k < filter_tap_count; ++k) {
          const FloatBlock x = Eigen::Map<const FloatBlock>(bank.sources[i][k] + t);
          first_response += x * bank.taps[2 * i][k];
          second_response += x * bank.taps[2 * i + 1][k];
        }
        responses[2 * i] = first_response;
        responses[2 * i + 1] = second_response;
      }
      BitBlock states;
      for (Size bit = 0; bit < bank.bit_count; ++bit) {
        const auto get_response = [&](Size side) -> const FloatBlock& {
          return responses[static_cast<Size>(bank.filter_pairs[2 * bit + side])];
        };
        states.set_bits_above(get_response(0), get_response(1), bank.thresholds[bit],
                              bank.masks[bit]);
      }
      states.store(&words[t - start]);
    }
    const auto count_word = [&](Size i) {
      std::uint32_t word = 0;
      std::memcpy(&word, &words[i], sizeof word);
      unroll<bank_view_count>([&](auto view) { ++counts_[view][word >> 8 * view & 255]; });
    };
    // Adjacent positions often share a state, so interleaving avoids store-to-load dependencies.
    const Size quarter = (stop - start) / 4;
    for (Size i = 0; i < quarter; ++i)
      unroll<4>([&](auto part) { count_word(i + part * quarter); });
    for (Size i = 4 * quarter; i < stop - start; ++i) count_word(i);
  }

  Size length_ = 0, margin_ = 0, row_stride_ = 0;
  Buffer<float> signals_;
  std::array<std::array<std::int32_t, 256>, bank_view_count> counts_{};
};

}  // namespace fracspan::detail::model
