#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "fracspan/cmfts.hpp"
#include "fracspan/detail/model/channels.hpp"
#include "fracspan/detail/model/covariance.hpp"
#include "fracspan/detail/model/joint_mtecm.hpp"
#include "fracspan/detail/model/state_counts.hpp"
#include "fracspan/detail/model/validation.hpp"
#include "fracspan/feature_set.hpp"
#include "fracspan/interval_features.hpp"
#include "fracspan/mtecm_features.hpp"

namespace fracspan::detail::model {

/// Sets every option explicitly, so that a changed default cannot alter a stored model.
inline MtecmOptions get_mtecm_options(const Parameters& p, Amplitude amplitude) {
  MtecmOptions options;
  options.alpha = p.mtecm_orders;
  options.m = p.mtecm_m;
  options.classes = p.mtecm_classes;
  options.spans = p.mtecm_spans;
  options.center = true;
  options.memory = std::nullopt;
  options.estimator = Estimator::plugin;
  options.pseudocount = p.mtecm_pseudocount;
  options.pairs = Pairs::mean;
  options.amplitude = amplitude;
  options.per_channel = false;
  options.partition = Partition::normal;
  return options;
}

/// Computes a window's feature row: the state counts, each channel's measures, the cross-channel
/// measures, and the covariance features. The measures' columns are ranked later.
class FeatureMap {
 public:
  explicit FeatureMap(const Parameters& p) {
    validate_features(p);
    if (!p.interval_orders.empty() || p.interval_spectrum != 0) {
      const IntervalFeatures intervals(
          {p.interval_orders, p.interval_spectrum != 0, p.interval_depth, p.interval_quantiles});
      per_channel_.add(intervals);
      other_measures_.add(intervals);
    }
    mtecm_offset_ = per_channel_.column_count(1, 0);
    if (!p.mtecm_orders.empty()) {
      per_channel_.add(MtecmFeatures(get_mtecm_options(p, Amplitude::log_variance)));
      if (p.channel_count() > 1) {
        const MtecmOptions options = get_mtecm_options(p, Amplitude::none);
        cross_channel_.add(MtecmFeatures(options));
        if (options.pseudocount > 0) joint_mtecm_.emplace(options);
      }
    }
    if (!p.cmfts_columns.empty()) {
      const Cmfts cmfts(p.cmfts_columns);
      per_channel_.add(cmfts);
      other_measures_.add(cmfts);
    }
    per_channel_count_ = per_channel_.column_count(1, 0);
    cross_channel_count_ = cross_channel_.column_count(p.channel_count(), 0);
    ranked_count_ =
        saturating_product(per_channel_count_, p.channel_count()) + cross_channel_count_;
    column_count_ = p.state_column_count() + ranked_count_ + p.covariance_column_count();
  }

  Size column_count() const { return column_count_; }
  /// The number of columns that come from measures. They follow the state columns.
  Size ranked_column_count() const { return ranked_count_; }
  const Measure& per_channel_measures() const { return per_channel_; }
  const Measure& cross_channel_measures() const { return cross_channel_; }
  /// The channels of the last window.
  const ConditionedChannels& channels() const { return channels_; }

  /// Returns the row, which is valid until the next call. An undefined feature is NaN.
  float* compute(const Parameters& p, const Samples& x) {
    channels_.load(p, x);
    float* row = row_.reserve(column_count_ + StateCounts::overrun_count);
    if (p.bank_count() != 0) states_.compute(p, channels_, row);
    float* out = row + p.state_column_count();
    if (joint_mtecm_ && channels_.count_unusable() == 0) {
      compute_jointly(*joint_mtecm_, channels_.samples(), out);
    } else {
      compute_separately(channels_.samples(), out);
    }
    covariance_.compute(p, channels_, out + ranked_count_);
    return row;
  }

  /// Allocates all scratch space for windows of `length` samples, whatever they will contain.
  void warm_up(const Parameters& p, Size length) {
    std::vector<double> x(length);
    const Size channel_count = p.channel_count();
    double* out =
        values_.reserve(maximum({per_channel_count_, cross_channel_count_,
                                 joint_mtecm_ ? joint_mtecm_->column_count(channel_count, 0) : 0}));
    std::uint32_t random_state = 1;
    for (const double coefficient : {0.0, 1.0}) {  // White noise, then a random walk.
      double previous = 0;
      for (double& sample : x) {
        random_state = random_state * 1664525 + 1013904223;
        sample = previous = coefficient * previous + random_state * 0x1p-32 - 0.5;
      }
      per_channel_.compute(Samples::of(x.data(), length), out);
      const Samples channels = Samples::of(x.data(), length, channel_count);
      if (joint_mtecm_) {
        other_measures_.compute(Samples::of(x.data(), length), out);
        joint_mtecm_->compute(channels, out);
      } else {
        cross_channel_.compute(channels, out);
      }
    }
    covariance_.warm_up(p, Samples::of(x.data(), length, p.channel_count()));
  }

 private:
  static void convert_values(const double* values, Size count, float* out) {
    for (Size i = 0; i < count; ++i) {
      out[i] = std::abs(values[i]) < 1e30 ? static_cast<float>(values[i]) : missing;
    }
  }

  const double* compute_values(Measure& measures, const Samples& x) {
    double* values = values_.reserve(measures.column_count(x.channels, x.length));
    measures.compute(x, values);
    return values;
  }

  Samples get_channel(Size channel) const {
    return Samples::of(channels_.data(channel), channels_.length());
  }

  void compute_separately(const Samples& x, float* out) {
    std::fill_n(out, ranked_count_, missing);
    for (Size c = 0; c < x.channels; ++c, out += per_channel_count_) {
      if (!channels_.is_usable(c)) continue;
      convert_values(compute_values(per_channel_, get_channel(c)), per_channel_count_, out);
    }
    if (channels_.count_unusable() != 0) return;
    convert_values(compute_values(cross_channel_, x), cross_channel_count_, out);
  }

  /// Gives the same values as compute_separately, but counts each channel's transitions once.
  void compute_jointly(JointMtecm& mtecm, const Samples& x, float* out) {
    const Size cmfts_count = other_measures_.column_count(1, 0) - mtecm_offset_;
    for (Size c = 0; c < x.channels; ++c) {
      const double* values = compute_values(other_measures_, get_channel(c));
      convert_values(values, mtecm_offset_, out + c * per_channel_count_);
      convert_values(values + mtecm_offset_, cmfts_count,
                     out + (c + 1) * per_channel_count_ - cmfts_count);
    }
    mtecm.split_row(compute_values(mtecm, x), x.channels,
                    [&](const double* values, Size count, Size channel, Size offset) {
                      if (channel != x.channels) offset += mtecm_offset_;
                      convert_values(values, count, out + channel * per_channel_count_ + offset);
                    });
  }

  static constexpr float missing = std::numeric_limits<float>::quiet_NaN();

  FeatureSet per_channel_, cross_channel_;
  FeatureSet other_measures_;  // The per-channel measures apart from MTECM.
  std::optional<JointMtecm> joint_mtecm_;
  Size mtecm_offset_ = 0;
  Size per_channel_count_ = 0, cross_channel_count_ = 0, ranked_count_ = 0, column_count_ = 0;
  ConditionedChannels channels_;
  StateCounts states_;
  CovarianceFeatures covariance_;
  Buffer<double> values_;
  Buffer<float> row_;
};

}  // namespace fracspan::detail::model
