#pragma once

#include <algorithm>

#include "fracspan/detail/coupling/pair_layout.hpp"
#include "fracspan/sample_entropy.hpp"

namespace fracspan {

/// Sample entropy over template pairs from two channels: a symmetric matrix with sample entropy on
/// its diagonal. Unless `tolerance` is set, each channel is standardized first.
class CrossSampleEntropy final : public detail::Cloneable<CrossSampleEntropy> {
 public:
  static constexpr const char* name = "cross_sample_entropy";

  /// With `as_columns`, a row holds only the entries above the diagonal, and they have names.
  explicit CrossSampleEntropy(const TemplateOptions& options = {}, bool as_columns = false)
      : options_(options),
        layout_{name, false, as_columns},
        nats_per_unit_(detail::get_nats_per_unit(options.base)),
        matcher_(detail::make_template_matcher(options)) {}

  Size column_count(Size channels, Size /*length*/) const override {
    return layout_.column_count(channels);
  }
  Size min_length() const override { return detail::get_length_for_templates(options_, 2); }
  double nanoseconds_per_sample() const override { return 150; }

 private:
  struct ChannelState {
    Cause cause;  // Why every pair with this channel is undefined.
    detail::MatchCounts within_channel;
  };

  Columns describe_columns(Size channels) const override {
    return layout_.columns({{name}}, channels);
  }

  Cause compute_case(const Samples& x, double* out) override {
    detail::require_count("the series length", static_cast<std::int64_t>(x.length), 0,
                          detail::max_sample_count / 2);
    matcher_.require_max_length(2 * x.length);
    double* joint = joint_.reserve(2 * x.length);
    ChannelState* channels = channels_.reserve(x.channels);
    for (Size i = 0; i < x.channels; ++i) {
      channels[i].cause = write_comparison_values(x, i, joint);
      if (channels[i].cause != Cause::none) continue;
      sorter_.sort({joint, x.length});
      channels[i].within_channel = matcher_.count_pairs(sorter_, get_tolerance());
    }
    Cause cause = Cause::none;
    layout_.for_each(x.channels, [&](Size i, Size j) {
      double value = detail::nan;
      cause = detail::first_cause(cause, i == j ? compute_diagonal_entry(x, i, &value)
                                                : compute_pair_entry(x, i, j, &value));
      layout_.put(out, x.channels, i, j, 0, value);
      detail::check_interrupt(x.length + 64);
    });
    return cause;
  }

  double get_tolerance() const { return options_.tolerance.value_or(options_.r); }

  /// Writes the channel to `values`, standardized unless `tolerance` is set.
  Cause write_comparison_values(const Samples& x, Size channel, double* values) {
    const detail::Series series = read_channel(x, channel);
    if (!series.finite) return Cause::gap;
    if (options_.tolerance) {
      std::copy_n(series.data, series.size, values);
      return Cause::none;
    }
    if (series.is_constant()) return Cause::flat;
    const detail::MeanAndDeviation moments(series);
    moments.center(series.data, series.size, values, 1 / moments.sd);
    return Cause::none;
  }

  /// Uses the raw samples, since standardizing can round a distance across the tolerance.
  Cause compute_diagonal_entry(const Samples& x, Size channel, double* out) {
    const detail::Series series = read_channel(x, channel);
    if (!series.finite) return Cause::gap;
    if (series.is_constant()) return fill_zero(out, 1);
    sorter_.sort(series);
    const double tolerance = detail::compute_tolerance(options_, series);
    return detail::write_sample_entropy(matcher_.count_pairs(sorter_, tolerance), nats_per_unit_,
                                        out);
  }

  /// Counts the matches among both channels' templates and subtracts those within each channel.
  Cause compute_pair_entry(const Samples& x, Size i, Size j, double* out) {
    const ChannelState first = channels_.data()[i];
    const ChannelState second = channels_.data()[j];
    const Cause cause = detail::first_cause(first.cause, second.cause);
    if (cause != Cause::none) return cause;
    write_comparison_values(x, i, joint_.data());
    write_comparison_values(x, j, joint_.data() + x.length);
    sorter_.sort({joint_.data(), 2 * x.length});
    detail::MatchCounts cross_matches = matcher_.count_joint_pairs(sorter_, get_tolerance());
    cross_matches.shorter -= first.within_channel.shorter + second.within_channel.shorter;
    cross_matches.longer -= first.within_channel.longer + second.within_channel.longer;
    return detail::write_sample_entropy(cross_matches, nats_per_unit_, out);
  }

  TemplateOptions options_;
  detail::PairLayout layout_;
  double nats_per_unit_;
  detail::TemplateMatcher matcher_;
  detail::Sorter sorter_;
  detail::Buffer<double> joint_;
  detail::Buffer<ChannelState> channels_;
};

/// x has a row for each channel.
template <class Derived>
Eigen::MatrixXd cross_sample_entropy(const Eigen::DenseBase<Derived>& x,
                                     const TemplateOptions& options = {}) {
  const Eigen::VectorXd row = CrossSampleEntropy(options)(x);
  const Eigen::Index k = Derived::IsVectorAtCompileTime ? 1 : x.rows();
  return detail::to_matrix(row.data(), k, k);
}

}  // namespace fracspan
