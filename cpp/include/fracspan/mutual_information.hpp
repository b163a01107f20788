#pragma once

#include <memory>

#include "fracspan/detail/coupling/measure.hpp"

namespace fracspan {

/// The mutual information between the simultaneous states of each channel pair: one matrix per
/// order.
class MutualInformation final : public detail::CouplingMeasure {
 public:
  static constexpr const char* name = "mutual_information";

  explicit MutualInformation(const CouplingOptions& options = {})
      : CouplingMeasure(name, false, options) {}

  std::unique_ptr<Measure> clone() const override {
    return std::make_unique<MutualInformation>(*this);
  }
};

/// x has a row for each channel. For several orders, use MutualInformation.
template <class Derived>
Eigen::MatrixXd mutual_information(const Eigen::DenseBase<Derived>& x,
                                   CouplingOptions options = {}) {
  detail::require(options.alpha.values.size() == 1, "the number of orders in alpha", "1",
                  options.alpha.values.size());
  options.as_columns = false;
  return detail::pair_matrices(MutualInformation(options), x)[0];
}

}  // namespace fracspan
