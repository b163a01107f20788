#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>

#include "fracspan/cause.hpp"
#include "fracspan/column.hpp"
#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/common/series.hpp"
#include "fracspan/detail/common/validation.hpp"
#include "fracspan/detail/parallel/parallel_channels.hpp"
#include "fracspan/samples.hpp"

namespace fracspan {

class FeatureSet;

/// Maps a case to a row of values. A measure owns its plans and scratch space, so reuse one
/// instance for many cases, and use one instance per thread.
class Measure {
 public:
  virtual ~Measure() = default;

  /// The number of values in a row.
  virtual Size column_count(Size channels, Size length) const = 0;
  virtual Size min_length() const { return 1; }
  /// An estimate of the run time, used to choose the thread count.
  virtual double nanoseconds_per_sample() const { return 2; }
  virtual std::unique_ptr<Measure> clone() const = 0;

  /// Describes each value of a row. Empty if the column count depends on the series length.
  Columns columns(Size channels) const {
    detail::require_count("channels", static_cast<std::int64_t>(channels), 1);
    const Size value_count = column_count(channels, 0);
    detail::require(value_count <= Size{1} << 22, "the number of named features", "at most 2^22",
                    value_count);
    return value_count == 0 ? Columns() : describe_columns(channels);
  }

  /// Throws if series of this length are too short.
  virtual void require_length(Size length) const { detail::require_length(length, min_length()); }

  /// Writes column_count() values. Undefined values, such as those of a case that is too short, are
  /// NaN, and the returned cause gives the reason.
  Cause compute(const Samples& x, double* out) {
    detail::require_count("the number of channels", static_cast<std::int64_t>(x.channels), 1);
    detail::require_count("the series length", static_cast<std::int64_t>(x.length), 0);
    if (x.length >= min_computed_length()) return compute_case(x, out);
    return fill_undefined(Cause::too_short, out, column_count(x.channels, x.length));
  }

  /// Measures a vector, or a matrix with a row for each channel. `out` is resized only if needed.
  template <class Derived>
  Cause operator()(const Eigen::DenseBase<Derived>& x, Eigen::VectorXd& out) {
    const auto& evaluated = detail::materialize(x);
    const Samples samples = Samples::of(evaluated);
    require_length(samples.length);
    out.resize(static_cast<Eigen::Index>(column_count(samples.channels, samples.length)));
    return compute(samples, out.data());
  }

  template <class Derived>
  Eigen::VectorXd operator()(const Eigen::DenseBase<Derived>& x) {
    Eigen::VectorXd out;
    (*this)(x, out);
    return out;
  }

 protected:
  virtual Cause compute_case(const Samples& x, double* out) = 0;
  virtual Columns describe_columns(Size /*channels*/) const { return {}; }
  /// Lower than min_length() if some values are still defined for a shorter case.
  virtual Size min_computed_length() const { return min_length(); }

  /// Returns the channel as contiguous doubles, without a copy if possible. The pointer is valid
  /// until the next call.
  const double* get_channel_data(const Samples& x, Size channel) {
    const char* start = x.address(channel, 0);
    if (x.reader == read_samples<double> && x.time_stride == sizeof(double) &&
        reinterpret_cast<std::uintptr_t>(start) % alignof(double) == 0) {
      return reinterpret_cast<const double*>(start);
    }
    double* copy = converted_.reserve(x.length);
    detail::for_each_chunk(x.length,
                           [&](Size t, Size end) { x.read(channel, t, end - t, copy + t); });
    return copy;
  }

  detail::Series read_channel(const Samples& x, Size channel) {
    return {get_channel_data(x, channel), x.length};
  }

  static Cause fill_undefined(Cause cause, double* out, Size value_count) {
    std::fill_n(out, value_count, detail::nan);
    return cause;
  }

  static Cause fill_zero(double* out, Size value_count) {
    std::fill_n(out, value_count, 0.0);
    return Cause::none;
  }

 private:
  // FeatureSet reads each channel once and passes it to every per-channel measure.
  friend class FeatureSet;
  virtual bool is_per_channel() const { return false; }
  virtual Cause compute_channel(detail::LazySeries& /*x*/, double* /*out*/) { return Cause::none; }

  detail::Buffer<double> converted_;
};

namespace detail {

template <class Derived>
class Cloneable : public Measure {
 public:
  std::unique_ptr<Measure> clone() const final {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

/// Base class of per-channel measures. A row concatenates the values of the channels. A measure
/// with several values per channel overrides series_column_count and series_columns.
template <class Derived>
class SeriesMeasure : public Cloneable<Derived> {
 public:
  Size column_count(Size channels, Size length) const final {
    return saturating_product(channels, series_column_count(length));
  }

 protected:
  virtual Size series_column_count(Size /*length*/) const { return 1; }
  virtual Columns series_columns() const { return {{Derived::name}}; }
  virtual Cause compute_series(const Series& x, double* out) = 0;
  virtual Cause compute_with_gap(const Series& x, double* out) {
    return Measure::fill_undefined(Cause::gap, out, series_column_count(x.size));
  }
  /// An optional fast path for measures that cost no more than computing the Series statistics.
  /// Returning false, as for a gap or an overflow, falls back to compute_series.
  virtual bool compute_unscanned(const double* /*x*/, Size /*n*/, double* /*out*/) { return false; }

 private:
  bool is_per_channel() const final { return true; }

  Cause compute_channel(LazySeries& x, double* out) final {
    check_interrupt(x.size() + 64);
    if (compute_unscanned(x.data(), x.size(), out)) return Cause::none;
    const Series& series = x.get_scanned();
    return series.finite ? compute_series(series, out) : compute_with_gap(series, out);
  }

  Columns describe_columns(Size channels) const final {
    return repeat_per_channel(series_columns(), channels);
  }

  Cause compute_case(const Samples& x, double* out) final {
    Cause cause = Cause::none;
    for (Size channel = 0; channel < x.channels; ++channel, out += series_column_count(x.length)) {
      if (const auto rest = compute_channels_in_parallel<Measure>(*this, x, channel, out)) {
        return first_cause(cause, *rest);
      }
      LazySeries series(this->get_channel_data(x, channel), x.length);
      cause = first_cause(cause, compute_channel(series, out));
    }
    return cause;
  }
};

/// Returns the output row for one series; throws if `x` is a matrix of several.
template <class MeasureType, class Derived>
Eigen::VectorXd compute_series_row(MeasureType measure, const Eigen::DenseBase<Derived>& x) {
  if constexpr (Derived::IsVectorAtCompileTime) {
    return measure(x);
  } else {
    require(x.rows() == 1 || x.cols() == 1, "x", "one series, with a row or column count of 1",
            minimum(x.rows(), x.cols()));
    return measure(x.reshaped());
  }
}

/// Converts row-major values to a matrix.
inline Eigen::MatrixXd to_matrix(const double* row, Eigen::Index rows, Eigen::Index columns) {
  return Eigen::Map<const Eigen::MatrixXd>(row, columns, rows).transpose();
}

}  // namespace detail
}  // namespace fracspan
