#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "fracspan/detail/cmfts/brent.hpp"
#include "fracspan/detail/cmfts/fast_math.hpp"
#include "fracspan/detail/cmfts/hurst_tables.hpp"
#include "fracspan/detail/fft/convolver.hpp"

namespace fracspan::detail {

/// 0.5 + d, where d maximizes Haslett and Raftery's likelihood of fractional noise. The series is
/// filtered before the search, so that a trial of d only mixes the results.
class Hurst {
 public:
  /// z must be a Buffer's, whose padding may be read.
  double compute(const double* z, Size n) {
    z_ = z;
    n_ = n;
    for (Size node = 0; node < Tables::nodes; node += lanes) sum_exact_part(node);
    if (n > terms) {
      prepare_remote_past();
      if (n >= 512 && n <= 16384) {  // Beyond this, the spectra would not fit the cache.
        apply_filters_by_fft();
      } else {
        apply_filters();
      }
    }
    return 0.5 + minimize([this](double d) { return objective(d); }, 0.0, 0.5);
  }

 private:
  using Tables = HurstTables;
  using NodeValues = Tables::NodeValues;
  static constexpr Size terms = Tables::terms, rank = Tables::rank;
  /// Weighted sums of error^2, error * c and c^2, where c is the coefficient of the mean in a
  /// prediction.
  using Sums = std::array<double, 3>;

  struct HurstSpectrum : FilterSpectrum {};  // A type of its own in the plan cache.

  Size get_exact_count() const { return minimum(n_, terms); }
  /// The row stride of the filters' outputs.
  Size row_stride() const { return round_up(n_ - terms, 2 * lanes); }

  /// The Sums over the first 100 samples, with a node in each lane.
  FRACSPAN_KERNEL void sum_exact_part(Size node) {
    constexpr Size block = Tables::margin;
    const Tables& tables = Tables::get();
    const auto at = [node](const NodeValues& row) { return load(row.data() + node); };
    const Size count = get_exact_count();
    std::array<Vec, round_up(terms, block)> inputs;
    for (Size t = 0; t < round_up(count, block); ++t) {
      inputs[t] = t < count ? at(tables.partial_sums[t]) * z_[t] : splat(0.0);
    }
    std::array<Vec, 3> totals{splat(0.0), splat(0.0), splat(0.0)};
    for (Size first = 0; first < count; first += block) {
      std::array<Vec, block> filtered;
      unroll<block>([&](auto i) { filtered[i] = splat(0.0); });
      for (Size t = 0; t < first + block; t += 2) {  // Two inputs share all but one of their loads.
        const NodeValues* weights = tables.weights.data() + (block + first - t);
        Vec previous_weight = at(weights[-1]);
        unroll<block>([&](auto i) {
          const Vec weight = at(weights[i]);
          filtered[i] =
              mul_add(weight, inputs[t], mul_add(previous_weight, inputs[t + 1], filtered[i]));
          previous_weight = weight;
        });
      }
      unroll<block>([&](auto i) {
        if (first + i >= count) return;
        const Vec error = filtered[i] * at(tables.error_factors[first + i]);
        const Vec mean_coefficient = at(tables.mean_coefficients[first + i]);
        totals = {mul_add(error, error, totals[0]), mul_add(error, mean_coefficient, totals[1]),
                  mul_add(mean_coefficient, mean_coefficient, totals[2])};
      });
    }
    unroll<3>([&](auto i) { store(exact_sums_[i].data() + node, totals[i]); });
  }

  void prepare_remote_past() {
    const Size count = n_ - terms;
    double* means = remote_means_.reserve(count);
    double* logs = remote_logs_.reserve(count);
    fill(logs, count,
         [](auto at) { return fast_log(100.0 / (at.position() + 101.0)) * (1 / ln2); });
    double total = 0;
    for (Size i = 0; i < count; ++i) {
      means[i] = total;
      if (total == 0) logs[i] = 0;  // This gives the remote past no weight.
      total += z_[i];
    }
    fill(means, count, [=](auto at) { return at(means) / maximum(at.position(), 1.0); });
  }

