#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <initializer_list>
#include <string>
#include <vector>

#include "fracspan/detail/cmfts/burg_entropy.hpp"
#include "fracspan/detail/cmfts/columns.hpp"
#include "fracspan/detail/cmfts/decomposition.hpp"
#include "fracspan/detail/cmfts/hurst.hpp"
#include "fracspan/detail/cmfts/kl_shift.hpp"
#include "fracspan/detail/cmfts/lag_regression.hpp"
#include "fracspan/detail/cmfts/window_features.hpp"
#include "fracspan/forbidden_patterns.hpp"
#include "fracspan/lempel_ziv.hpp"
#include "fracspan/moments.hpp"
#include "fracspan/permutation_entropy.hpp"
#include "fracspan/sample_entropy.hpp"
#include "fracspan/shannon_entropy.hpp"
#include "fracspan/spectral_entropy.hpp"

namespace fracspan {

/// The feature set of Baldán and Benítez: 10 complexity measures and 31 series features. A value
/// that is undefined, infinite or needs a longer series is NaN.
class Cmfts final : public detail::SeriesMeasure<Cmfts> {
 public:
  static constexpr const char* name = "cmfts";

  /// Computes only `columns`, in that order.
  explicit Cmfts(const std::vector<std::string>& columns = {cmfts_names.begin(),
                                                            cmfts_names.end()}) {
    detail::require(!columns.empty(), "columns", "at least one name", "an empty list");
    for (const std::string& column_name : columns) {
      const auto index =
          std::find(cmfts_names.begin(), cmfts_names.end(), column_name) - cmfts_names.begin();
      detail::require(static_cast<Size>(index) < cmfts_names.size(), "each of columns",
                      "one of CMFTS_NAMES", "'" + column_name + "'");
      columns_.push_back(static_cast<Index>(index));
    }
  }

  Size min_length() const override { return 0; }
  double nanoseconds_per_sample() const override {
    return 8.0 * static_cast<double>(columns_.size());
  }

 private:
  using Index = detail::column::Index;
  using Series = detail::Series;

  Size series_column_count(Size /*length*/) const override { return columns_.size(); }

  Columns series_columns() const override {
    Columns columns;
    for (const Index column : columns_) {
      columns.push_back({cmfts_names[column], {{"column", cmfts_names[column]}}});
    }
    return columns;
  }

  Cause compute_series(const Series& x, double* out) override {
    is_requested_.reset();
    for (const Index column : columns_)
      is_requested_[column] = x.size >= detail::column::min_length(column);
    values_.fill(detail::nan);
    sorted_ = nullptr;
    const Cause sample_entropy_cause = add_complexity_measures(x);
    add_series_features(x);

    Cause cause = Cause::none;
    for (const Index column : columns_) {
      const bool is_defined = is_requested_[column] && std::isfinite(values_[column]);
      *out++ = is_defined ? values_[column] : detail::nan;
      if (is_defined || cause != Cause::none) continue;
      cause = x.is_constant() ? Cause::flat : Cause::degenerate;
      if (column == Index::sample_entropy) cause = sample_entropy_cause;
      if (!is_requested_[column]) cause = Cause::too_short;
    }
    return cause;
  }

  bool is_any_requested(std::initializer_list<Index> columns) const {
    return std::any_of(columns.begin(), columns.end(),
                       [&](Index column) { return is_requested_[column]; });
  }

  /// Returns whether any column in [first, last] is requested.
  bool is_range_requested(Index first, Index last) const {
    return (is_requested_ >> first << (is_requested_.size() - 1 - (last - first))).any();
  }

  void set_values(Index first, std::initializer_list<double> values) {
    std::copy(values.begin(), values.end(), values_.begin() + first);
  }

  const detail::Sorter& get_sorted(const Series& x) {
    if (sorted_ == nullptr) sorted_ = &sorter_.get_or_compute(x);
    return *sorted_;
  }

  /// Returns why sample entropy is undefined, if it is.
  Cause add_complexity_measures(const Series& x) {
    const auto add = [&](Index column, Measure& measure) {
      if (is_requested_[column]) measure.compute(Samples::of(x.data, x.size), &values_[column]);
    };
    add(Index::lempel_ziv, lempel_ziv_);
    add(Index::permutation_entropy, permutation_);
    add(Index::shannon_chao_shen, chao_shen_);
    add(Index::shannon_schurmann_grassberger, schurmann_grassberger_);
    add(Index::spectral_entropy, spectral_);
    add(Index::forbidden_patterns, forbidden_);
    add(Index::kurtosis, kurtosis_);
    add(Index::skewness, skewness_);

    set_values(Index::approximate_entropy, {0, 0});
    if (x.is_constant() || !is_any_requested({Index::approximate_entropy, Index::sample_entropy}))
      return Cause::none;
    const double tolerance = detail::compute_tolerance(TemplateOptions(), x);
    const auto profile =
        is_requested_[Index::approximate_entropy]
            ? matcher_.count_per_template(get_sorted(x), tolerance)
            : detail::TemplateMatcher::Profile{0, matcher_.count_pairs(get_sorted(x), tolerance)};
    values_[Index::approximate_entropy] = profile.approximate_entropy;
    return detail::write_sample_entropy(profile.pairs, 1, &values_[Index::sample_entropy]);
  }

