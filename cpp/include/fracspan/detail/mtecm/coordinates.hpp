#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "fracspan/detail/fft/differencer.hpp"
#include "fracspan/detail/mtecm/pooled_deviation.hpp"
#include "fracspan/mtecm_options.hpp"

namespace fracspan::detail {

/// Builds the coordinates of the fractional-order state space, one at a time.
class Coordinates {
 public:
  FRACSPAN_NOINLINE explicit Coordinates(const MtecmOptions& options)
      : m_(require_count("m", options.m, 1)), center_(options.center) {
    const std::vector<double>& orders = options.alpha.values;
    require_count("the number of orders in alpha", static_cast<std::int64_t>(orders.size()), 1);
    const Size taps = get_tap_count(options.memory);
    for (const double alpha : orders) {
      require(alpha >= 0 && alpha <= 2, "alpha", "from 0 to 2", alpha);
      Order order{Differencer(alpha, taps), {}};
      // One filter of a high order would lose accuracy, and an integer order needs no FFT.
      if (!options.memory && alpha != std::trunc(alpha) && m_ <= 32 &&
          alpha * static_cast<double>(m_ - 1) <= 8) {
        for (Size j = 1; j < m_; ++j) order.filters.emplace_back(alpha * static_cast<double>(j));
      }
      orders_.push_back(std::move(order));
    }
  }

  Size orders() const { return orders_.size(); }
  Size dimension() const { return m_; }

  /// Returns whether a series of at least n samples has been loaded.
  bool has_storage(Size n) const { return first_.byte_count() >= n * sizeof(double); }

  /// Loads a finite series. Its coordinates are multiplied by x.scale.
  void load(const Series& x) {
    n_ = x.size;
    transformed_ = false;
    double* first = first_.reserve(n_);
    const MeanAndDeviation raw = compute_mean_and_deviation(x);
    first_statistics_ = raw;
    first_statistics_.scale = 1;
    MeanAndDeviation shift = raw;
    MeanAndDeviation& zeroed = center_ ? first_statistics_ : shift;
    zeroed.approximate_mean = zeroed.correction = 0;
    parallel_for_chunks(n_,
                        [&](Size t, Size end) { shift.center(x.data + t, end - t, first + t); });
  }

  const MeanAndDeviation& first_statistics() const { return first_statistics_; }

  /// A coordinate whose standard deviation is at most this is constant apart from rounding.
  double get_rounding_error() const {
    const auto count = static_cast<double>(n_);
    const double mean = first_statistics_.mean();
    return 1e-12 * std::sqrt(first_statistics_.variance() * (count - 1) / count + mean * mean);
  }

  /// Calls visit(j, values) for each coordinate of one order. Process the orders in sequence, once
  /// each.
  template <class Visit>
  void for_each(Size order_index, Visit visit) {
    Order& order = orders_[order_index];
    const double* previous = first_.data();
    visit(Size{0}, previous);
    const bool shares_transform = !order.filters.empty() && should_share_transform();
    // Nothing needs coordinate 0 after the last order, so that one works in place.
    double* next = order_index + 1 == orders_.size() ? first_.data() : next_.reserve(n_);
    for (Size j = 1; j < m_; ++j, previous = next) {
      if (shares_transform) {
        const FilterSpectrum& filter = order.filters[j - 1].spectrum(convolver_, n_);
        if (!std::exchange(transformed_, true)) convolver_.cache_input(first_.data());
        convolver_.apply_to_cached_input(filter, next);
      } else {
        order.step.apply(convolver_, previous, n_, next);
      }
      visit(j, static_cast<const double*>(next));
      check_interrupt(n_ + 16);
    }
    if (orders_.size() > 1) order.step.release_large_spectra();
  }

 private:
  struct Order {
    Differencer step;                       // From each coordinate to the next.
    std::vector<DifferenceFilter> filters;  // From coordinate 0 to each of the others.
  };

  /// One forward FFT serves all coordinates, but is faster only while their filters stay cached.
  bool should_share_transform() const {
    const Size filter_bytes = n_ * sizeof(Complex);
    return !Convolver::is_direct(all_taps, n_) &&
           filter_bytes <= PlanCache::max_entry_bytes * 7 / 8 &&
           filter_bytes * (m_ - 1) * orders_.size() <= PlanCache::max_total_bytes * 3 / 4;
  }

  Size m_;
  bool center_;
  std::vector<Order> orders_;
  Size n_ = 0;
  bool transformed_ = false;
  MeanAndDeviation first_statistics_;
  Convolver convolver_;
  Buffer<double> first_, next_;
};

}  // namespace fracspan::detail
