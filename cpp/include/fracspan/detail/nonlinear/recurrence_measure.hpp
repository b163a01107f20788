#pragma once

#include <cmath>
#include <optional>

#include "fracspan/detail/common/length_limit.hpp"
#include "fracspan/detail/mtecm/coordinates.hpp"
#include "fracspan/detail/nonlinear/recurrence_rows.hpp"
#include "fracspan/measure.hpp"
#include "fracspan/recurrence_options.hpp"
#include "fracspan/template_options.hpp"

namespace fracspan::detail {

/// The recurrence matrix of a series, on delay coordinates or on the fractional state space.
class RecurrenceMatrix {
 public:
  FRACSPAN_NOINLINE explicit RecurrenceMatrix(const RecurrenceOptions& options)
      : options_(options),
        m_(validate_template_options(options)),
        theiler_window_(require_count("theiler_window", options.theiler_window, 0)),
        extent_(options.alpha ? 0 : (m_ - 1) * static_cast<Size>(options.delay)) {
    if (const std::optional<double>& rate = options.recurrence_rate) {
      require(*rate > 0 && *rate <= 1, "recurrence_rate", "above 0 and at most 1", *rate);
      if (options.tolerance) throw_invalid_argument("pass tolerance or recurrence_rate, not both");
    }
    if (!options.alpha) return;
    require(options.delay == 1, "delay", "1 when alpha is set", options.delay);
    MtecmOptions state_options;
    state_options.alpha = *options.alpha;
    state_options.m = options.m;
    state_options.center = options.center;
    state_options.memory = options.memory;
    coordinates_.emplace(state_options);
  }

  Size min_length() const { return extent_ + theiler_window_ + 2; }
  /// A state space stores m values per sample, so a high m lowers the limit.
  Size max_length() const {
    return coordinates_ ? minimum(max_quadratic_length, 16 * max_quadratic_length / m_)
                        : max_quadratic_length;
  }
  Size get_vector_count(Size length) const { return length - minimum(length, extent_); }
  Size theiler_window() const { return theiler_window_; }
  std::uint64_t pair_count() const { return vectors_.count_pairs(theiler_window_); }

  /// Returns why the matrix of the finite series `x` is undefined, or Cause::none.
  FRACSPAN_NOINLINE Cause load(const Series& x) {
    if (x.is_constant()) return Cause::flat;
    const MeanAndDeviation statistics(x);
    vectors_ = {nullptr, m_, coordinates_ ? x.size : static_cast<Size>(options_.delay),
                get_vector_count(x.size)};
    double* values = values_.reserve(vectors_.value_count());
    vectors_.data = values;
    if (coordinates_) {
      write_state_space(*coordinates_, x, statistics.sd, values);
      if (!all_finite(values, vectors_.value_count())) return Cause::out_of_range;
    } else {
      statistics.center(x.data, x.size, values, 1 / statistics.sd);
    }
    rows_.load(vectors_, theiler_window_);
    threshold_ = options_.recurrence_rate ? rows_.find_threshold(*options_.recurrence_rate)
                 : options_.tolerance     ? *options_.tolerance * x.scale / statistics.sd
                                          : options_.r;
    return Cause::none;
  }

  /// Calls visit(i, row) for each row, in order.
  template <class Visit>
  void for_each_row(Visit visit) {
    rows_.for_each_row(threshold_ + distance_margin, visit);
  }

 private:
  /// Standardizes each coordinate or, with `tolerance`, divides all by the series' deviation.
  void write_state_space(Coordinates& coordinates, const Series& x, double series_sd,
                         double* values) {
    coordinates.load(x);
    const double rounding_error = coordinates.get_rounding_error();
    coordinates.for_each(0, [&](Size d, const double* coordinate) {
      const MeanAndDeviation statistics{Series(coordinate, x.size)};
      const bool is_constant = statistics.sd <= rounding_error * statistics.scale;
      const double factor = options_.tolerance ? 1 / (series_sd * statistics.scale)
                            : is_constant      ? 0.0
                                               : 1 / statistics.sd;
      statistics.center(coordinate, x.size, values + d * x.size, factor);
    });
  }

  RecurrenceOptions options_;
  Size m_, theiler_window_, extent_;
  std::optional<Coordinates> coordinates_;
  DelayVectors vectors_;
  double threshold_ = 0;
  RecurrenceRows rows_;
  Buffer<double> values_;
};

/// Base class of the measures of a RecurrenceMatrix.
template <class Derived>
class RecurrenceMeasure : public SeriesMeasure<Derived> {
 public:
  Size min_length() const final { return matrix_.min_length(); }

  void require_length(Size length) const final {
    Measure::require_length(length);
    require_quadratic_length(Derived::name, length, matrix_.max_length());
  }

  double nanoseconds_per_sample() const final { return 100; }

 protected:
  explicit RecurrenceMeasure(const RecurrenceOptions& options) : matrix_(options) {}

  Size get_vector_count(Size length) const { return matrix_.get_vector_count(length); }
  virtual Cause compute_matrix(RecurrenceMatrix& matrix, Size vector_count, double* out) = 0;

 private:
  Cause compute_series(const Series& x, double* out) final {
    require_length(x.size);
    const Cause cause = matrix_.load(x);
    if (cause == Cause::none) return compute_matrix(matrix_, get_vector_count(x.size), out);
    return Measure::fill_undefined(cause, out, this->series_column_count(x.size));
  }

  RecurrenceMatrix matrix_;
};

}  // namespace fracspan::detail
