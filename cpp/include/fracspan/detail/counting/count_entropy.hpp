#pragma once

#include <array>
#include <cmath>

#include "fracspan/detail/counting/chao_shen.hpp"
#include "fracspan/detail/counting/key_index.hpp"
#include "fracspan/estimator.hpp"

namespace fracspan::detail {

/// v ln v for integer v, from a table where v is small.
class XLogXTable {
 public:
  static constexpr Size tabulated = 8192;

  static const XLogXTable& get() {
    static const XLogXTable table;
    return table;
  }

  double operator()(Size v) const { return v < tabulated ? values_[v] : compute(v); }

  /// For v < tabulated.
  const double* values() const { return values_.data(); }

  /// (v + 1) ln(v + 1) - v ln v, for v < tabulated.
  const double* steps() const { return steps_.data(); }

 private:
  FRACSPAN_NOINLINE XLogXTable() {
    for (Size v = 1; v < tabulated; ++v) values_[v] = compute(v);
    for (Size v = 1; v < tabulated; ++v) {
      steps_[v] = (v + 1 < tabulated ? values_[v + 1] : compute(v + 1)) - values_[v];
    }
  }

  FRACSPAN_NOINLINE static double compute(Size v) {
    const auto count = static_cast<double>(v);
    return count * std::log(count);
  }

  std::array<double, tabulated> values_{}, steps_{};
};

/// The entropy in nats of `nonzero_count` non-zero counts that add up to `total`, in `cells`
/// possible cells.
FRACSPAN_NOINLINE inline double compute_count_entropy(Estimator estimator, const Id* counts,
                                                      Size nonzero_count, Size total,
                                                      double cells) {
  const auto n = static_cast<double>(total);
  // Most counts are small, so a term with logarithms in it is computed once per distinct count.
  const auto sum_terms = [&](auto term) {
    std::array<Size, 8> multiplicities{};
    double result = 0;
    for (Size i = 0; i < nonzero_count; ++i) {
      if (counts[i] < multiplicities.size()) {
        ++multiplicities[counts[i]];
      } else {
        result += term(static_cast<double>(counts[i]));
      }
    }
    for (Size v = 1; v < multiplicities.size(); ++v) {
      if (multiplicities[v] != 0)
        result += static_cast<double>(multiplicities[v]) * term(static_cast<double>(v));
    }
    return result;
  };
  if (estimator == Estimator::chao_shen) {
    if (nonzero_count < 2) return 0;
    const auto singletons = static_cast<Size>(std::count(counts, counts + nonzero_count, Id{1}));
    if (total <= ChaoShen::tabulated) {
      const double* terms = ChaoShen::get().terms(total, singletons);
      double result = terms[ChaoShen::all_singletons];
      for (Size i = 0; i < nonzero_count; ++i) result += terms[counts[i]];
      return result / n;
    }
    const double unit = ChaoShen::get_unit_probability(total, singletons);
    return sum_terms([&](double v) { return ChaoShen::term(v * unit, total); }) / n;
  }
  if (estimator == Estimator::schurmann_grassberger) {
    const double unseen_probability = (1 - static_cast<double>(nonzero_count) / cells) / (n + 1);
    return unseen_probability * (std::log(cells) + std::log(n + 1)) + sum_terms([&](double v) {
             const double q = (v + 1 / cells) / (n + 1);
             return -q * std::log(q);
           });
  }
  const XLogXTable& x_log_x = XLogXTable::get();
  double sum_x_log_x = 0;
  for (Size i = 0; i < nonzero_count; ++i) sum_x_log_x += x_log_x(counts[i]);
  const double bias =
      estimator == Estimator::miller_madow ? (static_cast<double>(nonzero_count) - 1) / 2 : 0.0;
  return (x_log_x(total) - sum_x_log_x + bias) / n;
}

}  // namespace fracspan::detail
