#pragma once

#include <memory>
#include <vector>

#include "fracspan/detail/coupling/measure.hpp"

namespace fracspan {

/// Schreiber's (2000) transfer entropy: the information that one channel's state carries about
/// another's state one span later, given the latter's current state. One matrix per order and span.
class TransferEntropy final : public detail::CouplingMeasure {
 public:
  static constexpr const char* name = "transfer_entropy";

  explicit TransferEntropy(const CouplingOptions& options = {})
      : CouplingMeasure(name, true, options) {}

  std::unique_ptr<Measure> clone() const override {
    return std::make_unique<TransferEntropy>(*this);
  }
};

/// x has a row for each channel. Entry (i, j) of each matrix is from i to j.
template <class Derived>
std::vector<Eigen::MatrixXd> transfer_entropy(const Eigen::DenseBase<Derived>& x,
                                              CouplingOptions options = {}) {
  options.as_columns = false;
  return detail::pair_matrices(TransferEntropy(options), x);
}

}  // namespace fracspan
