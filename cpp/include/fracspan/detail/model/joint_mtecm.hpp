#pragma once

#include "fracspan/detail/mtecm/measure.hpp"

namespace fracspan::detail::model {

/// Computes a model's cross-channel and per-channel MTECM features from one count of the
/// transitions. Each order's block holds the entropies, the divergences, and then each channel's
/// entropies and log variances. It needs several channels.
class JointMtecm final : public MtecmMeasure<JointMtecm> {
 public:
  /// `options` must have the plug-in estimator, Pairs::mean and a positive pseudocount.
  explicit JointMtecm(const MtecmOptions& options) : MtecmMeasure(options, false, true) {}

  /// Calls copy(source, count, channel, offset) for the values of each channel, and with `channel`
  /// equal to `channel_count` for the cross-channel values. `offset` is their index in the row that
  /// MtecmFeatures gives for that channel, or for all.
  template <class Copy>
  void split_row(const double* row, Size channel_count, Copy copy) const {
    const Size cross_width = 2 * engine().spans();
    for (Size order = 0; order < engine().orders(); ++order) {
      copy(row, cross_width, channel_count, order * cross_width);
      row += cross_width;
      for (Size channel = 0; channel < channel_count; ++channel, row += get_channel_width()) {
        copy(row, get_channel_width(), channel, order * get_channel_width());
      }
    }
  }

 private:
  Size get_channel_width() const { return engine().spans() + engine().dimension(); }

  Size block_width(Size channels) const override {
    return 2 * engine().spans() + channels * get_channel_width();
  }

  Cause write_block(Size channels, double* out) override {
    const Size spans = engine().spans();
    double* by_channel = out + 2 * spans;
    for (Size channel = 0; channel < channels; ++channel) {
      engine().amplitudes().write_log_variances(channel,
                                                by_channel + channel * get_channel_width() + spans);
    }
    return engine().within_and_between(out, out + spans, {by_channel, get_channel_width()});
  }
};

}  // namespace fracspan::detail::model
