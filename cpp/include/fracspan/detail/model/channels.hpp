#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "fracspan/batch.hpp"
#include "fracspan/detail/model/parameters.hpp"

namespace fracspan {

/// Why a model cannot use a channel of a case.
enum class Fault : std::uint8_t { none, empty, sparse, flat, too_large, too_small, too_short };

inline const char* describe(Fault fault) {
  switch (fault) {
    case Fault::none:
      break;
    case Fault::empty:
      return "has no finite samples";
    case Fault::sparse:
      return "has too few finite samples compared with the training cases";
    case Fault::flat:
      return "is flat (constant), which it never was in training";
    case Fault::too_large:
      return "has a range over 100 times larger than any in training (is its unit wrong?)";
    case Fault::too_small:
      return "has a range over 100 times smaller than any in training (is its unit wrong?)";
    case Fault::too_short:
      return "is too short compared with the training cases";
  }
  return "is usable";
}

namespace detail::model {

/// Returns `x` without its trailing NaN padding, and cropped to `crop_length`.
inline Samples trim_case(const Parameters& p, Samples x) {
  if (p.trims_padding != 0) x.length = get_unpadded_length(x);
  if (p.crop_length != 0 && static_cast<std::uint64_t>(p.crop_length) < x.length) {
    x.length = static_cast<Size>(p.crop_length);
  }
  return x;
}

/// Interpolates each gap linearly, and extends the first and last finite samples to the ends.
/// Returns the number of finite samples.
inline Size interpolate_gaps(double* x, Size n) {
  if (all_finite(x, n)) return n;
  Size finite_count = 0;
  Size gap_start = 0;  // Equals t if no gap precedes t.
  for (Size t = 0; t < n; ++t) {
    if (!std::isfinite(x[t])) continue;
    for (Size i = gap_start; i < t; ++i) {
      const double fraction =
          static_cast<double>(i + 1 - gap_start) / static_cast<double>(t + 1 - gap_start);
      const bool is_constant = gap_start == 0 || x[gap_start - 1] == x[t];
      x[i] = is_constant ? x[t] : (1 - fraction) * x[gap_start - 1] + fraction * x[t];
    }
    gap_start = t + 1;
    ++finite_count;
  }
  std::fill(x + gap_start, x + n, finite_count == 0 ? 0.0 : x[gap_start - 1]);
  return finite_count;
}

/// One channel, copied to `out` with its gaps interpolated.
struct LoadedChannel {
  Size finite_count;
  Series series;

  LoadedChannel(const Samples& x, Size channel, double* out) {
    for_each_chunk(x.length, [&](Size t, Size end) { x.read(channel, t, end - t, out + t); });
    finite_count = interpolate_gaps(out, x.length);
    series = Series(out, x.length);
  }

  /// Unlike the range, half of it cannot overflow.
  double half_range() const { return series.high / 2 - series.low / 2; }

  Fault find_fault(const Parameters& p, Size channel) const {
    const auto length = static_cast<double>(series.size);
    const auto missing_count = static_cast<double>(series.size - finite_count);
    if (finite_count == 0) return Fault::empty;
    if (length < static_cast<double>(p.min_usable_length)) return Fault::too_short;
    if (static_cast<double>(finite_count) < p.min_finite_counts[channel] ||
        (!p.max_missing_fractions.empty() &&
         missing_count > p.max_missing_fractions[channel] * length)) {
      return Fault::sparse;
    }
    if (half_range() < p.min_half_ranges[channel]) {
      return series.is_constant() ? Fault::flat : Fault::too_small;
    }
    return half_range() > p.max_half_ranges[channel] ? Fault::too_large : Fault::none;
  }
};

/// The channels of a window as the features read them: without gaps, centered and dimensionless.
class ConditionedChannels {
 public:
  void load(const Parameters& p, const Samples& x) {
    if (x.channels != p.channel_count()) {
      throw_invalid_argument("the number of channels", std::to_string(p.channel_count()),
                             x.channels);
    }
    length_ = x.length;
    faults_.resize(x.channels);
    double* out = values_.reserve(saturating_product(x.channels, length_));
    for (Size c = 0; c < x.channels; ++c, out += length_) {
      const LoadedChannel channel(x, c, out);
      faults_[c] = channel.find_fault(p, c);
      if (p.keeps_amplitude == 0) {
        const MeanAndDeviation moments(channel.series);
        moments.center(out, length_, out, moments.sd > 0 ? 1 / moments.sd : 0.0);
        continue;
      }
      // Clipping keeps the filter responses within the range of single precision.
      fill(out, length_,
           [out, offset = p.channel_offsets[c], scale = p.channel_scales[c]](auto at) {
             return minimum(maximum((at(out) - offset) / scale, -1e15), 1e15);
           });
    }
  }

  Size length() const { return length_; }
  Size channel_count() const { return faults_.size(); }
  const double* data(Size channel) const { return values_.data() + channel * length_; }
  Samples samples() const {
    return Samples::of(data(0), length_, channel_count(), static_cast<std::ptrdiff_t>(length_));
  }

  Fault fault(Size channel) const { return faults_[channel]; }
  bool is_usable(Size channel) const { return faults_[channel] == Fault::none; }
  Size count_unusable() const {
    return channel_count() -
           static_cast<Size>(std::count(faults_.begin(), faults_.end(), Fault::none));
  }

  /// Returns the index of the first unusable channel, or 0 if all are usable.
  Size find_first_unusable() const {
    for (Size c = 0; c < channel_count(); ++c) {
      if (!is_usable(c)) return c;
    }
    return 0;
  }

 private:
  Size length_ = 0;
  Buffer<double> values_;
  std::vector<Fault> faults_;
};

}  // namespace detail::model
}  // namespace fracspan
