#pragma once

#include <deque>
#include <memory>
#include <utility>

#include "binding.hpp"

namespace fracspan::python {

/// Caches the measures of the last four calls, with their scratch space. Guarded by the GIL.
class MeasurePool {
 public:
  static std::unique_ptr<Measure> acquire(const MeasureHandle& handle) {
    for (auto entry = get_entries().rbegin(); entry != get_entries().rend(); ++entry) {
      if (entry->first != handle.measure) continue;
      auto measure = std::move(entry->second);
      get_entries().erase(std::next(entry).base());
      return measure;
    }
    return handle.measure->clone();
  }

  static void release(const MeasureHandle& handle, std::unique_ptr<Measure> measure,
                      Size sample_count) {
    if (sample_count > (Size{1} << 17)) return;  // Too much scratch space to retain.
    if (get_entries().size() == 4) get_entries().pop_front();
    get_entries().emplace_back(handle.measure, std::move(measure));
  }

 private:
  using Entries = std::deque<std::pair<std::shared_ptr<const Measure>, std::unique_ptr<Measure>>>;
  static Entries& get_entries() {
    static Entries entries;
    return entries;
  }
};

}  // namespace fracspan::python
