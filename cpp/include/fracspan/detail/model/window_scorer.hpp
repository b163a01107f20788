#pragma once

#include <algorithm>
#include <utility>

#include "fracspan/detail/model/feature_map.hpp"
#include "fracspan/detail/model/linear_head.hpp"
#include "fracspan/detail/model/ranks.hpp"

namespace fracspan::detail::model {

/// Computes the logits, the regression output or the anomaly score of one window.
class WindowScorer {
 public:
  explicit WindowScorer(const Parameters& p) : features_(p) {
    validate_heads(p, features_.column_count(), features_.ranked_column_count());
  }

  /// The channels of the last window.
  const ConditionedChannels& channels() const { return features_.channels(); }

  /// Returns one value per class, or one value. They are valid until the next call.
  const double* score(const Parameters& p, const Samples& x) {
    float* row = features_.compute(p, x);
    if (!std::exchange(warm_up_.is_done, true)) features_.warm_up(p, x.length);
    double* outputs = outputs_.reserve(p.output_count());
    if (p.has_task(Task::novelty)) {
      *outputs = compute_anomaly_score(p, row, outputs);
    } else {
      apply_head(p, 0, row, outputs);
    }
    return outputs;
  }

 private:
  /// A copy has empty scratch space, so it must warm up again.
  struct WarmUpFlag {
    bool is_done = false;
    WarmUpFlag() = default;
    WarmUpFlag(const WarmUpFlag& /*other*/) {}
    WarmUpFlag& operator=(const WarmUpFlag&) = delete;
  };

  /// Ranks `row` in place, and returns its squared norm after standardization.
  double apply_head(const Parameters& p, Size head, float* row, double* outputs) const {
    const Size ranked_count = features_.ranked_column_count();
    convert_to_ranks(p.knots.data() + head * rank_knot_count * ranked_count, ranked_count,
                     p.rank_overshoot, row + p.state_column_count());
    return compute_head_outputs(p, head, row, outputs);
  }

  /// Returns the minimum over the heads of the squared norm that their directions leave
  /// unexplained.
  double compute_anomaly_score(const Parameters& p, float* row, double* outputs) {
    const Size ranked_count = features_.ranked_column_count();
    float* measures = row + p.state_column_count();
    float* unranked = unranked_.reserve(ranked_count);
    std::copy_n(measures, ranked_count, unranked);
    double min_score = infinity;
    for (Size head = 0; head < p.head_count(); ++head) {
      if (head != 0) std::copy_n(unranked, ranked_count, measures);
      const double squared_norm = apply_head(p, head, row, outputs);
      const double residual = maximum(squared_norm - dot(outputs, outputs, p.output_count()), 0.0);
      min_score = minimum(min_score, residual * p.head_factors[head]);
    }
    if (channels().count_unusable() != 0) return infinity;
    // The sampling variance of the features is inversely proportional to the window's length.
    const double length_ratio =
        static_cast<double>(channels().length()) / static_cast<double>(p.min_length);
    return p.min_usable_length != 0 && length_ratio < 1 ? min_score * length_ratio : min_score;
  }

  FeatureMap features_;
  WarmUpFlag warm_up_;
  Buffer<double> outputs_;
  Buffer<float> unranked_;
};

/// The evenly spaced windows that cover a case that is longer than the model accepts.
struct CaseWindows {
  Size case_length, window_length, count = 1;

  CaseWindows(const Parameters& p, Size length) : case_length(length), window_length(length) {
    const auto max_length = static_cast<Size>(p.max_usable_length);
    if (max_length == 0 || length <= max_length) return;
    window_length = max_length;
    // An excess of up to 1/16 of a window does not justify another window.
    count = ceil_div(length - window_length / 16, window_length);
  }

  Size get_start(Size index) const {
    if (index == 0) return 0;
    return static_cast<Size>(std::uint64_t{case_length - window_length} * index / (count - 1));
  }
};

}  // namespace fracspan::detail::model
