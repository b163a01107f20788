#pragma once

#include <array>
#include <cstdint>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/common/series.hpp"

namespace fracspan::detail {

/// The mutual information of a series and its lagged copy. Each sample is split linearly between
/// its two nearest grid nodes, which makes the result a smooth function of the lag.
class LaggedInformation {
 public:
  /// `x` must be finite and not constant.
  void load(const Series& x) {
    size_ = x.size;
    double* fractions = fractions_.reserve(size_);
    std::uint8_t* nodes = nodes_.reserve(size_);
    const double origin = x.low * x.scale;
    const double range = x.high * x.scale - origin;
    for_each_index(size_, [=](Size t) {
      const double position = (node_count - 1) * (x.data[t] * x.scale - origin) / range;
      nodes[t] = static_cast<std::uint8_t>(minimum(position, node_count - 2.0));
      fractions[t] = position - nodes[t];
    });
  }

  FRACSPAN_NOINLINE double compute(Size lag) const {
    const std::array<double, cell_count> joint = sum_weights(lag);
    std::array<double, 2 * node_count> marginals{};
    for (Size cell = 0; cell < cell_count; ++cell) {
      marginals[cell / node_count] += joint[cell];
      marginals[node_count + cell % node_count] += joint[cell];
    }
    const double factor = 1 / static_cast<double>(size_ - lag);
    return compute_entropy_of_weights(marginals.data(), marginals.size(), factor) -
           compute_entropy_of_weights(joint.data(), cell_count, factor);
  }

 private:
  static constexpr Size node_count = 16, cell_count = node_count * node_count;

  std::array<double, cell_count> sum_weights(Size lag) const {
    // A pair's four weights are linear in 1, f, g and f g, whose sums are kept per grid square.
    std::array<std::array<double, 4>, cell_count> moments{};
    for_each_index(size_ - lag, [&, nodes = nodes_.data(), fractions = fractions_.data()](Size t) {
      std::array<double, 4>& square = moments[nodes[t] * node_count + nodes[t + lag]];
      const double f = fractions[t];
      const double g = fractions[t + lag];
      square = {square[0] + 1, square[1] + f, square[2] + g, square[3] + f * g};
    });
    check_interrupt(size_);
    std::array<double, cell_count> joint{};
    for (Size cell = 0; cell + node_count + 1 < cell_count; ++cell) {
      const auto [count, f, g, product] = moments[cell];
      joint[cell] += count - f - g + product;
      joint[cell + 1] += g - product;
      joint[cell + node_count] += f - product;
      joint[cell + node_count + 1] += product;
    }
    return joint;
  }

  Size size_ = 0;
  Buffer<std::uint8_t> nodes_;
  Buffer<double> fractions_;
};

}  // namespace fracspan::detail
