#pragma once

#include <string>
#include <vector>

#include "fracspan/detail/mtecm/measure.hpp"

namespace fracspan {

/// The feature vector of MTECM-FOSS. For each order: the entropies within channels, the
/// divergences between them if there are several, and the amplitude of each coordinate.
class MtecmFeatures final : public detail::MtecmMeasure<MtecmFeatures> {
 public:
  static constexpr const char* name = "mtecm_features";

  explicit MtecmFeatures(const MtecmOptions& options = {})
      : MtecmMeasure(options, options.per_channel, options.amplitude != Amplitude::none),
        amplitude_(options.amplitude) {}

 private:
  Size entropy_count(Size channels) const { return engine().spans() * (channels > 1 ? 2 : 1); }

  Size block_width(Size channels) const override {
    return entropy_count(channels) + (amplitude_ == Amplitude::none ? 0 : engine().dimension());
  }

  Columns block_columns(Size channels) const override {
    Columns block;
    add_span_columns("within", block);
    if (channels > 1) add_span_columns("between", block);
    const char* stem = amplitude_ == Amplitude::variance ? "variance" : "log_variance";
    for (Size j = 1; amplitude_ != Amplitude::none && j <= engine().dimension(); ++j) {
      block.push_back(detail::make_numbered_column(stem, "coordinate", j));
    }
    return block;
  }

  Cause write_block(Size channels, double* out) override {
    const Cause cause = channels > 1 ? engine().within_and_between(out, out + engine().spans())
                                     : engine().within(out);
    return detail::first_cause(
        cause, engine().amplitudes().write(amplitude_, out + entropy_count(channels)));
  }

  Amplitude amplitude_;
};

/// x is a vector, or has a row for each channel.
template <class Derived>
Eigen::VectorXd mtecm_features(const Eigen::DenseBase<Derived>& x,
                               const MtecmOptions& options = {}) {
  return MtecmFeatures(options)(x);
}

/// The columns of mtecm_features. With per_channel they begin "ch1_", "ch2_", ..., and with several
/// orders "alpha0.1_" and so on.
inline std::vector<std::string> mtecm_feature_names(std::int64_t channels = 1,
                                                    const MtecmOptions& options = {}) {
  const Size count = detail::require_count("channels", channels, 1);
  return get_column_names(MtecmFeatures(options).columns(count), count);
}

}  // namespace fracspan
