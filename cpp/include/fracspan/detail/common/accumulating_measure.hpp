#pragma once

#include "fracspan/measure.hpp"

namespace fracspan::detail {

/// An entropy of one series, computed by an accumulator that multiscale entropy also uses.
///
/// An accumulator has these methods:
/// - `fit(x, factor)` derives the tolerance or class thresholds from `x`, for samples that are
///   multiplied by `factor`, which is 1 or `x.scale`;
/// - `reset(max_length)` clears the counts;
/// - `add(series)` counts the patterns of one series, so no pattern spans two series;
/// - `write(out)` writes the entropy of all added series.
template <class Derived, class Accumulator>
class AccumulatingMeasure : public SeriesMeasure<Derived> {
 public:
  Size min_length() const final { return accumulator_.min_length(); }
  double nanoseconds_per_sample() const final { return accumulator_.nanoseconds_per_sample(); }

 protected:
  template <class Options>
  explicit AccumulatingMeasure(const Options& options) : accumulator_(options) {}

 private:
  Cause compute_series(const Series& x, double* out) final {
    if (x.is_constant()) return Measure::fill_zero(out, 1);
    accumulator_.fit(x, 1);
    accumulator_.reset(x.size);
    accumulator_.add(x);
    return accumulator_.write(out);
  }

  Accumulator accumulator_;
};

}  // namespace fracspan::detail
