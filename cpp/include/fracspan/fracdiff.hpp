#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "fracspan/detail/fft/differencer.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct FracDiffOptions {
  std::optional<std::int64_t> memory;  ///< Keep only the weights w_0 ... w_memory.
  bool inverse = false;                ///< Return the series whose difference is the input.
};

/// The fractional difference y_t = sum over k <= t of w_k x_(t-k), where w are the coefficients of
/// (1 - z)^alpha. A gap, or a huge sample, affects only the outputs that depend on it.
class FracDiff final : public detail::SeriesMeasure<FracDiff> {
 public:
  static constexpr const char* name = "fracdiff";

  explicit FracDiff(double alpha, const FracDiffOptions& options = {})
      : taps_(detail::get_tap_count(options.memory)),
        response_length_(get_response_length(alpha, taps_, options.inverse)),
        // Each integer order of differencing doubles the FFT's error.
        low_amplitude_ratio_(std::exp2(detail::minimum(13.0, std::abs(alpha)) - 16)),
        inverse_(options.inverse),
        forward_(detail::require(std::isfinite(alpha), "alpha", "finite", alpha), taps_),
        backward_(-alpha, detail::all_taps),
        truncated_(alpha, taps_) {
    detail::require(!(inverse_ && options.memory) || std::abs(alpha) <= 1, "alpha",
                    "from -1 to 1 for the inverse of a truncated memory, which can be unstable",
                    alpha);
  }

  Size min_length() const override { return 0; }
  double nanoseconds_per_sample() const override { return 4; }

 private:
  Size series_column_count(Size length) const override { return length; }

  /// Returns the number of outputs that depend on one sample.
  static Size get_response_length(double alpha, Size taps, bool inverse) {
    const double order = inverse ? -alpha : alpha;
    if (alpha == 0 || taps == 1) return 1;
    if (inverse && taps != detail::all_taps) return detail::all_taps;
    const bool is_finite_response =
        order > 0 && order == std::trunc(order) && order < detail::max_sample_count;
    return is_finite_response ? detail::minimum(taps, static_cast<Size>(order) + 1) : taps;
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    apply_filter(x, out);
    recompute_low_amplitude_runs(x, true, out);
    return detail::all_finite(out, x.size) ? Cause::none : Cause::out_of_range;
  }

  Cause compute_with_gap(const detail::Series& x, double* out) override {
    std::fill_n(out, x.size, detail::nan);
    recompute_runs(x, detail::numeric_max<double>, true, out);
    return Cause::gap;
  }

  /// The FFT's rounding error scales with the peak amplitude, so outputs that depend only on much
  /// smaller samples are recomputed from those samples alone.
  void recompute_low_amplitude_runs(const detail::Series& x, bool is_start, double* out) {
    const double peak = detail::maximum(-x.low, x.high);
    const bool is_direct =
        response_length_ < x.size && detail::Convolver::is_direct(response_length_, x.size);
    if (peak == 0 || (is_direct && is_safe_scale(x.scale))) return;
    recompute_runs(x, detail::minimum(peak * low_amplitude_ratio_, std::nextafter(peak, 0.0)),
                   is_start, out);
  }

  /// Recomputes each output that depends only on a run of samples with absolute values up to
  /// `limit`. Unless `is_start`, the first outputs of `x` also depend on earlier samples.
  void recompute_runs(const detail::Series& x, double limit, bool is_start, double* out) {
    const auto is_within_limit = [&](Size t) { return std::abs(x.data[t]) <= limit; };
    const auto find_run_end = [&](Size t) {
      while (t < x.size && is_within_limit(t)) ++t;
      return t;
    };
    Size end = is_start ? find_run_end(0) : 0;
    if (end != 0) recompute_run({x.data, end}, true, out);
    // A run of at least response_length_ samples always contains a probe.
    while (x.size - end >= response_length_) {
      const Size probe = end + response_length_ - 1;
      Size first = probe + 1;
      while (first > end && is_within_limit(first - 1)) --first;
      end = first > probe ? first : find_run_end(probe);
      if (end - first >= response_length_)
        recompute_run({x.data + first, end - first}, false, out + first);
      detail::check_interrupt(64);
    }
  }

  void recompute_run(const detail::Series& run, bool is_start, double* out) {
    double* run_output = is_start ? out : recomputed_.reserve(run.size);
    apply_filter(run, run_output);
    if (!is_start)
      std::copy(run_output + response_length_ - 1, run_output + run.size,
                out + response_length_ - 1);
    detail::check_interrupt(run.size);
    recompute_low_amplitude_runs(run, is_start, out);
  }

  static bool is_safe_scale(double scale) { return scale > 0x1p-64 && scale < 0x1p64; }

  void apply_filter(const detail::Series& x, double* out) {
    const Size n = x.size;
    if (x.low == 0 && x.high == 0) return void(std::fill_n(out, n, 0.0));
    const double scale = is_safe_scale(x.scale) ? 1.0 : x.scale;
    const double* in = x.data;
    if (scale != 1.0) {
      detail::fill(out, n, [=](auto at) { return at(in) * scale; });
      in = out;
    }
    if (inverse_ && taps_ < n) {
      invert_truncated(in, n, out);
    } else {
      (inverse_ ? backward_ : forward_).apply(convolver_, in, n, out);
    }
    if (scale != 1.0) detail::fill(out, n, [=](auto at) { return at(out) / scale; });
  }

  void invert_truncated(const double* y, Size n, double* x) {
    if (taps_ > 32) return invert_by_blocks(y, n, x);
    const double* w = truncated_.weights(taps_);
    detail::for_each_chunk(n, [&](Size t, Size end) {
      for (; t < end; ++t) {
        double value = y[t];
        for (Size k = detail::minimum(taps_ - 1, t); k > 0; --k) value -= w[k] * x[t - k];
        x[t] = value;
      }
    });
  }

  /// Truncation has no effect within one filter length. Each block is therefore a full-memory
  /// inverse, after subtracting the overlap from the previous block.
  void invert_by_blocks(const double* y, Size n, double* x) {
    double* overlap = overlap_.reserve_zeroed(2 * taps_);
    for (Size first = 0; first < n; first += taps_) {
      const Size count = detail::minimum(taps_, n - first);
      for (Size t = 0; t < count; ++t) x[first + t] = y[first + t] - overlap[taps_ + t];
      backward_.apply(convolver_, x + first, count, x + first);
      std::fill(std::copy_n(x + first, count, overlap), overlap + 2 * taps_, 0.0);
      truncated_.apply(overlap_convolver_, overlap, 2 * taps_, overlap);
      detail::check_interrupt(4 * taps_);
    }
  }

  Size taps_, response_length_;
  // Samples below this fraction of the peak are dominated by the FFT's rounding error.
  double low_amplitude_ratio_;
  bool inverse_;
  detail::Differencer forward_, backward_;
  detail::DifferenceFilter truncated_;
  detail::Convolver convolver_, overlap_convolver_;
  detail::Buffer<double> overlap_, recomputed_;
};

template <class Derived>
Eigen::VectorXd fracdiff(const Eigen::DenseBase<Derived>& x, double alpha,
                         const FracDiffOptions& options = {}) {
  return detail::compute_series_row(FracDiff(alpha, options), x);
}

}  // namespace fracspan
