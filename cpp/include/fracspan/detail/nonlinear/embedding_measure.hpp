#pragma once

#include <cstdint>
#include <optional>

#include "fracspan/detail/common/length_limit.hpp"
#include "fracspan/detail/neighbors/delay_vectors.hpp"
#include "fracspan/detail/nonlinear/standardized_series.hpp"
#include "fracspan/embedding_options.hpp"
#include "fracspan/measure.hpp"

namespace fracspan::detail {

inline constexpr std::int64_t max_embedding_dimension = 1024;

/// The minimum length of the measures that estimate a delay from the series.
inline constexpr Size min_embedded_length = 100;

/// The delay vectors of a standardized series. The delay defaults to the correlation time, and the
/// Theiler window to ten times that.
class Embedding {
 public:
  explicit Embedding(const EmbeddingOptions& options)
      : m_(require_count("m", options.m, 1, max_embedding_dimension)) {
    if (options.delay) delay_ = require_count("delay", *options.delay, 1);
    if (options.theiler_window) {
      theiler_window_ = require_count("theiler_window", *options.theiler_window, 0);
    }
  }

  /// Returns the length at which every vector has a neighbor candidate, after `step_count` vectors
  /// are dropped from the end.
  Size get_required_length(Size correlation_time, Size step_count) const {
    return (m_ - 1) * delay_.value_or(correlation_time) +
           2 * theiler_window_.value_or(10 * correlation_time) + 2 + step_count;
  }

  /// `x` must be finite and not constant.
  void load(const Series& x) {
    series_.load(x);
    correlation_time_ = series_.compute_correlation_time();
  }

  bool is_long_enough(Size step_count) const {
    return series_.size() >= get_required_length(correlation_time_, step_count);
  }

  /// Whether the series spans the 100 correlation times that an automatic fit requires.
  bool supports_automatic_fit() const { return series_.size() >= 100 * correlation_time_; }

  const StandardizedSeries& series() const { return series_; }
  Size correlation_time() const { return correlation_time_; }
  Size delay() const { return delay_.value_or(correlation_time_); }
  Size theiler_window() const { return theiler_window_.value_or(10 * correlation_time_); }

  /// Requires is_long_enough(0).
  DelayVectors get_vectors() const {
    return {series_.data(), m_, delay(), series_.size() - (m_ - 1) * delay()};
  }

 private:
  Size m_, correlation_time_ = 1;
  std::optional<Size> delay_, theiler_window_;
  StandardizedSeries series_;
};

/// Base class of the measures of an Embedding. It enforces their length limits, and gives NaN for a
/// constant series.
template <class Derived>
class EmbeddingMeasure : public SeriesMeasure<Derived> {
 public:
  Size min_length() const final {
    return maximum(min_embedded_length, embedding_.get_required_length(1, step_count_));
  }

  void require_length(Size length) const final {
    Measure::require_length(length);
    require_quadratic_length(Derived::name, length);
  }

  double nanoseconds_per_sample() const final { return 200; }

 protected:
  /// `step_count` is the number of samples that the measure needs after the last vector.
  explicit EmbeddingMeasure(const EmbeddingOptions& options, Size step_count = 0)
      : embedding_(options), step_count_(step_count) {}

  Size step_count() const { return step_count_; }

  /// Overwrites the values of `out` that are defined; all are NaN on entry.
  virtual Cause compute_embedded(const Embedding& embedding, double* out) = 0;

 private:
  Cause compute_series(const Series& x, double* out) final {
    require_quadratic_length(Derived::name, x.size);
    std::fill_n(out, this->series_column_count(x.size), nan);
    if (x.is_constant()) return Cause::flat;
    embedding_.load(x);
    return compute_embedded(embedding_, out);
  }

  Embedding embedding_;
  Size step_count_;
};

}  // namespace fracspan::detail
