#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>

#include "fracspan/detail/fft/fft.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// |X_k|^2 of a long real series of any length, from one FFT of a smooth size just above it, where
/// Bluestein's method takes three larger ones. X_k is right to about 1e-13 of the spectrum's RMS.
///
/// Measure frequency in the FFT's bins. Its value Z_j lies at j - 1/4, and by symmetry Z_-j gives
/// the one at j + 1/4, so the spectrum is known at twice the density that it needs. A Gaussian
/// interpolates between those points. That attenuates the ends of the series, so they are amplified
/// beforehand.
class GriddedPower {
 public:
  /// Below this, Bluestein's method is as fast, as its tables are kept and stay in cache.
  static constexpr Size min_length = Size{1} << 16;

  /// Writes k = 0 ... n / 2 for x * scale - offset. `power` needs a Buffer's padding.
  void compute(const double* x, Size n, double scale, double offset, double* power) {
    if (n != n_) {
      fft_ = Fft::plan(fast_fft_size(n), true);
      taps_ = make_taps();
      n_ = n;
    }
    transform(x, scale, offset);
    const Size chunk_size = 12 * fft_->rows();
    for (Size k = 0; k <= n / 2; k += chunk_size) {
      interpolate(k, minimum(k + chunk_size, n / 2 + 1), power);
      check_interrupt(4 * chunk_size);
    }
  }

 private:
  using Index = std::int64_t;
  /// The Gaussian is exp(-decay_rate u^2), truncated to `radius` bins on each side.
  static constexpr double decay_rate = 0.6;
  static constexpr Index radius = 8;
  static constexpr Index lane_extent = lanes - 1;

  /// Consecutive values of the FFT, starting at Z_first.
  struct Segment {
    const double* re;
    const double* im;
    Index first;
    CVec from(Index j) const { return {load(re + (j - first)), load(im + (j - first))}; }
  };

  void transform(const double* x, double scale, double offset) {
    const Complex* twiddles = &fft_->row_twiddle(0);
    const auto middle = static_cast<double>(fft_->size()) / 2;
    const double growth = pi * pi / (4 * decay_rate * middle * middle);
    // The gain is exp(growth centered_time^2): an entry of this table times a short Taylor series.
    constexpr Size spacing = 32;
    double* gains = gains_.reserve(n_ / spacing + 1);
    fill(gains, n_ / spacing + 1, [=](auto at) {
      const auto centered_time = at.position() * static_cast<double>(spacing) - middle;
      return exponential(centered_time * centered_time * growth);
    });
    fft_->forward(
        [=, n = n_](Size row, Size t) {
          if (t >= n) return CVec{splat(0.0), splat(0.0)};
          prefetch(x + minimum(t + 2 * lanes, n - 1));
          const Vec anchor_distance =
              lane_indices() + static_cast<double>(static_cast<int>(t % spacing));
          const double anchor = static_cast<int>(t - t % spacing) - middle;
          const Vec gain =
              small_exponential(anchor_distance * (anchor_distance + 2 * anchor) * growth) *
              gains[t / spacing];
          Vec value = mul_add(load_partial(x + t, n - t), scale, -offset) * gain;
          if (n - t < lanes)
            value = select_if_less(lane_indices(), static_cast<double>(n - t), value);
          return CVec{value * twiddles[row].re, value * twiddles[row].im};
        },
        spectrum_.reserve(fft_->spectrum_size()), work_.reserve(fft_->workspace_size()));
  }

  /// For |z| up to 0.01, which min_length ensures.
  static Vec small_exponential(Vec z) {
    Vec total = mul_add(z, 1.0 / 120, 1.0 / 24);
    for (const double term : {1.0 / 6, 0.5, 1.0, 1.0}) total = mul_add(total, z, term);
    return total;
  }

  /// The bin for frequency k, such that the next bins also suit the rest of its vector.
  Index get_center_bin(Size k) const {
    const std::uint64_t size = fft_->size();
    return static_cast<Index>((k * size + ((lanes - 1) * (size - n_) + n_) / 2) / n_);
  }

