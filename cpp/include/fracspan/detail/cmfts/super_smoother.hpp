#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/simd/loops.hpp"

namespace fracspan::detail {

/// Friedman's super smoother for equally spaced samples: running lines of three spans, mixed at
/// each point by their leave-one-out errors.
class SuperSmoother {
 public:
  /// Valid until the next call.
  const double* smooth(const double* z, Size n) {
    n_ = n;
    const std::array<Size, 3> half_widths{clamp_half_width((n + 20) / 40),
                                          clamp_half_width((n + 5) / 10),
                                          clamp_half_width((n + 2) / 4)};
    double* scratch = scratch_.reserve(7 * n);
    const std::array lines{scratch, scratch + n, scratch + 2 * n};
    const std::array errors{scratch + 3 * n, scratch + 4 * n, scratch + 5 * n};
    double* work = scratch + 6 * n;
    for (Size i = 0; i < 3; ++i) {
      running_line(z, half_widths[i], lines[i]);
      leave_one_out_errors(z, lines[i], half_widths[i], work);
      running_line(work, half_widths[1], errors[i]);
    }
    fill(work, n, [=](auto at) {
      const auto tied = minimum(minimum(at(errors[0]), at(errors[1])), at(errors[2])) + 1e-12;
      const auto beyond_short = select_if_less(tied, at(errors[1]), long_span - middle_span);
      return select_if_less(tied, at(errors[0]), beyond_short + (middle_span - short_span)) +
             short_span;
    });
    double* spans = errors[0];
    running_line(work, half_widths[1], spans);
    fill(work, n, [=](auto at) {
      const auto offset = at(spans) - middle_span;
      const auto shorter = minimum(maximum(offset * (1 / (short_span - middle_span)), 0.0), 1.0);
      const auto longer = minimum(maximum(offset * (1 / (long_span - middle_span)), 0.0), 1.0);
      const auto middle = at(lines[1]);
      return middle + shorter * (at(lines[0]) - middle) + longer * (at(lines[2]) - middle);
    });
    running_line(work, half_widths[0], lines[0]);
    return lines[0];
  }

 private:
  // In single precision, as R has them.
  static constexpr double short_span = 0.05F, middle_span = 0.2F, long_span = 0.5;

  static Size clamp_half_width(Size half_width) { return maximum(half_width, Size{2}); }
  static double time_squares(double width) { return width * (width * width - 1) / 12; }

  /// A centered line passes through its window's mean, so only the ends need a slope.
  void running_line(const double* y, Size half_width, double* out) {
    const Size width = minimum(2 * half_width + 1, n_);
    const auto size = static_cast<double>(width);
    const double center = (size - 1) / 2;
    const auto fit_end = [&](Size first, Size from, Size count) {
      const auto [total, moment] = sums<2>(width, [=](auto at) {
        return std::array{at(y + first), at(y + first) * (at.position() - center)};
      });
      fill(out + first + from, count,
           [mean = total / size, slope = moment / time_squares(size),
            shift = static_cast<double>(from) - center](auto at) {
             return mul_add(at.position() + shift, slope, mean);
           });
      return total;
    };
    if (width == n_) return void(fit_end(0, 0, n_));
    double total = fit_end(0, 0, half_width + 1);
    fit_end(n_ - width, half_width, half_width + 1);
    const double factor = 1 / size;
    for (Size t = half_width + 1; t + half_width + 1 < n_; ++t) {
      total += y[t + half_width] - y[t - half_width - 1];
      out[t] = total * factor;
    }
  }

  void leave_one_out_errors(const double* z, const double* line, Size half_width,
                            double* out) const {
    const auto size = static_cast<double>(minimum(2 * half_width + 1, n_));
    const double first_center = (size - 1) / 2;
    const double last_center = static_cast<double>(n_ - 1) - first_center;
    fill(out, n_,
         [=, constant_term = 1 - 1 / size, quadratic_term = 1 / time_squares(size)](auto at) {
           const auto t = at.position();
           const auto off_center = t - minimum(maximum(t, first_center), last_center);
           return absolute_value(at(z) - at(line)) /
                  (constant_term - off_center * off_center * quadratic_term);
         });
  }

  Size n_ = 0;
  Buffer<double> scratch_;
};

}  // namespace fracspan::detail
