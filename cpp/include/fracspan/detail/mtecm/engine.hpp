#pragma once

#include <algorithm>
#include <atomic>

#include "fracspan/detail/mtecm/amplitudes.hpp"
#include "fracspan/detail/mtecm/mean_divergence.hpp"
#include "fracspan/detail/mtecm/pair_divergence.hpp"
#include "fracspan/detail/mtecm/relative_entropy.hpp"
#include "fracspan/detail/mtecm/symbolizer.hpp"
#include "fracspan/detail/mtecm/within.hpp"
#include "fracspan/samples.hpp"

namespace fracspan::detail {

/// The steps from a case to its entropies, which every MTECM measure shares.
class MtecmEngine {
 public:
  FRACSPAN_NOINLINE MtecmEngine(const MtecmOptions& options, bool needs_amplitudes)
      : spans_(options.spans),
        span_count_(spans_.size()),
        max_span_(spans_.max_lag()),
        pairs_(options.pairs),
        readers_({Symbolizer(options, !needs_amplitudes), {}, {}}),
        smoothing_(options.pseudocount, states()),
        within_(options.estimator, states()),
        is_plugin_(options.estimator == Estimator::plugin),
        estimates_unseen_(options.estimator == Estimator::schurmann_grassberger),
        is_relative_(validate_relative_to_chance(options.relative_to_chance, options.estimator)),
        relative_(states()) {}

  Size orders() const { return readers_.first().symbolizer.orders(); }
  Size dimension() const { return readers_.first().symbolizer.dimension(); }
  Size spans() const { return span_count_; }
  const Spans& span_list() const { return spans_; }
  Size min_length() const { return max_span_ + 2; }
  double nanoseconds_per_sample() const {
    return static_cast<double>(orders()) * (10 + static_cast<double>(spans()) / 2);
  }

  /// Makes the case's states at one order ready for the functions below. Process the orders in
  /// sequence. read(channel) gives a Series, on this thread. Returns Cause::gap if there are no
  /// states.
  template <class Read>
  Cause load(const Samples& x, Size order, const Read& read) {
    transitions_.reset(x.channels, x.length, max_span_, states());
    amplitudes_.reset(x.channels, dimension());
    const double work = static_cast<double>(x.channels) * static_cast<double>(x.length);
    const Size threads = choose_thread_count(work / 2, x.channels);
    readers_.reserve(threads);
    std::atomic<bool> finite{true};
    std::atomic<Cause> cause{Cause::none};
    parallel_for(threads, x.channels, [&](Size thread, Size channel) {
      ChannelReader& worker = readers_[thread];
      if (order == 0 || x.channels > 1) {  // A single series keeps its FFT for every order.
        if (!finite) return;
        worker.series = thread == 0 ? read(channel) : copy_channel(x, channel, worker.samples);
        if (!worker.series.finite) return finite.store(false);
        worker.symbolizer.load(worker.series);
      }
      worker.symbolizer.write_states(order, transitions_.get_channel_states(channel));
      amplitudes_.set_channel(channel, worker.symbolizer, worker.series);
      if (worker.symbolizer.cause() != Cause::none) cause = worker.symbolizer.cause();
      check_interrupt(x.length + 64);
    });
    if (!finite) return Cause::gap;
    transitions_.count_states();
    return cause;
  }

  Cause within(double* out) {
    if (is_relative_) {
      const auto is_constant = [this](Size channel) { return amplitudes_.is_constant(channel); };
      return relative_.compute(transitions_, spans_, is_constant, out);
    }
    within_.compute(transitions_, spans_, out);
    correct_for_constant_channels(out);
    return Cause::none;
  }

  void divergences(double* out) {
    smoothing_.prepare(transitions_.length());
    RowWalker::for_each_group(
        transitions_, spans_, pair_divergence_,
        [&](auto& worker, auto group) { worker.compute(transitions_, group, smoothing_, out); });
  }

  /// `by_channel` is written only for the mean over several channels with a positive pseudocount.
  FRACSPAN_NOINLINE Cause within_and_between(double* entropies, double* between,
                                             ChannelRows by_channel = {}) {
    const Size k = transitions_.channels();
    if (k > 1 && pairs_ == Pairs::mean && smoothing_.beta() > 0) {
      smoothing_.prepare(transitions_.length());
      RowWalker::for_each_group(
          transitions_, spans_, mean_divergence_, [&](auto& worker, auto group) {
            worker.compute(transitions_, group, smoothing_, entropies, between, by_channel);
          });
      return is_relative_ || !is_plugin_ ? within(entropies) : Cause::none;
    }
    const Cause cause = within(entropies);
    std::fill_n(between, spans(), 0.0);
    if (k == 1) return cause;
    double* matrices = matrices_.reserve(saturating_product(spans() * k, k));
    divergences(matrices);
    for (Size s = 0; s < spans(); ++s) between[s] = average_pairs(matrices + s * k * k, k);
    return cause;
  }

  const Amplitudes& amplitudes() const { return amplitudes_; }

 private:
  /// Per-thread state for converting channels to state sequences.
  struct ChannelReader {
    Symbolizer symbolizer;
    Buffer<double> samples;
    Series series;
  };

  std::uint64_t states() const { return readers_.first().symbolizer.states(); }

  static Series copy_channel(const Samples& x, Size channel, Buffer<double>& buffer) {
    double* copy = buffer.reserve(x.length);
    for_each_chunk(x.length, [&](Size t, Size end) { x.read(channel, t, end - t, copy + t); });
    return {copy, x.length};
  }

  double average_pairs(const double* matrix, Size k) const {
    double total = 0;
    for (Size p = 0; p < k; ++p) {
      for (Size q = 0; q < (pairs_ == Pairs::paper ? p : k); ++q) total += matrix[p * k + q];
    }
    if (pairs_ == Pairs::mean) return total / static_cast<double>(k * (k - 1));
    for (Size factor = 2; factor < k; ++factor) total /= static_cast<double>(factor);
    return total;
  }

  /// A constant channel has entropy 0, even by an estimator that assigns probability to unseen
  /// states.
  void correct_for_constant_channels(double* out) const {
    const Size constant_count = estimates_unseen_ ? amplitudes_.count_constant_channels() : 0;
    if (constant_count == 0) return;
    const double constant_fraction =
        static_cast<double>(constant_count) / static_cast<double>(transitions_.channels());
    spans_.for_each([&](Size span) {
      const auto count = static_cast<Id>(transitions_.length() - span);
      const double entropy = compute_count_entropy(Estimator::schurmann_grassberger, &count, 1,
                                                   count, static_cast<double>(states()));
      *out = constant_fraction == 1 ? 0.0 : *out - constant_fraction * entropy;
      ++out;
    });
  }

  Spans spans_;
  Size span_count_, max_span_;
  Pairs pairs_;
  PerThread<ChannelReader> readers_;
  Smoothing smoothing_;
  WithinEntropy within_;
  PerThread<MeanDivergence> mean_divergence_;
  PerThread<PairDivergence> pair_divergence_;
  bool is_plugin_, estimates_unseen_, is_relative_;
  RelativeEntropy relative_;
  Transitions transitions_;
  Amplitudes amplitudes_;
  Buffer<double> matrices_;
};

}  // namespace fracspan::detail
