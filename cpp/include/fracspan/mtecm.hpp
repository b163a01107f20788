#pragma once

#include "fracspan/detail/mtecm/measure.hpp"

namespace fracspan {

/// For each order: the entropies within channels by span, then the divergences between them.
class Mtecm final : public detail::MtecmMeasure<Mtecm> {
 public:
  static constexpr const char* name = "mtecm";

  explicit Mtecm(const MtecmOptions& options = {}) : MtecmMeasure(options, false) {}

 private:
  Size block_width(Size /*channels*/) const override { return 2 * engine().spans(); }

  Cause write_block(Size /*channels*/, double* out) override {
    return engine().within_and_between(out, out + engine().spans());
  }
};

/// Each vector has one value per order and span.
struct Components {
  Eigen::VectorXd within, between, total;
};

/// x has a row for each channel.
template <class Derived>
Components mtecm(const Eigen::DenseBase<Derived>& x, const MtecmOptions& options = {}) {
  const Eigen::VectorXd row = Mtecm(options)(x);
  const auto spans = static_cast<Eigen::Index>(options.spans.size());
  const auto blocks = row.reshaped(2 * spans, row.size() / (2 * spans));
  Components components{blocks.topRows(spans).reshaped(), blocks.bottomRows(spans).reshaped(), {}};
  components.total = components.within + components.between;
  return components;
}

}  // namespace fracspan
