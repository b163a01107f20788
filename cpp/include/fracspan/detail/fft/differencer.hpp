#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <optional>

#include "fracspan/detail/common/validation.hpp"
#include "fracspan/detail/fft/convolver.hpp"

namespace fracspan::detail {

inline constexpr Size all_taps = numeric_max<Size>;

inline Size get_tap_count(const std::optional<std::int64_t>& memory) {
  if (!memory) return all_taps;
  return static_cast<Size>(require(*memory >= 0, "memory", "at least 0", *memory)) + 1;
}

/// The first coefficients of (1 - z)^order.
FRACSPAN_NOINLINE inline void compute_difference_weights(double order, Size taps, double* w) {
  // Each weight is its predecessor times a ratio. Every chunk starts from 1, so that chunks can be
  // computed in parallel, and is then scaled by the product of the preceding chunks.
  std::array<double, 64> factors{};
  const Size chunk_size = round_up(ceil_div(taps, factors.size()) + 1, Size{1} << 16);
  const Size chunk_count = ceil_div(taps, chunk_size);
  const Size threads = choose_thread_count(static_cast<double>(taps), chunk_count);
  parallel_for(threads, chunk_count, [&](Size /*thread*/, Size i) {
    double* chunk = w + i * chunk_size;
    const Size size = minimum(chunk_size, taps - i * chunk_size);
    fill(chunk, size, [=](auto at) {
      const auto k = at.shifted(i * chunk_size).position();
      return (k - 1.0 - order) / maximum(k, 1.0);
    });
    if (i == 0) chunk[0] = 1.0;
    double product = 1.0;
    for (Size k = 0; k < size; ++k) chunk[k] = product *= chunk[k];
    factors[i] = product;
  });
  if (chunk_count < 2) return;
  for (Size i = 1; i < chunk_count; ++i) factors[i] *= factors[i - 1];
  parallel_for(threads, chunk_count - 1, [&](Size /*thread*/, Size i) {
    const double factor = factors[i];
    for (Size k = (i + 1) * chunk_size; k < minimum((i + 2) * chunk_size, taps); ++k)
      w[k] *= factor;
    check_interrupt(chunk_size);
  });
}

/// The filter (1 - z)^order, truncated to a number of taps. It caches its spectrum between calls.
class DifferenceFilter {
 public:
  explicit DifferenceFilter(double order, Size taps = all_taps) : order_(order), taps_(taps) {}

  FRACSPAN_NOINLINE const FilterSpectrum& spectrum(Convolver& convolver, Size n) {
    const Size size = convolver.prepare(n);
    if (!spectrum_ || spectrum_->size != size) {
      const Size taps = minimum(taps_, size);
      spectrum_.reset();
      spectrum_ = PlanCache::get_or_create<FilterSpectrum>(size, order_, taps, [&] {
        return convolver.filter(taps,
                                [&](double* w) { compute_difference_weights(order_, taps, w); });
      });
    }
    return *spectrum_;
  }

  FRACSPAN_NOINLINE void apply(Convolver& convolver, const double* x, Size n, double* y) {
    if (Convolver::is_direct(taps_, n)) {
      apply_directly(convolver, x, n, y);
    } else {
      convolver.apply(spectrum(convolver, n), x, y);
    }
  }

  /// Outputs that need a weight too large for a double are NaN.
  FRACSPAN_NOINLINE void apply_directly(Convolver& convolver, const double* x, Size n, double* y) {
    const Size taps = minimum(taps_, n);
    const double* w = weights(taps);
    const auto finite_count = static_cast<Size>(
        std::find_if(w, w + taps, [](double weight) { return !std::isfinite(weight); }) - w);
    const Size output_count = finite_count == taps ? n : finite_count;
    convolver.apply_directly(w, finite_count, x, output_count, y);
    std::fill(y + output_count, y + n, nan);
  }

  const double* weights(Size taps) {
    if (weights_.data() == nullptr || weights_.byte_count() < taps * sizeof(double)) {
      Buffer<double> created;  // Stored only when complete, in case of an interrupt.
      compute_difference_weights(order_, taps, created.reserve(taps));
      weights_ = std::move(created);
    }
    return weights_.data();
  }

  void release_large_spectrum() {
    if (spectrum_ && spectrum_->byte_count() > PlanCache::max_entry_bytes) spectrum_.reset();
  }

 private:
  double order_;
  Size taps_;
  std::shared_ptr<const FilterSpectrum> spectrum_;
  Buffer<double> weights_;
};

/// A fractional difference of any order, by the algorithm that keeps each output accurate.
class Differencer {
 public:
  Differencer(double order, Size taps)
      : order_(order),
        taps_(order >= 0 && order == std::trunc(order) && static_cast<double>(taps) > order
                  ? all_taps
                  : taps),
        remainder_(order - std::trunc(order)),
        truncated_(order, taps) {}

  /// y may alias x.
  FRACSPAN_NOINLINE void apply(Convolver& convolver, const double* x, Size n, double* y) {
    // The weights of so large an order overflow within a few hundred taps.
    if (std::abs(order_) > 2000) return truncated_.apply_directly(convolver, x, n, y);
    if (taps_ >= n) return apply_with_full_memory(convolver, x, n, y);
    if (std::abs(order_) <= 1 || Convolver::is_direct(taps_, n)) {
      return truncated_.apply(convolver, x, n, y);
    }
    // An FFT's error is proportional to the largest output, and would dominate the first outputs.
    double* head = head_.reserve(taps_);
    apply_with_full_memory(convolver, x, taps_, head);
    truncated_.apply(convolver, x, n, y);
    std::copy(head, head + taps_, y);
  }

  void release_large_spectra() {
    remainder_.release_large_spectrum();
    truncated_.release_large_spectrum();
  }

 private:
  /// Only the fractional remainder goes through the FFT, for the same reason.
  FRACSPAN_NOINLINE void apply_with_full_memory(Convolver& convolver, const double* x, Size n,
                                                double* y) {
    const auto integer_order = static_cast<int>(order_);
    if (order_ != integer_order) {
      remainder_.apply(convolver, x, n, y);
    } else if (x != y) {
      std::copy(x, x + n, y);
    }
    for (int pass = 0; pass < std::abs(integer_order); ++pass) {
      if (integer_order > 0) {
        difference_once(y, n);
      } else {
        for (Size t = 1; t < n; ++t) y[t] += y[t - 1];
      }
      check_interrupt(n);
    }
  }

  static void difference_once(double* y, Size n) {
    for (; n > lanes; n -= lanes)
      store(y + n - lanes, load(y + n - lanes) - load(y + n - lanes - 1));
    for (; n > 1; --n) y[n - 1] -= y[n - 2];
  }

  double order_;
  Size taps_;
  DifferenceFilter remainder_, truncated_;
  Buffer<double> head_;
};

}  // namespace fracspan::detail
