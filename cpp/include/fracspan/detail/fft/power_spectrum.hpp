#pragma once

#include <memory>

#include "fracspan/detail/fft/dft.hpp"
#include "fracspan/detail/fft/gridded_power.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// |X_k|^2 for k = 0 ... n / 2, of a real series.
class PowerSpectrum {
 public:
  /// Transforms x * scale - offset. The result is valid until the next call.
  double* compute(const double* x, Size n, double scale = 1, double offset = 0) {
    const Size half = n / 2;
    double* power = power_.reserve(half + 1);
    if (n >= GriddedPower::min_length && !is_smooth(n)) {
      gridded_.compute(x, n, scale, offset, power);
    } else if (n % 2 ==
               0) {  // Packs even and odd samples into one complex series of half the length.
      double* re = re_.reserve(half + 1);
      double* im = im_.reserve(half + 1);
      deinterleave(x, half, scale, offset, re, im);
      dft_.transform(re, im, half, half);
      unpack(re, im, half, power);
    } else {
      double* re = re_.reserve(n);
      double* im = im_.reserve_zeroed(n);
      fill(re, n, [=](auto at) { return mul_add(at(x), scale, -offset); });
      dft_.transform(re, im, n, half + 1);
      fill(power, half + 1, [=](auto at) { return mul_add(at(re), at(re), at(im) * at(im)); });
    }
    return power;
  }

 private:
  struct Twiddles {
    Size n;
    Buffer<CVec> values;  // exp(-2 pi i k / n) / 2, for k up to n / 4
    Size byte_count() const { return values.byte_count(); }
  };

  FRACSPAN_KERNEL static void deinterleave(const double* __restrict x, Size half, double scale,
                                           double offset, double* __restrict re,
                                           double* __restrict im) {
    for (Size t = 0; t < half; ++t) {
      re[t] = x[2 * t] * scale - offset;
      im[t] = x[2 * t + 1] * scale - offset;
    }
  }

  const CVec* get_twiddles(Size n) {
    if (!twiddles_ || twiddles_->n != n) {
      twiddles_ = PlanCache::get_or_create<Twiddles>(n, 0.0, 0, [n] {
        const TwiddleTable root(n);
        const Size count = n / 4 / lanes + 1;
        Twiddles created{n, {}};
        CVec* values = created.values.reserve(count);
        for (Size i = 0; i < count; ++i)
          values[i] = multiply_real(root.get_lane_roots(i * lanes, 1), 0.5);
        return created;
      });
    }
    return twiddles_->values.data();
  }

  /// Frequencies k and half - k both come from the packed values at k and half - k.
  FRACSPAN_KERNEL void unpack(double* re, double* im, Size half, double* power) {
    const CVec* twiddles = get_twiddles(2 * half);
    re[half] = re[0];
    im[half] = im[0];
    const auto compute_powers = [](const CVec& low, const CVec& high, const CVec& factor) {
      const CVec even{(low.re + high.re) * 0.5, (low.im - high.im) * 0.5};
      const CVec odd = multiply(CVec{low.im + high.im, high.re - low.re}, factor);
      const auto norm = [](const CVec& z) { return mul_add(z.re, z.re, z.im * z.im); };
      return std::array{norm(even + odd), norm(even - odd)};
    };
    for (Size k = 0; k <= half / 2; k += lanes) {
      const CVec low{load(re + k), load(im + k)};
      if (k + lanes > half + 1) {  // So short that a reversed load would start before the arrays.
        std::array<double, 2 * lanes> high{};
        for (Size i = 0; k + i <= half; ++i) {
          high[i] = re[half - k - i];
          high[lanes + i] = im[half - k - i];
        }
        const CVec mirrored{load(high.data()), load(high.data() + lanes)};
        return store(power + k, compute_powers(low, mirrored, twiddles[k / lanes])[0]);
      }
      const Size mirror = half + 1 - k - lanes;
      const CVec high{reverse_lanes(load(re + mirror)), reverse_lanes(load(im + mirror))};
      const auto power_pair = compute_powers(low, high, twiddles[k / lanes]);
      store(power + k, power_pair[0]);
      store(power + mirror, reverse_lanes(power_pair[1]));
    }
  }

  Dft dft_;
  GriddedPower gridded_;
  std::shared_ptr<const Twiddles> twiddles_;
  Buffer<double> re_, im_, power_;
};

}  // namespace fracspan::detail