  void add_series_features(const Series& x) {
    const Size n = x.size;
    values_[Index::length] = static_cast<double>(n);
    set_values(Index::nperiods, {0, 1});
    if (n < 3 || !is_range_requested(Index::x_acf1, Index::time_kl_shift)) return;
    if (x.is_constant()) {
      set_values(Index::stability, {0, 0});
      set_values(Index::trend, {0, 0, 0, 0});
      return set_values(Index::max_level_shift, {0, 10, 0, 10, 0, 48});
    }
    const detail::MeanAndDeviation moments(x);
    double* z = standardized_.reserve(n);
    moments.center(x.data, n, z, 1 / moments.sd);

    add_autocorrelations(z, n);
    if (is_requested_[Index::entropy]) values_[Index::entropy] = burg_.compute(z, n);
    if (is_requested_[Index::hurst]) values_[Index::hurst] = hurst_.compute(z, n);
    if (is_requested_[Index::unitroot_kpss])
      values_[Index::unitroot_kpss] = detail::kpss_statistic(z, n);
    if (is_any_requested({Index::unitroot_pp, Index::nonlinearity})) regression_.fit_line(z, n);
    if (is_requested_[Index::unitroot_pp])
      values_[Index::unitroot_pp] = regression_.phillips_perron();
    if (is_requested_[Index::nonlinearity])
      values_[Index::nonlinearity] = regression_.nonlinearity();
    if (is_range_requested(Index::stability, Index::lumpiness)) {
      const auto [stability, lumpiness] = windows_.tiles(z, n);
      set_values(Index::stability, {stability, lumpiness});
    }
    if (is_range_requested(Index::trend, Index::e_acf10)) {
      const auto [trend, spike, linearity, curvature, acf1, acf10] = decomposition_.compute(z, n);
      set_values(Index::trend, {trend, spike, linearity, curvature, acf1, acf10});
    }
    if (is_range_requested(Index::max_level_shift, Index::time_var_shift)) {
      const auto [level, variance] = windows_.shifts(x.data, z, get_sorted(x));
      set_values(Index::max_level_shift, {level.size, level.time, variance.size, variance.time});
    }
    if (is_range_requested(Index::max_kl_shift, Index::time_kl_shift)) {
      const auto standardize = [&](double sample) {
        return moments.deviation(sample) / moments.sd;
      };
      const double interquartile_range =
          get_sorted(x).quantile(3, 4, standardize) - get_sorted(x).quantile(1, 4, standardize);
      const detail::Shift shift =
          kl_shift_.compute(z, n, standardize(x.low), standardize(x.high), interquartile_range);
      set_values(Index::max_kl_shift, {shift.size, shift.time});
    }
  }

  void add_autocorrelations(const double* z, Size n) {
    const auto add = [&](Index first, Index partial, Size count, auto value) {
      if (!is_any_requested({first, static_cast<Index>(first + 1), partial})) return;
      autocorrelation_.compute(count, value);
      set_values(first, {autocorrelation_.first(), autocorrelation_.sum_squares()});
      values_[partial] = autocorrelation_.sum_partial_squares();
    };
    add(Index::x_acf1, Index::x_pacf5, n, [z](auto at) { return at(z); });
    add(Index::diff1_acf1, Index::diff1x_pacf5, n - 1, [z](auto at) { return at(z + 1) - at(z); });
    add(Index::diff2_acf1, Index::diff2x_pacf5, n - 2,
        [z](auto at) { return (at(z + 2) - at(z + 1)) - (at(z + 1) - at(z)); });
  }

  std::vector<Index> columns_;
  std::bitset<cmfts_names.size()> is_requested_;
  std::array<double, cmfts_names.size()> values_{};
  const detail::Sorter* sorted_ = nullptr;

  LempelZiv lempel_ziv_;
  PermutationEntropy permutation_{{4, 1, Normalize::per_symbol, {}}};
  ShannonEntropy chao_shen_{{Estimator::chao_shen, 10, 1, {}}};
  ShannonEntropy schurmann_grassberger_{{Estimator::schurmann_grassberger, 10, 1, {}}};
  SpectralEntropy spectral_;
  ForbiddenPatterns forbidden_;
  Kurtosis kurtosis_;
  Skewness skewness_;
  detail::Sorter sorter_;
  detail::TemplateMatcher matcher_{2};
  detail::Buffer<double> standardized_;
  detail::Autocorrelation autocorrelation_;
  detail::BurgEntropy burg_;
  detail::Hurst hurst_;
  detail::LagRegression regression_;
  detail::WindowFeatures windows_;
  detail::Decomposition decomposition_;
  detail::KlShift kl_shift_;
};

/// The 41 columns that cmfts_names names.
template <class Derived>
Eigen::VectorXd cmfts(const Eigen::DenseBase<Derived>& x) {
  return detail::compute_series_row(Cmfts(), x);
}

}  // namespace fracspan
