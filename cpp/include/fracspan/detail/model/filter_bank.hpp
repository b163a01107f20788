#pragma once

#include <algorithm>
#include <cmath>

#include "fracspan/detail/model/channels.hpp"

// The layout of the filter banks within Parameters.
namespace fracspan::detail::model {

inline constexpr Size half_tap_count = filter_tap_count / 2;

/// Returns the index in the `input_*` fields of the input that a filter of a bank reads.
inline Size get_input_index(Size bank, std::int32_t filter) {
  return bank * bank_input_count + static_cast<Size>(filter) / 2;
}

/// Returns the distance of a tap from the center. All samples beyond `length` are zero.
inline Size get_tap_offset(std::int32_t dilation, Size step_count, Size length) {
  return minimum(saturating_product(static_cast<Size>(dilation), step_count), length);
}

/// Returns how many positions a bank skips at each end of a window.
inline Size get_edge_length(const Parameters& p, Size bank, Size length) {
  const std::int32_t* dilations = &p.input_dilations[bank * bank_input_count];
  const Size offset = get_tap_offset(*std::max_element(dilations, dilations + bank_input_count),
                                     half_tap_count, length);
  return p.bank_padding[bank] != 0 || 2 * offset >= length ? 0 : offset;
}

/// Calls visit(input_index) for both filters of each bit of a view.
template <class Visit>
void for_each_view_input(const Parameters& p, Size bank, Size view, Visit visit) {
  const std::int32_t* filter = &p.filter_pairs[2 * bank * p.bank_bit_count()];
  for (Size earlier = 0; earlier < view; ++earlier)
    filter += std::ptrdiff_t{2} * p.view_bit_counts[earlier];
  for (std::int32_t i = 0; i < 2 * p.view_bit_counts[view]; ++i) {
    visit(get_input_index(bank, filter[i]));
  }
}

/// Returns an upper bound of the value that a bit compares with its threshold, at the `fraction`
/// in [0, 1) of the bank's positions. The bound includes the rounding of StateCounts, so a response
/// that is chosen as the threshold, as in a constant or integer series, never exceeds it.
inline double sample_bit_response(const Parameters& p, const ConditionedChannels& channels,
                                  Size bank, Size bit, double fraction) {
  const Size length = channels.length();
  const Size edge_length = get_edge_length(p, bank, length);
  const auto center = static_cast<std::int64_t>(
      edge_length + static_cast<Size>(fraction * static_cast<double>(length - 2 * edge_length)));
  double response = 0;
  double magnitude = 0;
  for (Size side = 0; side < 2; ++side) {
    const std::int32_t filter = p.filter_pairs[2 * (bank * p.bank_bit_count() + bit) + side];
    const Size input = get_input_index(bank, filter);
    const double* x = channels.data(static_cast<Size>(p.input_channels[input]));
    const std::int32_t* taps =
        &p.taps[(bank * bank_filter_count + static_cast<Size>(filter)) * filter_tap_count];
    const std::int64_t dilation = p.input_dilations[input];
    const std::int64_t lag = p.input_differences[input];
    std::int64_t t = center - static_cast<std::int64_t>(half_tap_count) * dilation;
    for (Size k = 0; k < filter_tap_count; ++k, t += dilation) {
      if (t < lag || t >= static_cast<std::int64_t>(length)) continue;
      const double term = double{static_cast<float>(lag == 0 ? x[t] : x[t] - x[t - 1])} * taps[k];
      response += side == 0 ? term : -term;
      magnitude += std::abs(term);
    }
  }
  return response + magnitude * 0x1p-19;
}

}  // namespace fracspan::detail::model
