#pragma once

#include <memory>

#include "fracspan/detail/fft/fft.hpp"

namespace fracspan::detail {

/// The periodic Hann window, from the plan cache.
class HannWindow {
 public:
  /// The result is valid until the next call.
  const double* get(Size length) {
    if (!table_ || table_->length != length) {
      table_ = PlanCache::get_or_create<Table>(length, 0.0, 0, [length] {
        const TwiddleTable root(2 * length);
        Table table{length, {}};
        double* values = table.values.reserve(length);
        for_each_index(length, [&](Size t) { values[t] = root(t).im * root(t).im; });
        return table;
      });
    }
    return table_->values.data();
  }

 private:
  struct Table {
    Size length;
    Buffer<double> values;
    Size byte_count() const { return values.byte_count(); }
  };

  std::shared_ptr<const Table> table_;
};

}  // namespace fracspan::detail
