#pragma once

#include <vector>

#include "fracspan/detail/coupling/pair_layout.hpp"
#include "fracspan/detail/mtecm/measure.hpp"

namespace fracspan {

/// The divergence between the transition probabilities of each channel pair: one matrix per order
/// and span.
class TransitionDivergence final : public detail::MtecmMeasure<TransitionDivergence> {
 public:
  static constexpr const char* name = "transition_divergence";

  explicit TransitionDivergence(const MtecmOptions& options = {}) : MtecmMeasure(options, false) {}

 private:
  Size block_width(Size channels) const override {
    return detail::saturating_product(engine().spans() * channels, channels);
  }

  Cause write_block(Size /*channels*/, double* out) override {
    engine().divergences(out);
    return Cause::none;
  }
};

/// x has a row for each channel. Entry (i, j) of each matrix is D(i || j).
template <class Derived>
std::vector<Eigen::MatrixXd> transition_divergence(const Eigen::DenseBase<Derived>& x,
                                                   const MtecmOptions& options = {}) {
  return detail::pair_matrices(TransitionDivergence(options), x);
}

}  // namespace fracspan
