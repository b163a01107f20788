#pragma once

#include <algorithm>
#include <cstdint>

#include "fracspan/detail/nonlinear/recurrence_measure.hpp"

namespace fracspan {

/// A square image of the recurrence matrix. Each pixel is the fraction of recurrences in a block of
/// ceil(vector count / max_size) rows and columns, so the memory is independent of the length.
class RecurrenceImage final : public detail::RecurrenceMeasure<RecurrenceImage> {
 public:
  static constexpr const char* name = "recurrence_image";

  explicit RecurrenceImage(const RecurrenceOptions& options = {}, std::int64_t max_size = 1000)
      : RecurrenceMeasure(options),
        max_size_(detail::require_count("max_size", max_size, 1, 8192)) {}

 private:
  Size get_block_size(Size vector_count) const {
    return detail::maximum(detail::ceil_div(vector_count, max_size_), Size{1});
  }

  Size get_image_size(Size vector_count) const {
    return detail::ceil_div(vector_count, get_block_size(vector_count));
  }

  Size series_column_count(Size length) const override {
    const Size size = get_image_size(get_vector_count(length));
    return size * size;
  }

  Cause compute_matrix(detail::RecurrenceMatrix& matrix, Size vector_count, double* out) override {
    const Size block_size = get_block_size(vector_count);
    const Size size = get_image_size(vector_count);
    const auto get_extent = [=](Size pixel) {
      return detail::minimum(block_size, vector_count - pixel * block_size);
    };
    std::fill_n(out, size * size, 0.0);
    matrix.for_each_row([&](Size i, const detail::BitRow& row) {
      double* pixels = out + i / block_size * size;
      for (Size pixel = 0; pixel < size; ++pixel) {
        pixels[pixel] += static_cast<double>(row.count(pixel * block_size, get_extent(pixel)));
      }
      detail::check_interrupt(size);
    });
    for (Size k = 0; k < size * size; ++k) {
      out[k] /= static_cast<double>(get_extent(k / size) * get_extent(k % size));
    }
    return Cause::none;
  }

  Size max_size_;
};

}  // namespace fracspan
