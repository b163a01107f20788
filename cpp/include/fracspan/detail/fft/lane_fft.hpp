#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "fracspan/detail/fft/complex.hpp"

namespace fracspan::detail {

/// low = a - i b and high = a + i b
inline void rotate_and_combine(CVec a, CVec b, CVec& low, CVec& high) {
  low = {a.re + b.im, a.im - b.re};
  high = {a.re - b.im, a.im + b.re};
}

inline CVec scaled_add(const CVec& a, double factor, const CVec& b) {
  return {mul_add(a.re, factor, b.re), mul_add(a.im, factor, b.im)};
}

inline void butterfly(std::array<CVec, 2>& a) { a = {a[0] + a[1], a[0] - a[1]}; }

inline void butterfly(std::array<CVec, 3>& a) {
  constexpr double sin60 = 0.866025403784438646763723170752936183;
  const CVec sum = a[1] + a[2];
  rotate_and_combine(scaled_add(sum, -0.5, a[0]), multiply_real(a[1] - a[2], sin60), a[1], a[2]);
  a[0] = a[0] + sum;
}

inline void butterfly(std::array<CVec, 4>& a) {
  const CVec even = a[0] + a[2];
  const CVec odd = a[1] + a[3];
  rotate_and_combine(a[0] - a[2], a[1] - a[3], a[1], a[3]);
  a[0] = even + odd;
  a[2] = even - odd;
}

inline void butterfly(std::array<CVec, 5>& a) {
  constexpr double cos72 = 0.309016994374947424102293417182819059;
  constexpr double cos144 = -0.809016994374947424102293417182819059;
  constexpr double sin72 = 0.951056516295153572116439333379382143;
  constexpr double sin144 = 0.587785252292473129168705954639072769;
  const CVec outer = a[1] + a[4];
  const CVec inner = a[2] + a[3];
  const CVec outer_difference = a[1] - a[4];
  const CVec inner_difference = a[2] - a[3];
  rotate_and_combine(scaled_add(outer, cos72, scaled_add(inner, cos144, a[0])),
                     scaled_add(outer_difference, sin72, multiply_real(inner_difference, sin144)),
                     a[1], a[4]);
  rotate_and_combine(scaled_add(outer, cos144, scaled_add(inner, cos72, a[0])),
                     scaled_add(outer_difference, sin144, multiply_real(inner_difference, -sin72)),
                     a[2], a[3]);
  a[0] = a[0] + outer + inner;
}

inline void butterfly(std::array<CVec, 8>& a) {
  constexpr double sin45 = 0.707106781186547524400844362104849039;
  std::array<CVec, 4> even{a[0], a[2], a[4], a[6]};
  std::array<CVec, 4> odd{a[1], a[3], a[5], a[7]};
  butterfly(even);
  butterfly(odd);
  const auto rotate_45_degrees = [](const CVec& z) { return CVec{z.re + z.im, z.im - z.re}; };
  a[0] = even[0] + odd[0];
  a[4] = even[0] - odd[0];
  a[1] = scaled_add(rotate_45_degrees(odd[1]), sin45, even[1]);
  a[5] = scaled_add(rotate_45_degrees(odd[1]), -sin45, even[1]);
  rotate_and_combine(even[2], odd[2], a[2], a[6]);
  rotate_and_combine(even[3], multiply_real(rotate_45_degrees(odd[3]), sin45), a[3], a[7]);
}

/// An independent forward transform in each lane (Stockham's ordering), for a length whose prime
/// factors are 2, 3 and 5.
class LaneFft {
 public:
  explicit LaneFft(Size length) : length_(length) {
    const TwiddleTable root(length);
    Size stride = 1;
    const auto add_pass = [&](Size radix, Kernel kernel) {
      const Size groups = length / stride / radix;
      passes_.push_back({kernel, groups, stride, twiddles_.size()});
      for (Size j = 1; j < groups; ++j) {
        for (Size i = 1; i < radix; ++i) twiddles_.push_back(root(i * j * stride));
      }
      stride *= radix;
    };
    Size twos = 0;
    while ((length >> twos) % 2 == 0) ++twos;
    if (twos >= 2) add_pass(4, run_pass<4>), twos -= 2;
    // Large radices go last, where the fewest twiddles compete for registers.
    if (twos == 1) add_pass(2, run_pass<2>), --twos;
    while (length / stride % 3 == 0) add_pass(3, run_pass<3>);
    for (; twos % 3 != 0; twos -= 2) add_pass(4, run_pass<4>);
    while (length / stride % 5 == 0) add_pass(5, run_pass<5>);
    for (; twos != 0; twos -= 3) add_pass(8, run_pass<8>);
  }