  FRACSPAN_KERNEL void apply_filters() {
    const Tables& tables = Tables::get();
    const Size size = row_stride();
    double* out = filtered_.reserve(rank * size);
    for (Size t = 0; t < size; t += 2 * lanes) {
      std::array<Vec, 2 * rank> totals;
      unroll<2 * rank>([&](auto i) { totals[i] = splat(0.0); });
      const double* current = z_ + terms + t;
      for (Size j = Tables::head; j <= terms; ++j) {
        const std::array samples{load(current - j), load(current - j + lanes)};
        unroll<2 * rank>([&](auto i) {
          totals[i] = mul_add(samples[i % 2], tables.filters[j][i / 2], totals[i]);
        });
      }
      unroll<2 * rank>([&](auto i) { store(out + i / 2 * size + t + i % 2 * lanes, totals[i]); });
      if (t % 1024 == 0) check_interrupt(16384);
    }
  }

  FRACSPAN_NOINLINE void apply_filters_by_fft() {
    const Size fft_size = convolver_.prepare(n_);
    convolver_.cache_input(z_);
    double* out = filtered_.reserve(rank * row_stride());
    double* response = response_.reserve(n_);
    for (Size k = 0; k < rank; ++k) {
      if (!spectra_[k] || spectra_[k]->size != fft_size) {
        spectra_[k] = PlanCache::get_or_create<HurstSpectrum>(fft_size, 0.0, k, [&] {
          return HurstSpectrum{convolver_.filter(terms + 1, [k](double* taps) {
            for (Size j = 0; j <= terms; ++j)
              taps[j] = j < Tables::head ? 0.0 : Tables::get().filters[j][k];
          })};
        });
      }
      convolver_.apply_to_cached_input(*spectra_[k], response);
      std::copy(response + terms, response + n_, out + k * row_stride());
    }
  }

  double objective(double d) const {
    const Tables& tables = Tables::get();
    const NodeValues node_weights = tables.interpolation(d);
    const auto interpolate = [&](const NodeValues& values) {
      Vec total = splat(0.0);
      for (Size i = 0; i < node_weights.size(); i += lanes) {
        total = mul_add(load(&node_weights[i]), load(&values[i]), total);
      }
      return lane_sum(total);
    };
    Sums total{interpolate(exact_sums_[0]), interpolate(exact_sums_[1]),
               interpolate(exact_sums_[2])};
    if (n_ > terms) {
      std::array<double, rank> coefficients;
      for (Size k = 0; k < rank; ++k) coefficients[k] = interpolate(tables.filter_coefficients[k]);
      const Sums truncated_sums =
          truncated_part(d, coefficients, interpolate(tables.recent_mean_coefficient),
                         interpolate(tables.remote_weight));
      for (Size i = 0; i < total.size(); ++i) total[i] += truncated_sums[i];
    }
    check_interrupt(2 * n_);
    const auto n = static_cast<double>(n_);
    const double log_variances =
        interpolate(tables.log_variances[get_exact_count() - 1]) - std::log(1 - 2 * d);
    return n / 2 * std::log((total[0] - total[1] * total[1] / total[2]) / n) + log_variances / 2;
  }

  Sums truncated_part(double d, const std::array<double, rank>& coefficients,
                      double recent_mean_coefficient, double remote_weight) const {
    static_assert(Tables::head == 3);
    return sums<3>(n_ - terms, [=, z = z_ + terms, filtered = filtered_.data(), size = row_stride(),
                                second = d * (d - 1) / 2, means = remote_means_.data(),
                                logs = remote_logs_.data()](auto at) {
      auto error = mul_add(at(z - 2), second, mul_add(at(z - 1), -d, at(z)));
      unroll<rank>(
          [&](auto k) { error = mul_add(at(filtered + k * size), coefficients[k], error); });
      const auto remote = mul_add(fast_exp2(at(logs) * d), -remote_weight, remote_weight);
      error = error - remote * at(means);
      const auto mean_coefficient = recent_mean_coefficient - remote;
      return std::array{error * error, error * mean_coefficient,
                        mean_coefficient * mean_coefficient};
    });
  }

  const double* z_ = nullptr;
  Size n_ = 0;
  std::array<NodeValues, 3> exact_sums_{};
  Convolver convolver_;
  std::array<std::shared_ptr<const HurstSpectrum>, rank> spectra_;
  Buffer<double> response_, filtered_, remote_means_, remote_logs_;
};

}  // namespace fracspan::detail
