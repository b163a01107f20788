#pragma once

#include <algorithm>
#include <array>

#include "fracspan/detail/common/bits.hpp"
#include "fracspan/detail/common/series.hpp"
#include "fracspan/detail/counting/histogram.hpp"
#include "fracspan/detail/counting/sorting_network.hpp"

namespace fracspan::detail {

/// Sorts finite samples by their quantized positions between the minimum and the maximum, with
/// recursion wherever two share a position. Equal samples keep their order. A sorting network
/// serves short series, and a radix sort long ones.
class Sorter {
 public:
  /// Reserves storage for any later sort of at most n samples.
  void reserve(Size n) {
    items_.reserve(n);
    scratch_.reserve(n);
    values_.reserve(n + 8);
    if (n > max_network_size) histogram_.reserve(Size{2} << digit_bits(n));
    network_keys_.reserve(get_network_size(minimum(n, max_network_size)));
  }

  void sort(const Series& x) {
    size_ = x.size;
    reserve(size_);
    Item* items = items_.data();
    for (Size t = 0, n = size_; t < n; ++t) items[t] = {static_cast<Id>(t), 0};
    double* values = values_.data();
    std::copy_n(x.data, size_, values);
    source_ = x.data;
    sort_range(0, size_, x.low, x.high, 0);
    std::fill_n(values + size_, 8, nan);  // Sentinels, which end any scan that compares.
  }

  /// Sorts x, or returns the result that another measure of its feature set has cached.
  const Sorter& get_or_compute(const Series& x) {
    return x.get_or_compute(*this, {}, [&x](Sorter& sorter) { sorter.sort(x); });
  }

  Size size() const { return size_; }
  const double* values() const { return values_.data(); }
  /// Returns the time index of the sample with this rank.
  Id time(Size rank) const { return items_.data()[rank].time; }

  /// The quantile of transform(sample) at numerator / denominator, as R and NumPy interpolate it.
  template <class Monotonic>
  double quantile(Size numerator, Size denominator, Monotonic transform) const {
    const Size k = (size_ - 1) * numerator / denominator;
    const double f = static_cast<double>((size_ - 1) * numerator % denominator) /
                     static_cast<double>(denominator);
    const double below = transform(values()[k]);
    return f == 0 ? below : below + f * (transform(values()[k + 1]) - below);
  }

 private:
  struct Item {
    Id time, key;
  };
  static constexpr Size max_insertion_sort_size = 12;
  static constexpr Size max_network_size = bitonic::width == 1 ? 0 : 1024 * bitonic::width;

  static Size get_network_size(Size n) {
    return Size{1} << bit_length(maximum(n, bitonic::width * bitonic::width) - 1);
  }

  static unsigned digit_bits(Size n) { return minimum(bit_length(n) / 2 + 3, 13U); }

  void sort_range(Size first, Size n, double low, double high, int depth) {
    Item* items = items_.data() + first;
    double* values = values_.data() + first;
    if (low == high) return;
    if (n <= max_insertion_sort_size) return run_insertion_sort(items, values, n);
    if (depth == 4) {  // The values spread over very many orders of magnitude.
      std::sort(items, items + n, [this](Item a, Item b) {
        check_interrupt(1);
        return source_[a.time] < source_[b.time];
      });
      return gather(items, values, n);
    }
    if (n <= max_network_size) {
      run_network(items, values, n, low, high);
    } else {
      run_radix_sort(items, values, n, low, high);
    }
    gather(items, values, n);
    for (Size i = 1; i < n; ++i) {
      if (values[i] >= values[i - 1]) continue;
      Size begin = i - 1;
      while (begin > 0 && items[begin - 1].key == items[i].key) --begin;
      while (i + 1 < n && items[i + 1].key == items[begin].key) ++i;
      double run_low = values[i];
      double run_high = values[i];
      for (Size k = begin; k < i; ++k) {  // std::minmax_element would branch on each value.
        run_low = minimum(run_low, values[k]);
        run_high = maximum(run_high, values[k]);
      }
      sort_range(first + begin, i + 1 - begin, run_low, run_high, depth + 1);
      items[i].key = numeric_max<Id>;  // Must not equal the next run's key.
    }
  }

