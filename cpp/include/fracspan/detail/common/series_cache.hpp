#pragma once

#include <array>
#include <memory>
#include <vector>

#include "fracspan/detail/common/base.hpp"

namespace fracspan::detail {

/// Caches intermediate results of one series, such as its spectrum, for all measures of a
/// FeatureSet. The result objects and their scratch space are reused for the next series. A copy
/// starts empty.
class SeriesCache {
 public:
  /// The parameters that distinguish results of one type.
  using Key = std::array<Size, 3>;

  SeriesCache() = default;
  SeriesCache(const SeriesCache& /*other*/) {}
  SeriesCache& operator=(const SeriesCache&) = delete;

  void invalidate() {
    for (Slot& slot : slots_) slot.is_valid = false;
  }

  /// Returns the T for `key`, calling compute(T&) first if the current series has none.
  template <class T, class Compute>
  const T& get(const Key& key, Compute compute) {
    const Size index = find_slot(&type_tag<T>, key);
    if (index == slots_.size()) slots_.push_back({&type_tag<T>, std::make_shared<T>(), key, false});
    T& result = *static_cast<T*>(slots_[index].result.get());
    if (!slots_[index].is_valid) {
      compute(result);  // It may add slots of other types.
      slots_[index].key = key;
      slots_[index].is_valid = true;
    }
    return result;
  }

 private:
  struct Slot {
    const void* type;
    std::shared_ptr<void> result;
    Key key;
    bool is_valid;
  };

  template <class T>
  static inline char type_tag = 0;

  /// Returns the index of the slot that holds the result, else of the first reusable slot of its
  /// type, else `slots_.size()`.
  Size find_slot(const void* type, const Key& key) const {
    Size index = 0;
    for (const Slot& slot : slots_) {
      if (slot.type == type && (!slot.is_valid || slot.key == key)) break;
      ++index;
    }
    return index;
  }

  std::vector<Slot> slots_;
};

}  // namespace fracspan::detail
