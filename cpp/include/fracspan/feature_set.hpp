#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "fracspan/measure.hpp"

namespace fracspan {

/// Concatenates the rows of several measures. Shared intermediate results, such as a converted
/// channel or its spectrum, are computed once.
class FeatureSet final : public detail::Cloneable<FeatureSet> {
 public:
  FeatureSet() = default;
  FeatureSet(const FeatureSet& other) : Cloneable(other) {
    for (const auto& measure : other.measures_) add(*measure);
  }
  FeatureSet& operator=(const FeatureSet&) = delete;

  FeatureSet& add(const Measure& measure) {
    measures_.push_back(measure.clone());
    return *this;
  }

  Size column_count(Size channels, Size length) const override {
    Size total = 0;
    for (const auto& measure : measures_) total += measure->column_count(channels, length);
    return total;
  }

  Size min_length() const override {
    Size result = 0;
    for (const auto& measure : measures_) result = detail::maximum(result, measure->min_length());
    return result;
  }

  void require_length(Size length) const override {
    Measure::require_length(length);
    for (const auto& measure : measures_) measure->require_length(length);
  }

  double nanoseconds_per_sample() const override {
    double total = 0;
    for (const auto& measure : measures_) total += measure->nanoseconds_per_sample();
    return total;
  }

 private:
  Size min_computed_length() const override { return 0; }

  Columns describe_columns(Size channels) const override {
    Columns result;
    for (const auto& measure : measures_) {
      const Columns measure_columns = measure->columns(channels);
      result.insert(result.end(), measure_columns.begin(), measure_columns.end());
    }
    return result;
  }

  /// Tracks the cause from the measure with the lowest index.
  struct FirstCause {
    Size measure_index = detail::numeric_max<Size>;
    Cause cause = Cause::none;

    void add(const FirstCause& other) {
      if (other.cause == Cause::none) return;
      const bool is_undefined = detail::is_undefined(other.cause);
      const bool has_equal_priority = is_undefined == detail::is_undefined(cause);
      if (has_equal_priority ? other.measure_index < measure_index : is_undefined) *this = other;
    }
  };

  Cause compute_case(const Samples& x, double* out) override {
    offsets_.clear();
    Size offset = 0;
    bool has_per_channel_measure = false;
    double channel_nanoseconds = 0;  // Summed over the per-channel measures.
    for (const auto& measure : measures_) {
      offsets_.push_back(
          std::exchange(offset, offset + measure->column_count(x.channels, x.length)));
      if (!runs_per_channel(*measure, x.length)) continue;
      has_per_channel_measure = true;
      channel_nanoseconds += measure->nanoseconds_per_sample() * static_cast<double>(x.length);
    }
    const auto compute_measure = [&](Size /*thread_index*/, Size i) {
      return FirstCause{i, measures_[i]->compute(x, out + offsets_[i])};
    };
    // For one channel, running the measures in parallel gains more than sharing results.
    const Size measure_thread_count =
        x.channels == 1 ? detail::choose_thread_count(channel_nanoseconds / 8, measures_.size())
                        : 1;
    if (measure_thread_count > 1)
      return compute_in_parallel(measure_thread_count, measures_.size(), compute_measure).cause;

    FirstCause first;
    for (Size i = 0; i < measures_.size(); ++i) {
      if (!runs_per_channel(*measures_[i], x.length)) first.add(compute_measure(0, i));
    }
    for (Size channel = 0; has_per_channel_measure && channel < x.channels; ++channel) {
      const Size remaining_count = x.channels - channel;
      const Size thread_count = detail::choose_thread_count(
          channel_nanoseconds * static_cast<double>(remaining_count) / 8, remaining_count);
      if (thread_count > 1) {
        std::vector<FeatureSet> clones(thread_count - 1, *this);
        first.add(
            compute_in_parallel(thread_count, remaining_count, [&](Size thread_index, Size i) {
              return (thread_index == 0 ? *this : clones[thread_index - 1])
                  .compute_channel_measures(x, channel + i, offsets_, out);
            }));
        break;
      }
      first.add(compute_channel_measures(x, channel, offsets_, out));
    }
    return first.cause;
  }

  FirstCause compute_channel_measures(const Samples& x, Size channel,
                                      const std::vector<Size>& offsets, double* out) {
    cache_.invalidate();
    detail::LazySeries series(get_channel_data(x, channel), x.length, &cache_);
    FirstCause first;
    for (Size i = 0; i < measures_.size(); ++i) {
      Measure& measure = *measures_[i];
      if (!runs_per_channel(measure, x.length)) continue;
      double* values = out + offsets[i] + channel * measure.column_count(1, x.length);
      first.add({i, measure.compute_channel(series, values)});
    }
    return first;
  }

  template <class Compute>
  static FirstCause compute_in_parallel(Size thread_count, Size item_count, Compute compute) {
    std::vector<FirstCause> causes(item_count);
    detail::parallel_for(thread_count, item_count,
                         [&](Size thread_index, Size i) { causes[i] = compute(thread_index, i); });
    FirstCause first;
    for (const FirstCause& next : causes) first.add(next);
    return first;
  }

  static bool runs_per_channel(const Measure& measure, Size length) {
    return measure.is_per_channel() && length >= measure.min_computed_length();
  }

  std::vector<std::unique_ptr<Measure>> measures_;
  std::vector<Size> offsets_;  // Of each measure's values in the current row.
  detail::SeriesCache cache_;
};

}  // namespace fracspan
