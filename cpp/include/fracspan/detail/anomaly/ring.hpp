#pragma once

#include <cstdint>
#include <vector>

#include "fracspan/detail/common/base.hpp"

namespace fracspan::detail::anomaly {

/// The latest values of a sequence, addressed by their index in it.
template <class T>
class Ring {
 public:
  explicit Ring(Size min_capacity) {
    while (mask_ + 1 < min_capacity) mask_ = 2 * mask_ + 1;
    values_.resize(mask_ + 1);
  }

  T& operator[](std::uint64_t index) { return values_[index & mask_]; }
  const T& operator[](std::uint64_t index) const { return values_[index & mask_]; }

 private:
  Size mask_ = 0;
  std::vector<T> values_;
};

}  // namespace fracspan::detail::anomaly
