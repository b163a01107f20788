#pragma once

#include <string>
#include <variant>

#include "fracspan/detail/neighbors/coarse_grainer.hpp"
#include "fracspan/dispersion_entropy.hpp"
#include "fracspan/fuzzy_entropy.hpp"
#include "fracspan/parameter_lists.hpp"
#include "fracspan/permutation_entropy.hpp"
#include "fracspan/sample_entropy.hpp"

namespace fracspan {

struct MultiscaleOptions {
  Scales scales = 10;
  /// The options' type chooses the measure: sample, dispersion, permutation or fuzzy entropy.
  std::variant<TemplateOptions, DispersionOptions, PermutationOptions, FuzzyOptions> measure;
  bool refined = false;    ///< Sum the counts over all block offsets.
  bool composite = false;  ///< Average the entropies of all block offsets, unless `refined`.
};

/// The entropy of the coarse-grained series (means of consecutive blocks) at each scale. The
/// tolerance or class thresholds come from the original series.
class MultiscaleEntropy final : public detail::SeriesMeasure<MultiscaleEntropy> {
 public:
  static constexpr const char* name = "multiscale_entropy";

  explicit MultiscaleEntropy(const MultiscaleOptions& options = {})
      : scales_(options.scales),
        every_offset_(options.refined || options.composite),
        refined_(options.refined),
        coarse_grainer_(every_offset_),
        accumulator_(std::visit(
            [](const auto& measure_options) { return make_accumulator(measure_options); },
            options.measure)),
        min_block_count_(std::visit(
            [](const auto& accumulator) { return accumulator.min_length(); }, accumulator_)) {}

  Size min_length() const override {
    const Size scale = scales_.max_lag();
    const Size blocks_length = detail::saturating_product(scale, min_block_count_);
    return every_offset_ ? detail::maximum(blocks_length, blocks_length + scale - 1)
                         : blocks_length;
  }

  void require_length(Size length) const override {
    if (std::holds_alternative<detail::FuzzyEntropyAccumulator>(accumulator_)) {
      detail::FuzzyEntropyAccumulator::require_max_length(length);
    }
    if (length >= min_length()) return;
    const Size max_scale =
        every_offset_ ? (length + 1) / (min_block_count_ + 1) : length / min_block_count_;
    detail::throw_invalid_argument(
        "the series is too short: scale " + std::to_string(scales_.max_lag()) + " needs at least " +
        std::to_string(min_length()) + " samples, and the largest scale for " +
        std::to_string(length) + " is " + std::to_string(max_scale));
  }

  double nanoseconds_per_sample() const override {
    const double passes = every_offset_ ? static_cast<double>(scales_.size()) : 3;
    return passes *
           std::visit(
               [](const auto& accumulator) { return accumulator.nanoseconds_per_sample() + 1; },
               accumulator_);
  }

 private:
  using Accumulator =
      std::variant<detail::SampleEntropyAccumulator, detail::DispersionEntropyAccumulator,
                   detail::PermutationEntropyAccumulator, detail::FuzzyEntropyAccumulator>;

  static Accumulator make_accumulator(const TemplateOptions& options) {
    return detail::SampleEntropyAccumulator(options);
  }
  static Accumulator make_accumulator(const DispersionOptions& options) {
    return detail::DispersionEntropyAccumulator(options);
  }
  static Accumulator make_accumulator(const PermutationOptions& options) {
    return detail::PermutationEntropyAccumulator(options);
  }
  static Accumulator make_accumulator(const FuzzyOptions& options) {
    return detail::FuzzyEntropyAccumulator(options);
  }

  Size series_column_count(Size /*length*/) const override { return scales_.size(); }

  Columns series_columns() const override {
    Columns result;
    scales_.for_each(
        [&](Size scale) { result.push_back(detail::make_numbered_column(name, "scale", scale)); });
    return result;
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    if (x.is_constant()) return fill_zero(out, scales_.size());
    coarse_grainer_.load(x);
    std::visit([&](auto& accumulator) { accumulator.fit(x, x.scale); }, accumulator_);
    Cause cause = Cause::none;
    scales_.for_each([&](Size scale) {
      cause = detail::first_cause(cause, compute_scale(scale, x.size, out++));
    });
    return cause;
  }

  /// Writes the mean entropy over the offsets or, if `refined_`, the entropy of their summed
  /// counts.
  Cause compute_scale(Size scale, Size length, double* out) {
    const Size offset_count = every_offset_ ? scale : 1;
    const Size offsets_per_entropy = refined_ ? offset_count : 1;
    Cause cause = Cause::none;
    double total = 0;
    Size added_count = 0;
    coarse_grainer_.for_each_offset(scale, [&](const double* means, Size count) {
      std::visit(
          [&](auto& accumulator) {
            if (added_count % offsets_per_entropy == 0)
              accumulator.reset(refined_ ? length : count);
            accumulator.add({means, count});
            if (++added_count % offsets_per_entropy != 0) return;
            cause = detail::first_cause(cause, accumulator.write(out));
            total += *out;
          },
          accumulator_);
    });
    *out = refined_ ? total : total / static_cast<double>(offset_count);
    return cause;
  }

  Scales scales_;
  bool every_offset_, refined_;
  detail::CoarseGrainer coarse_grainer_;
  Accumulator accumulator_;
  Size min_block_count_;
};

template <class Derived>
Eigen::VectorXd multiscale_entropy(const Eigen::DenseBase<Derived>& x,
                                   const MultiscaleOptions& options = {}) {
  return detail::compute_series_row(MultiscaleEntropy(options), x);
}

}  // namespace fracspan
