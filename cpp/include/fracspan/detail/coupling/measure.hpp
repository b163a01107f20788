#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "fracspan/coupling_options.hpp"
#include "fracspan/detail/coupling/pair_layout.hpp"
#include "fracspan/detail/coupling/shared_information.hpp"
#include "fracspan/detail/mtecm/symbolizer.hpp"
#include "fracspan/detail/parallel/parallel_for.hpp"
#include "fracspan/measure.hpp"

namespace fracspan::detail {

/// The information that each channel's states share with each other's: at each span if it is
/// directed, and otherwise at equal times.
class CouplingMeasure : public Measure {
 public:
  Size column_count(Size channels, Size /*length*/) const final {
    return layout_.column_count(channels);
  }

  Size min_length() const final {
    const Size span = layout_.directed ? spans_.max_lag() : 0;
    return corrected_ ? maximum(Size{32}, saturating_product(8, span)) : span + 2;
  }

  double nanoseconds_per_sample() const final {
    return 8 + 2 * static_cast<double>(layout_.values);
  }

 protected:
  CouplingMeasure(const char* name, bool directed, const CouplingOptions& options)
      : orders_(options.alpha),
        spans_(directed ? options.spans : Spans(1)),
        corrected_(options.corrected),
        layout_{name, directed, options.as_columns, orders_.values.size() * spans_.size()},
        symbolizer_(make_state_options(options), true) {}

 private:
  static MtecmOptions make_state_options(const CouplingOptions& options) {
    MtecmOptions result;
    result.alpha = options.alpha;
    result.m = options.m;
    result.classes = options.classes;
    result.partition = options.partition;
    result.center = options.center;
    result.memory = options.memory;
    return result;
  }

  Columns describe_columns(Size channels) const final {
    Columns result;
    for (const double alpha : orders_.values) {
      const std::string stem =
          (orders_.values.size() > 1 ? "alpha" + format_number(alpha) + '_' : "") + layout_.measure;
      spans_.for_each([&](Size span) {
        result.push_back(layout_.directed ? make_numbered_column(stem, "span", span)
                                          : Column(stem));
        result.back().parameters.emplace_back("alpha", alpha);
      });
    }
    return layout_.columns(result, channels);
  }

  Cause compute_case(const Samples& x, double* out) final {
    Cause cause = Cause::none;
    for (Size order = 0; order < symbolizer_.orders(); ++order) {
      const Size* state_counts = assign_state_ids(x, order, cause);
      const auto [min_count, max_count] =
          std::minmax_element(state_counts, state_counts + x.channels);
      if (*min_count == 0) cause = Cause::gap;
      const Size states = maximum(*max_count, Size{1});
      const auto k = static_cast<double>(x.channels);
      const double work = k * (k - 1) * static_cast<double>(spans_.size() * x.length);
      const Size threads = choose_thread_count(work, x.channels);
      while (information_.size() < threads) information_.emplace_back(corrected_);
      parallel_for(threads, x.channels, [&](Size thread, Size source) {
        information_[thread].reset(x.length, states, layout_.directed);
        write_source(information_[thread], x, order, source, out);
      });
    }
    return cause;
  }

  void write_source(SharedInformation& information, const Samples& x, Size order, Size i,
                    double* out) const {
    const Size* state_counts = state_counts_.data();
    if (state_counts[i] > 1) information.set_source(ids_.data() + i * x.length);
    for (Size j = layout_.directed ? 0 : i; j < x.channels; ++j) {
      if (i == j && layout_.as_columns) continue;
      const Size states = minimum(state_counts[i], state_counts[j]);
      const bool needs_counting = states > 1 && (i != j || !layout_.directed);
      const Id* target = ids_.data() + j * x.length;
      Size index = order * spans_.size();
      spans_.for_each([&](Size span) {
        double value = states == 0 ? nan : 0.0;
        if (needs_counting)
          value = information.compute_for_target(target, layout_.directed ? span : 0);
        layout_.put(out, x.channels, i, j, index++, value);
        check_interrupt(needs_counting ? x.length : 1);
      });
    }
  }

  /// Assigns ids from 0 to each channel's states, and returns each channel's state count, or 0 if
  /// it has a gap. Adds the symbolizer's cause to `cause`.
  const Size* assign_state_ids(const Samples& x, Size order, Cause& cause) {
    Size* state_counts = state_counts_.reserve_zeroed(x.channels);
    Id* ids = ids_.reserve(saturating_product(x.channels, x.length));
    for (Size channel = 0; channel < x.channels; ++channel, ids += x.length) {
      const Series series = read_channel(x, channel);
      check_interrupt(x.length + 64);
      if (!series.finite) continue;
      symbolizer_.load(series);
      symbolizer_.write_states(order, ids);
      cause = first_cause(cause, symbolizer_.cause());
      index_.reset(symbolizer_.states(), x.length);
      index_.add(x.length, [ids](Size t) { return ids[t]; }, ids);
      state_counts[channel] = index_.size();
    }
    return state_counts;
  }

  Orders orders_;
  Spans spans_;
  bool corrected_;
  PairLayout layout_;
  Symbolizer symbolizer_;
  std::vector<SharedInformation> information_;  // One for each thread.
  KeyIndex<Id> index_;
  Buffer<Id> ids_;
  Buffer<Size> state_counts_;
};

}  // namespace fracspan::detail