  /// A key holds a position and an index in the bits of a positive float, whose order is theirs.
  FRACSPAN_KERNEL void run_network(Item* items, const double* values, Size n, double low,
                                   double high) {
    constexpr Id min_key = 0x00800000, max_key = 0x7f7fffff;  // The range of normal floats.
    const Size size = get_network_size(n);
    const unsigned index_bits = bit_length(size - 1);
    const double scale = compute_unit_scale(maximum(-low, high));
    const double origin = low * scale;
    const double factor = (((max_key - min_key) >> index_bits) - 2) / (high * scale - origin);
    float* keys = network_keys_.data();
    for (Id i = 0; i < static_cast<Id>(n); ++i) {
      const auto position =
          static_cast<Id>(static_cast<int>((values[i] * scale - origin) * factor));
      const Id key = min_key + (position << index_bits | i);
      std::memcpy(keys + i, &key, sizeof key);
    }
    std::fill(keys + n, keys + size, numeric_max<float>);
    const Size row_count = size / bitonic::width;
    bitonic::sort(keys, row_count);
    const Item* unsorted = scratch_.data();
    std::copy_n(items, n, scratch_.data());
    for (Size first = 0; first < n; first += row_count, ++keys) {
      for (Size row = 0, count = minimum(row_count, n - first); row < count; ++row) {
        Id key = 0;
        std::memcpy(&key, keys + row * bitonic::width, sizeof key);
        items[first + row] = {unsorted[key & (size - 1)].time, key >> index_bits};
      }
    }
    check_interrupt(n);
  }

  void run_radix_sort(Item* items, const double* values, Size n, double low, double high) {
    const unsigned bits = digit_bits(n);
    const Id digits = Id{1} << bits;
    const double scale = compute_unit_scale(maximum(-low, high));
    const double origin = low * scale;
    const double factor = (static_cast<double>(digits) * digits - 1) / (high * scale - origin);
    Id* lower = histogram_.reserve_zeroed(2 * Size{digits});
    Id* upper = lower + digits;
    Item* scratch = scratch_.data();
    for_each_index(n, [=](Size i) {
      const auto key = static_cast<Id>(static_cast<int>((values[i] * scale - origin) * factor));
      items[i].key = key;
      ++lower[key & (digits - 1)];
      ++upper[key >> bits];
    });
    for (Id digit = 0, below_lower = 0, below_upper = 0; digit < digits; ++digit) {
      below_lower += std::exchange(lower[digit], below_lower);
      below_upper += std::exchange(upper[digit], below_upper);
    }
    distribute(
        n, [=](Size i) { return lower[items[i].key & (digits - 1)]++; },
        [=](Size i, Id slot) { scratch[slot] = items[i]; });
    distribute(
        n, [=](Size i) { return upper[scratch[i].key >> bits]++; },
        [=](Size i, Id slot) { items[slot] = scratch[i]; });
  }

  void gather(const Item* items, double* values, Size n) const {
    for_each_index(n, [=, source = source_](Size i) { values[i] = source[items[i].time]; });
  }

  static void run_insertion_sort(Item* items, double* values, Size n) {
    for (Size i = 1; i < n; ++i) {
      for (Size j = i; j > 0 && values[j] < values[j - 1]; --j) {
        std::swap(values[j], values[j - 1]);
        std::swap(items[j], items[j - 1]);
      }
    }
  }

  Size size_ = 0;
  const double* source_ = nullptr;
  Buffer<Item> items_, scratch_;
  Buffer<double> values_;
  Buffer<Id> histogram_;
  Buffer<float> network_keys_;
};

}  // namespace fracspan::detail