  Size length() const { return length_; }
  Size byte_count() const { return twiddles_.size() * sizeof(Complex); }

  /// Transforms `source`, alternating between `scratch` and `second_scratch`. Returns a pointer to
  /// the result, which is `destination` if that is not null. `second_scratch` and `destination` may
  /// alias `source`.
  const CVec* run(const CVec* source, CVec* scratch, CVec* second_scratch,
                  CVec* destination = nullptr, Size first_pass = 0) const {
    for (Size i = first_pass, count = passes_.size(); i < count; ++i) {
      const Pass& step = passes_[i];
      CVec* target = destination != nullptr && i + 1 == count ? destination : scratch;
      step.kernel(source, target, step.groups, step.stride, twiddles_.data() + step.twiddles);
      source = target;
      std::swap(scratch, second_scratch);
    }
    return source;
  }

  /// Transforms the values read(0), read(1), ..., fusing the reads into the first pass if possible.
  template <class Read>
  const CVec* run_with_reader(const Read& read, CVec* scratch, CVec* second_scratch,
                              CVec* destination = nullptr) const {
    const bool fused = length_ % 4 == 0;
    if (fused) {
      run_pass_with_reader<4>(read, second_scratch, length_ / 4, 1, twiddles_.data());
    } else {
      for (Size i = 0; i < length_; ++i) assign(second_scratch[i], read(i));
    }
    const CVec* result = run(second_scratch, scratch, second_scratch, destination, fused ? 1 : 0);
    if (destination == nullptr || result == destination) return result;
    std::copy_n(result, length_, destination);
    return destination;
  }

 private:
  using Kernel = void (*)(const CVec*, CVec*, Size, Size, const Complex*);
  struct Pass {
    Kernel kernel;
    Size groups, stride, twiddles;
  };

  template <Size Radix>
  FRACSPAN_KERNEL static void run_pass(const CVec* source, CVec* destination, Size groups,
                                       Size stride, const Complex* twiddle) {
    run_pass_with_reader<Radix>([source](Size i) { return CVec{source[i].re, source[i].im}; },
                                destination, groups, stride, twiddle);
  }

  template <Size Radix, class Read>
  static void run_pass_with_reader(const Read& read, CVec* destination, Size groups, Size stride,
                                   const Complex* twiddle) {
    const Size input_stride = groups * stride;
    Size source = 0;
    const auto transform = [&](Size first) {
      std::array<CVec, Radix> a;
      unroll<Radix>([&](auto i) { a[i] = read(first + i * input_stride); });
      butterfly(a);
      return a;
    };
    for (Size q = 0; q < stride; ++q) {
      const auto a = transform(source++);
      unroll<Radix>([&](auto i) { assign(destination[q + i * stride], a[i]); });
    }
    for (Size j = 1; j < groups; ++j, twiddle += Radix - 1) {
      destination += Radix * stride;
      for (Size q = 0; q < stride; ++q) {
        const auto a = transform(source++);
        assign(destination[q], a[0]);
        unroll<Radix - 1>([&](auto i) {
          assign(destination[q + (i + 1) * stride], multiply(a[i + 1], twiddle[i]));
        });
      }
    }
  }

  Size length_;
  std::vector<Pass> passes_;
  std::vector<Complex> twiddles_;
};

}  // namespace fracspan::detail
