#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/nonlinear/recurrence_lines.hpp"
#include "fracspan/detail/nonlinear/recurrence_measure.hpp"

namespace fracspan {

struct RecurrenceStatistics {
  double recurrence_rate, determinism, mean_diagonal, longest_diagonal, diagonal_entropy,
      laminarity, trapping_time, longest_vertical;
};

/// The statistics of the diagonal and vertical lines of a recurrence plot, in the order of the
/// fields of RecurrenceStatistics.
class RecurrenceQuantification final : public detail::RecurrenceMeasure<RecurrenceQuantification> {
 public:
  static constexpr const char* name = "recurrence_quantification";

  explicit RecurrenceQuantification(const RecurrenceOptions& options = {})
      : RecurrenceMeasure(options),
        min_line_length_(detail::require_count("min_length", options.min_length, 1)),
        nats_per_unit_(detail::get_nats_per_unit(options.base)) {}

 private:
  static constexpr std::array fields{"recurrence_rate",  "determinism",      "mean_diagonal",
                                     "longest_diagonal", "diagonal_entropy", "laminarity",
                                     "trapping_time",    "longest_vertical"};

  Size series_column_count(Size /*length*/) const override { return fields.size(); }

  Columns series_columns() const override {
    Columns result;
    for (const char* field : fields) result.emplace_back(std::string(name) + '_' + field);
    return result;
  }

  Cause compute_matrix(detail::RecurrenceMatrix& matrix, Size vector_count, double* out) override {
    diagonal_lines_.reset(vector_count, matrix.theiler_window());
    vertical_lines_.reset(vector_count, min_line_length_);
    std::uint64_t point_count = 0;
    matrix.for_each_row([&](Size i, const detail::BitRow& row) {
      const Size row_point_count = row.count();
      point_count += row_point_count;
      diagonal_lines_.add_row(i, row);
      if (row_point_count != 0) vertical_lines_.add_row(row);
    });
    const detail::LineSummary diagonal =
        diagonal_lines_.summarize(point_count / 2, min_line_length_);
    const detail::LineSummary& vertical = vertical_lines_.summary();
    const auto divide = [](std::uint64_t numerator, std::uint64_t denominator) {
      return denominator == 0 ? detail::nan
                              : static_cast<double>(numerator) / static_cast<double>(denominator);
    };
    const std::array<double, fields.size()> values{
        divide(point_count / 2, matrix.pair_count()),
        divide(diagonal.point_count, point_count / 2),
        divide(diagonal.point_count, diagonal.line_count),
        static_cast<double>(diagonal.max_length),
        diagonal_lines_.compute_entropy(diagonal, min_line_length_) / nats_per_unit_,
        divide(vertical.point_count, point_count),
        divide(vertical.point_count, vertical.line_count),
        static_cast<double>(vertical.max_length)};
    std::copy(values.begin(), values.end(), out);
    if (point_count == 0) return Cause::no_recurrence;
    return diagonal.line_count == 0 || vertical.line_count == 0 ? Cause::no_long_line : Cause::none;
  }

  Size min_line_length_;
  double nats_per_unit_;
  detail::DiagonalLines diagonal_lines_;
  detail::VerticalLines vertical_lines_;
};

template <class Derived>
RecurrenceStatistics recurrence_quantification(const Eigen::DenseBase<Derived>& x,
                                               const RecurrenceOptions& options = {}) {
  const Eigen::VectorXd row = detail::compute_series_row(RecurrenceQuantification(options), x);
  return {row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7]};
}

}  // namespace fracspan
