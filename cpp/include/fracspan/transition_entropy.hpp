#pragma once

#include "fracspan/detail/mtecm/measure.hpp"

namespace fracspan {

/// The entropy of the state one span ahead, given the present one: a value for each order and span.
class TransitionEntropy final : public detail::MtecmMeasure<TransitionEntropy> {
 public:
  static constexpr const char* name = "transition_entropy";

  explicit TransitionEntropy(const MtecmOptions& options = {}) : MtecmMeasure(options, true) {}

 private:
  Size block_width(Size /*channels*/) const override { return engine().spans(); }

  Columns block_columns(Size /*channels*/) const override {
    Columns block;
    add_span_columns(name, block);
    return block;
  }

  Cause write_block(Size /*channels*/, double* out) override { return engine().within(out); }
};

template <class Derived>
Eigen::VectorXd transition_entropy(const Eigen::DenseBase<Derived>& x,
                                   const MtecmOptions& options = {}) {
  return detail::compute_series_row(TransitionEntropy(options), x);
}

}  // namespace fracspan