  /// Copies out Z_first ... Z_last, where indices wrap around.
  Segment copy_segment(Index first, Index last, Buffer<double>& buffer) const {
    const auto rows = static_cast<Index>(fft_->rows());
    const auto size = static_cast<Index>(fft_->size());
    const Index column = (first + size) / rows;
    const Index count = (last + size) / rows - column + 1;
    const Index length = count * rows;
    double* re = buffer.reserve(2 * static_cast<Size>(length));
    const auto columns = static_cast<Index>(fft_->columns());
    const CVec* block = spectrum_.data();
    for (Index row = 0; row < rows; row += Index{lanes}, block += columns) {
      for (Index i = 0, from = column % columns; i < count; ++i) {
        if (row + 2 * Index{lanes} < rows) {
          prefetch(&block[2 * columns + from].re);
          prefetch(&block[2 * columns + from].im);
        }
        store(re + i * rows + row, block[from].re);
        store(re + length + i * rows + row, block[from].im);
        if (++from == columns) from = 0;
      }
    }
    return {re, re + length, column * rows - size};
  }

  FRACSPAN_KERNEL void interpolate(Size first, Size end, double* power) {
    const Index low = get_center_bin(first) - radius;
    const Index high = get_center_bin(end - 1) + lane_extent + radius;
    const Segment direct = copy_segment(low, high, direct_);
    const Segment mirror = copy_segment(-high, -low, mirror_);
    const auto size = static_cast<Index>(fft_->size());
    const auto n = static_cast<Index>(n_);
    const Vec drift = lane_indices() * static_cast<double>(size - n);
    // The Gaussian's integral, and the spacing of 1/2 between the points.
    const double norm = decay_rate / (4 * pi);
    for (Size k = first; k < end; k += lanes) {
      const Index j = get_center_bin(k);
      const Vec d = (drift + static_cast<double>(static_cast<Index>(k) * size - j * n)) /
                    static_cast<double>(n);
      // At v bins from j, the weight is exp(-a d^2) exp(2 a d)^v exp(-a v^2): a polynomial.
      const Vec half_step = exponential(d * decay_rate);
      const Vec step = half_step * half_step;
      const Vec back_step = reverse_lanes(step);
      CVec lower_sum{splat(0.0), splat(0.0)};
      CVec upper_sum = lower_sum;  // Its lanes are in reverse order.
      for (Index m = radius; m >= -radius; --m) {
        const CVec a = multiply_real(direct.from(j + m), taps_[static_cast<Size>(radius + m)]);
        const CVec b =
            multiply_real(mirror.from(-j - m - lane_extent), taps_[static_cast<Size>(radius - m)]);
        lower_sum = {mul_add(lower_sum.re, step, a.re), mul_add(lower_sum.im, step, a.im)};
        upper_sum = {mul_add(upper_sum.re, back_step, b.re),
                     mul_add(upper_sum.im, back_step, b.im)};
      }
      const Vec re = mul_add(reverse_lanes(upper_sum.im), half_step, lower_sum.re);
      const Vec im = mul_add(reverse_lanes(upper_sum.re), half_step, lower_sum.im);
      const Vec common = exponential(d * (d + (2 * radius + 0.5)) * (-2 * decay_rate));
      store(power + k, mul_add(re, re, im * im) * common * norm);
    }
  }

  /// exp(-a v^2) at v = m - 1/4. The signs move the origin of time to the transform's middle.
  static std::array<double, 2 * radius + 1> make_taps() {
    std::array<double, 2 * radius + 1> taps{};
    for (Size i = 0; i < taps.size(); ++i) {
      const double v = static_cast<double>(i) - radius - 0.25;
      taps[i] = (i % 2 == 0 ? 1 : -1) * std::exp(-decay_rate * v * v);
    }
    return taps;
  }

  Size n_ = 0;
  std::shared_ptr<const Fft> fft_;
  std::array<double, 2 * radius + 1> taps_{};
  Buffer<CVec> spectrum_, work_;
  Buffer<double> gains_, direct_, mirror_;
};

}  // namespace fracspan::detail
