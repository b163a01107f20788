#pragma once

#include <algorithm>

#include "fracspan/cause.hpp"
#include "fracspan/detail/mtecm/chance_entropy.hpp"
#include "fracspan/detail/mtecm/within.hpp"

namespace fracspan::detail {

/// Returns `relative_to_chance`; throws if it is combined with another estimator than the plug-in.
inline bool validate_relative_to_chance(bool relative_to_chance, Estimator estimator) {
  if (relative_to_chance && estimator != Estimator::plugin) {
    throw_invalid_argument(
        "`relative_to_chance=True` requires `estimator='plugin'`, because the chance level is the "
        "expected value of the plug-in estimate");
  }
  return relative_to_chance;
}

/// The transition entropy divided by its chance level, averaged over the channels of a case.
class RelativeEntropy {
 public:
  explicit RelativeEntropy(std::uint64_t possible_state_count)
      : possible_state_count_(possible_state_count),
        within_(Estimator::plugin, possible_state_count) {}

  /// Writes one value per span. A channel for which is_constant(channel) holds contributes 0.
  template <class IsConstant>
  Cause compute(Transitions& transitions, const Spans& spans, IsConstant is_constant, double* out) {
    const Size span_count = spans.size();
    double* entropies = entropies_.reserve(span_count);
    std::fill_n(out, span_count, 0.0);
    for (Size channel = 0; channel < transitions.channels(); ++channel) {
      if (is_constant(channel)) continue;
      Transitions& sequence = select_channel(transitions, channel, spans);
      within_.compute(sequence, spans, entropies);
      const double divisor =
          chance_.compute(sequence) * static_cast<double>(transitions.channels());
      if (divisor == 0) {
        std::fill_n(out, span_count, nan);
        return Cause::zero_chance_entropy;
      }
      for (Size i = 0; i < span_count; ++i) out[i] += entropies[i] / divisor;
    }
    return Cause::none;
  }

 private:
  Transitions& select_channel(Transitions& transitions, Size channel, const Spans& spans) {
    if (transitions.channels() == 1) return transitions;
    const Size length = transitions.length();
    channel_.reset(1, length, spans.max_lag(), possible_state_count_);
    std::copy_n(transitions.ids() + channel * transitions.row_stride(), length,
                channel_.get_channel_states(0));
    channel_.count_states();
    return channel_;
  }

  std::uint64_t possible_state_count_;
  WithinEntropy within_;
  ChanceEntropy chance_;
  Transitions channel_;
  Buffer<double> entropies_;
};

}  // namespace fracspan::detail
