#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/model/channel_matching.hpp"
#include "fracspan/detail/model/parameters.hpp"
#include "fracspan/detail/simd/loops.hpp"
#include "fracspan/samples.hpp"

namespace fracspan::detail::model {

/// Converts a caller's samples to a model's channel order and units, and preprocesses them.
class InputStage {
 public:
  InputStage(const PreprocessingParameters& preprocessing, Size model_channel_count)
      : model_channel_count_(model_channel_count),
        gains_(model_channel_count, 1.0),
        preprocessor_(preprocessing, model_channel_count),
        has_preprocessing_(!preprocessing.signal_channels.empty() ||
                           !preprocessing.filter_sections.empty() ||
                           !preprocessing.peak_to_peak_limits.empty()) {}

  /// The number of channels that `convert` takes.
  Size channel_count() const { return gains_.size(); }

  /// The number of channels that `filter` returns.
  Size filtered_channel_count() const {
    return preprocessor_.output_channel_count() * (has_preprocessing_ ? 2 : 1);
  }

  /// `factors` has one entry per channel of the caller.
  void set_gains(const std::vector<double>& factors) {
    require(factors.size() == channel_count(), "the number of factors", "that of the channels",
            factors.size());
    for (const double factor : factors) {
      require(std::isfinite(factor) && factor != 0, "a factor", "finite and not 0", factor);
    }
    gains_ = factors;
    if (bindings_.empty()) bind_by_index();
  }

  /// Keeps the gains unless the channel count changes.
  void bind(const Parameters& p, const std::vector<std::string>& names,
            const std::vector<std::string>& units) {
    require(units.empty() || units.size() == names.size(), "the number of units",
            "0 or that of the names", units.size());
    const bool matches_by_index =
        p.channel_names.empty() || (model_channel_count_ == 1 && names.size() == 1);
    if (matches_by_index && names.size() != model_channel_count_) {
      throw_invalid_argument("the number of names for a model without channel names",
                             std::to_string(model_channel_count_), names.size());
    }
    const bool has_gains = gains_ != std::vector<double>(gains_.size(), 1.0);
    if (has_gains && names.size() != channel_count()) {
      throw_invalid_argument(
          "bind_channels changes the channel count: call it before scale_samples");
    }
    std::vector<Binding> bindings;
    std::vector<bool> is_bound(names.size());
    for (Size channel = 0; channel < model_channel_count_; ++channel) {
      const Size index = matches_by_index ? channel : find_channel(names, p.channel_names[channel]);
      if (is_bound[index]) {
        throw_invalid_argument("several of the model's channels match '" + names[index] + "'");
      }
      is_bound[index] = true;
      const bool has_units = !units.empty() && !p.units.empty();
      bindings.push_back({index, has_units ? get_unit_factor(units[index], p.units[channel]) : 1});
    }
    bindings_ = std::move(bindings);
    gains_.resize(names.size(), 1.0);
  }

  /// Returns `x` in the model's order and units. The result is valid until the next call.
  Samples convert(const Samples& x) {
    if (x.channels != channel_count()) {
      throw_invalid_argument("the number of channels", std::to_string(channel_count()), x.channels);
    }
    if (bindings_.empty()) return x;
    double* const samples = samples_.reserve(saturating_product(bindings_.size(), x.length));
    double* out = samples;
    for (const Binding& binding : bindings_) {
      const Size index = binding.source_index;
      for_each_chunk(x.length, [&](Size t, Size end) { x.read(index, t, end - t, out + t); });
      const double factor = gains_[index] * binding.unit_factor;
      fill(out, x.length, [out, factor](auto at) { return at(out) * factor; });
      out += x.length;
    }
    return Samples::of(samples, x.length, bindings_.size(), static_cast<std::ptrdiff_t>(x.length));
  }

  /// Restarts the filters.
  void reset() { preprocessor_.reset(); }

  /// Continues the reference and the filters on converted samples. The result has the filtered
  /// channels, then the unfiltered ones for `finish`, and is valid until the next call.
  Samples filter(const Samples& x) {
    if (!has_preprocessing_) return x;
    const Size count = preprocessor_.output_channel_count();
    double* out = filtered_.reserve(saturating_product(2 * count, x.length));
    preprocessor_.process(x, out, x.length, out + count * x.length);
    return Samples::of(out, x.length, 2 * count, static_cast<std::ptrdiff_t>(x.length));
  }

  /// Restores the constant channels of a window of `filter`'s output, and rejects artifacts.
  Samples finish(const Samples& window) {
    if (!has_preprocessing_) return window;
    const Size count = preprocessor_.output_channel_count();
    const Size length = window.length;
    double* out = finished_.reserve(saturating_product(count + 1, length));
    double* unfiltered = out + count * length;
    for (Size channel = 0; channel < count; ++channel) {
      window.read(channel, 0, length, out + channel * length);
      window.read(count + channel, 0, length, unfiltered);
      preprocessor_.finish_window(channel, out + channel * length, unfiltered, length);
    }
    return Samples::of(out, length, count, static_cast<std::ptrdiff_t>(length));
  }

  /// Allocates the scratch space of `convert` and `filter` for up to `length` samples.
  void reserve(Size length) {
    samples_.reserve(saturating_product(model_channel_count_, length));
    filtered_.reserve(saturating_product(filtered_channel_count(), length));
  }

 private:
  struct Binding {
    Size source_index;
    double unit_factor;
  };

  void bind_by_index() {
    for (Size index = 0; index < model_channel_count_; ++index) bindings_.push_back({index, 1});
  }

  Size model_channel_count_;
  std::vector<double> gains_;
  std::vector<Binding> bindings_;  // One per model channel, or empty if nothing is converted.
  Preprocessor preprocessor_;
  bool has_preprocessing_;
  Buffer<double> samples_, filtered_, finished_;
};

}  // namespace fracspan::detail::model
