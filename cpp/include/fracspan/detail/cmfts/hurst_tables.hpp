#pragma once

#include <array>
#include <cmath>

#include "fracspan/detail/fft/differencer.hpp"

namespace fracspan::detail {

/// The terms of the likelihood of fractional noise that depend on its order d, at 16 Chebyshev
/// nodes between 0 and 0.5. They are so smooth in d that the interpolating polynomial is accurate
/// to 1e-10.
struct HurstTables {
  static constexpr Size nodes = 16, terms = 100;
  /// After its `head` first taps, the filter of any d is a linear combination of `rank` fixed ones,
  /// to 1e-9.
  static constexpr Size head = 3, rank = 6;
  /// Rows of zeros around the weights, for loops that take this many samples at once.
  static constexpr Size margin = 8;
  using NodeValues = std::array<double, nodes>;

  NodeValues orders{}, barycentric{};

  // The best predictor from k samples has the coefficients -w_j b_(k-j) / b_k, where b are the
  // partial sums of the weights w. So one filter gives all the errors, with no Levinson steps.
  std::array<NodeValues, terms + 2 * margin> weights{};
  std::array<NodeValues, terms> partial_sums{};
  /// 1 / b_k, and the coefficient of the mean in the prediction, over the error's sd.
  std::array<NodeValues, terms> error_factors{}, mean_coefficients{};
  /// Summed up to each k, and plus ln(1 - 2d), which takes out the pole of the first variance.
  std::array<NodeValues, terms> log_variances{};

  // Predictors from more samples share one filter.
  std::array<std::array<double, rank>, terms + 1> filters{};
  std::array<NodeValues, rank> filter_coefficients{};
  NodeValues recent_mean_coefficient{}, remote_weight{};

  static const HurstTables& get() {
    static const HurstTables tables;
    return tables;
  }

  /// The dot product of these with values at the nodes is the value at d.
  NodeValues interpolation(double d) const {
    NodeValues node_weights;
    // On a node, the tiny term leaves that one all the weight. Elsewhere it is lost in rounding.
    fill(node_weights.data(), nodes,
         [&, d](auto at) { return at(barycentric.data()) / ((d - at(orders.data())) + 1e-100); });
    const double factor = 1 / sum(nodes, [&](auto at) { return at(node_weights.data()); });
    for (double& weight : node_weights) weight *= factor;
    return node_weights;
  }

 private:
  using Filter = std::array<double, terms + 1>;

  HurstTables() {
    find_filters();
    for (Size node = 0; node < nodes; ++node) {
      orders[node] = chebyshev_order(node, nodes);
      barycentric[node] = (node % 2 == 0 ? 1 : -1) * std::sin(angle(node, nodes));
      tabulate(node);
    }
  }

  static double angle(Size i, Size count) {
    return pi * (static_cast<double>(i) + 0.5) / static_cast<double>(count);
  }
  static double chebyshev_order(Size i, Size count) { return (1 - std::cos(angle(i, count))) / 4; }

  static Filter compute_weights(double d) {
    Filter w;
    compute_difference_weights(d, w.size(), w.data());
    return w;
  }

  double project_onto_filter(Size filter, const Filter& w) const {
    double total = 0;
    for (Size j = head; j <= terms; ++j) total += filters[j][filter] * w[j];
    return total;
  }

  /// An orthonormal basis of the tails of a few orders' weights.
  void find_filters() {
    for (Size k = 0; k < rank; ++k) {
      Filter w = compute_weights(chebyshev_order(k, rank));
      for (Size pass = 0; pass < 2 * k; ++pass) {  // Twice, as the tails are nearly parallel.
        const double projection = project_onto_filter(pass % k, w);
        for (Size j = head; j <= terms; ++j) w[j] -= projection * filters[j][pass % k];
      }
      const double norm = std::sqrt(dot(&w[head], &w[head], w.size() - head));
      for (Size j = head; j <= terms; ++j) filters[j][k] = w[j] / norm;
    }
  }

  void tabulate(Size node) {
    const double d = orders[node];
    const Filter w = compute_weights(d);
    const double gamma = std::tgamma(1 - d);
    double variance = std::tgamma(1 - 2 * d) / (gamma * gamma);
    double mean_coefficient = 1;
    double partial = 0;
    double logs = std::log1p(-2 * d);
    for (Size k = 0; k < terms; ++k) {
      weights[margin + k][node] = w[k];
      partial_sums[k][node] = partial += w[k];
      error_factors[k][node] = 1 / (partial * std::sqrt(variance));
      mean_coefficients[k][node] = mean_coefficient / std::sqrt(variance);
      log_variances[k][node] = logs += std::log(variance);
      const double kappa = d / (static_cast<double>(k) + 1 - d);
      mean_coefficient *= 1 - kappa;
      variance *= 1 - kappa * kappa;
    }
    for (Size k = 0; k < rank; ++k) filter_coefficients[k][node] = project_onto_filter(k, w);
    recent_mean_coefficient[node] = partial + w[terms];
    remote_weight[node] = -100 * w[terms] / d;
  }
};

}  // namespace fracspan::detail
