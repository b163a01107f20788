#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "fracspan/detail/common/base.hpp"

namespace fracspan::detail {

/// Divides a power spectrum by its running median, so that noise is exponential with mean 1.
class NoiseFloor {
 public:
  /// The median is over `half_width` bins on each side, reflected at the ends. A wide window is
  /// subsampled, which keeps the cost linear in `count`.
  void normalize(double* power, Size count, Size half_width) {
    const Size stride = half_width / max_half_width + 1;
    const Size width = half_width / stride * 2 + 1;
    const Size point_count = (count + stride - 1) / stride;
    load_keys(power, count, stride, point_count, width / 2);

    selection_.assign(keys_.begin(), keys_.begin() + static_cast<std::ptrdiff_t>(width));
    const auto middle = selection_.begin() + static_cast<std::ptrdiff_t>(width / 2);
    std::nth_element(selection_.begin(), middle, selection_.end());
    Key median = *middle;
    const auto is_below = [&median](Key key) { return key < median; };
    auto below_count = static_cast<Size>(std::count_if(selection_.begin(), middle, is_below));
    Size equal_count = count_equal(keys_.data(), width, median);

    for (Size point = 0; point < point_count; ++point) {
      const Key* window = &keys_[point];
      // One step changes the median's rank by at most 1, so one scan finds the new median.
      if (below_count > width / 2) {
        median = ~find_next(window, width, median, ~Key{0});
        equal_count = count_equal(window, width, median);
        below_count -= equal_count;
      } else if (below_count + equal_count <= width / 2) {
        below_count += equal_count;
        median = find_next(window, width, median, 0);
        equal_count = count_equal(window, width, median);
      }
      const double factor = ln_2 * scale_ / static_cast<double>(to_float(median));
      const Size end = minimum(count, (point + 1) * stride);
      for (Size bin = point * stride; bin < end; ++bin) power[bin] *= factor;
      below_count += Size{window[width] < median} - Size{window[0] < median};
      equal_count += Size{window[width] == median} - Size{window[0] == median};
    }
  }

 private:
  using Key = std::uint32_t;  // The bits of a positive float, which sort as the float does.
  static constexpr Size max_half_width = 128;
  static constexpr double ln_2 = 0.6931471805599453;

  static float to_float(Key key) {
    float value = 0;
    std::memcpy(&value, &key, sizeof key);
    return value;
  }

  static Size count_equal(const Key* keys, Size count, Key value) {
    Key total = 0;
    for (Size i = 0; i < count; ++i) total += keys[i] == value ? 1U : 0U;
    return total;
  }

  /// Returns the smallest key above `value`, after both are XORed with `mask`. Smaller keys wrap
  /// around to large distances, so the loop has no branch.
  static Key find_next(const Key* keys, Size count, Key value, Key mask) {
    const Key first = (value ^ mask) + 1;
    Key distance = ~Key{0};
    for (Size i = 0; i < count; ++i) distance = minimum(distance, (keys[i] ^ mask) - first);
    return first + distance;
  }

  void load_keys(const double* power, Size count, Size stride, Size point_count, Size margin) {
    const double max_power = *std::max_element(power, power + count);
    scale_ = max_power > 0 ? 1 / max_power : 0;
    keys_.resize(point_count + 2 * margin + 1);
    for (Size point = 0; point < point_count; ++point) {
      // The offset keeps rounding noise from serving as the floor of a pure tone.
      const auto value = static_cast<float>(power[point * stride] * scale_ + 1e-20);
      std::memcpy(&keys_[margin + point], &value, sizeof value);
    }
    for (Size i = 0; i < margin; ++i) {
      const Size mirrored = i % point_count;
      keys_[margin - 1 - i] = keys_[margin + mirrored];
      keys_[margin + point_count + i] = keys_[margin + point_count - 1 - mirrored];
    }
  }

  double scale_ = 0;
  std::vector<Key> keys_, selection_;
};

}  // namespace fracspan::detail
