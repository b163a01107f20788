#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "fracspan/detail/common/log_base.hpp"
#include "fracspan/detail/counting/ordinal_patterns.hpp"
#include "fracspan/detail/counting/symbol_ids.hpp"
#include "fracspan/detail/mtecm/relative_entropy.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

struct OrdinalTransitionOptions {
  std::int64_t order = 3;  ///< From 2 to 18.
  std::int64_t delay = 1;
  Spans spans = 10;
  bool normalize = false;  ///< Divide by ln(order!).
  Estimator estimator = Estimator::plugin;
  bool relative_to_chance = false;  ///< Divide by the expected value for randomly paired patterns.
  std::optional<double> base;       ///< The logarithm base; e by default.
};

/// The entropy of the ordinal pattern one span ahead, given the present one: a value per span.
class OrdinalTransitionEntropy final : public detail::SeriesMeasure<OrdinalTransitionEntropy> {
 public:
  static constexpr const char* name = "ordinal_transition_entropy";

  explicit OrdinalTransitionEntropy(const OrdinalTransitionOptions& options = {})
      : patterns_(options.order, options.delay),
        spans_(options.spans),
        is_relative_(
            detail::validate_relative_to_chance(options.relative_to_chance, options.estimator)),
        divisor_(detail::get_nats_per_unit(options.base)),
        within_(options.estimator, patterns_.pattern_count()),
        relative_(patterns_.pattern_count()) {
    if (options.normalize) divisor_ = std::log(static_cast<double>(patterns_.pattern_count()));
  }

  Size min_length() const override { return patterns_.window() + spans_.max_lag() + 1; }
  double nanoseconds_per_sample() const override {
    return 2 + static_cast<double>(spans_.size()) / 2;
  }

 private:
  /// Substitutes for a counter in OrdinalPatterns::add, and stores the codes.
  struct CodeWriter {
    double* codes;

    template <class Code>
    void add(Size count, Code code) const {
      detail::fill(codes, count, code);
    }
  };

  Size series_column_count(Size /*length*/) const override { return spans_.size(); }

  Columns series_columns() const override {
    Columns columns;
    spans_.for_each(
        [&](Size span) { columns.push_back(detail::make_numbered_column(name, "span", span)); });
    return columns;
  }

  Cause compute_series(const detail::Series& x, double* out) override {
    const Size span_count = spans_.size();
    if (x.is_constant()) return fill_zero(out, span_count);
    count_patterns(x);
    if (is_relative_) {
      return relative_.compute(transitions_, spans_, [](Size /*channel*/) { return false; }, out);
    }
    within_.compute(transitions_, spans_, out);
    for (Size i = 0; i < span_count; ++i) out[i] /= divisor_;
    return Cause::none;
  }

  void count_patterns(const detail::Series& x) {
    const Size window_count = x.size - patterns_.window() + 1;
    CodeWriter writer{codes_.reserve(window_count)};
    patterns_.add(x.data, x.size, writer);
    std::uint64_t code_count = patterns_.pattern_count();
    if (code_count > std::uint64_t{1} << 32) {  // Transitions stores 32-bit codes.
      detail::Id* ids = ids_.reserve(window_count);
      detail::assign_symbol_ids(writer.codes, window_count, index_, ids);
      std::copy_n(ids, window_count, writer.codes);
      code_count = window_count;
    }
    transitions_.reset(1, window_count, spans_.max_lag(), code_count);
    detail::convert_to_codes(writer.codes, window_count, transitions_.get_channel_states(0));
    transitions_.count_states();
  }

  detail::OrdinalPatterns patterns_;
  Spans spans_;
  bool is_relative_;
  double divisor_;
  detail::WithinEntropy within_;
  detail::RelativeEntropy relative_;
  detail::Transitions transitions_;
  detail::KeyIndex<std::uint64_t> index_;
  detail::Buffer<detail::Id> ids_;
  detail::Buffer<double> codes_;
};

template <class Derived>
Eigen::VectorXd ordinal_transition_entropy(const Eigen::DenseBase<Derived>& x,
                                           const OrdinalTransitionOptions& options = {}) {
  return detail::compute_series_row(OrdinalTransitionEntropy(options), x);
}

}  // namespace fracspan
