#pragma once

#include <algorithm>
#include <cmath>

#include "fracspan/cause.hpp"
#include "fracspan/detail/mtecm/symbolizer.hpp"

namespace fracspan::detail {

/// The variance of each coordinate and its logarithm, averaged over channels that each have their
/// own scale.
class Amplitudes {
 public:
  void reset(Size channels, Size coordinates) {
    channel_count_ = channels;
    m_ = coordinates;
    channels_.reserve(channel_count_);
    variances_.reserve(channel_count_ * m_);
  }

  /// Thread-safe for distinct channels.
  void set_channel(Size channel, const Symbolizer& symbolizer, const Series& x) {
    channels_.data()[channel] = {x.scale, x.is_constant()};
    for (Size j = 0; j < m_; ++j) variances_.data()[channel * m_ + j] = symbolizer.variance(j);
  }

  bool is_constant(Size channel) const { return channels_.data()[channel].is_constant; }

  Size count_constant_channels() const {
    const Channel* first = channels_.data();
    return static_cast<Size>(
        std::count_if(first, first + channel_count_, [](Channel c) { return c.is_constant; }));
  }

  FRACSPAN_NOINLINE Cause write(Amplitude kind, double* out) const {
    Cause cause = Cause::none;
    for (Size j = 0; kind != Amplitude::none && j < m_; ++j) {
      const Cause coordinate_cause =
          kind == Amplitude::mean_log ? mean_log(j, out[j]) : mean(kind, j, out[j]);
      if (coordinate_cause != Cause::none) cause = coordinate_cause;
    }
    return cause;
  }

  /// Writes the log variances of one channel, with NaN for a constant coordinate.
  void write_log_variances(Size channel, double* out) const {
    const double scale = channels_.data()[channel].scale;
    for (Size j = 0; j < m_; ++j) {
      out[j] = variance(channel, j) == 0 ? nan : unscaled_log(variance(channel, j), scale);
    }
  }

 private:
  struct Channel {
    double scale;
    bool is_constant;
  };

  static double unscaled_log(double variance, double scale) {
    return std::log(variance) - 2 * ln2 * std::ilogb(scale);
  }

  double variance(Size channel, Size j) const { return variances_.data()[channel * m_ + j]; }

  Cause mean_log(Size j, double& out) const {
    double total = 0;
    double count = 0;
    for (Size i = 0; i < channel_count_; ++i) {
      const Channel channel = channels_.data()[i];
      if (channel.is_constant || variance(i, j) == 0) continue;
      total += unscaled_log(variance(i, j), channel.scale);
      ++count;
    }
    out = count == 0 ? nan : total / count;
    return count == 0 ? Cause::flat : Cause::none;
  }

  Cause mean(Amplitude kind, Size j, double& out) const {
    double total = 0;
    double scale = 0x1p1000;  // That of the largest channel so far.
    for (Size i = 0; i < channel_count_; ++i) {
      const Channel channel = channels_.data()[i];
      if (channel.is_constant && variance(i, m_ - 1) == 0)
        continue;  // Its scale must not determine the common scale.
      const double common = minimum(scale, channel.scale);
      const double total_factor = common / scale;
      const double channel_factor = common / channel.scale;
      total =
          total * total_factor * total_factor + variance(i, j) * channel_factor * channel_factor;
      scale = common;
    }
    const double scaled = total / static_cast<double>(channel_count_);
    if (kind == Amplitude::variance) {
      out = scaled / scale / scale;
      return scaled != 0 && !std::isnormal(out) ? Cause::out_of_range : Cause::none;
    }
    const bool is_constant = count_constant_channels() == channel_count_ || scaled == 0;
    out = is_constant ? nan : unscaled_log(scaled, scale);
    return is_constant ? Cause::flat : Cause::none;
  }

  Size channel_count_ = 0, m_ = 0;
  Buffer<Channel> channels_;
  Buffer<double> variances_;
};

}  // namespace fracspan::detail
