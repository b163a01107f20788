#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "fracspan/detail/common/length_limit.hpp"
#include "fracspan/detail/neighbors/neighbor_sets.hpp"
#include "fracspan/sample_entropy.hpp"

namespace fracspan {

struct MultivariateSampleOptions {
  std::int64_t m = 2;  ///< The embedding dimension of each channel, at most 1024.
  /// The tolerance in standard deviations, at most 2. By default 0.2 per channel, up to 2.
  std::optional<double> r;
  std::optional<double> tolerance;  ///< The tolerance in the signal's unit; overrides `r`.
  std::int64_t delay = 1;           ///< The embedding delay in samples.
  std::optional<double> base;       ///< The logarithm base; e by default.
};

/// Ahmed and Mandic's sample entropy of the concatenated templates of all channels.
class MultivariateSampleEntropy final : public detail::Cloneable<MultivariateSampleEntropy> {
 public:
  static constexpr const char* name = "multivariate_sample_entropy";

  explicit MultivariateSampleEntropy(const MultivariateSampleOptions& options = {})
      : options_(options),
        m_(detail::validate_template_options(TemplateOptions{
            options.m, options.r.value_or(0), options.tolerance, options.base, options.delay})),
        delay_(static_cast<Size>(options.delay)),
        nats_per_unit_(detail::get_nats_per_unit(options.base)) {}

  Size column_count(Size /*channels*/, Size /*length*/) const override { return 1; }
  Size min_length() const override { return detail::get_length_for_templates(options_, 2); }
  double nanoseconds_per_sample() const override { return 200; }

  void require_length(Size length) const override {
    Measure::require_length(length);
    detail::require_quadratic_length(name, length);
  }

 private:
  struct MatchFractions {
    double shorter, longer;
  };

  Columns describe_columns(Size /*channels*/) const override { return {{name}}; }

  Cause compute_case(const Samples& x, double* out) override {
    // The k extensions of the templates are pooled, so the time is quadratic in k n.
    const Size value_count = detail::saturating_product(x.channels, x.length);
    detail::require_quadratic_length("multivariate_sample_entropy, over all channels,",
                                     value_count);
    double* values = values_.reserve(value_count);
    Size constant_count = 0;
    for (Size channel = 0; channel < x.channels; ++channel) {
      const detail::Series series = read_channel(x, channel);
      if (!series.finite) return fill_undefined(Cause::gap, out, 1);
      constant_count += series.is_constant() ? 1 : 0;
      write_comparison_values(series, values + channel * x.length);
    }
    if (constant_count == x.channels) return fill_zero(out, 1);
    if (constant_count != 0 && !options_.tolerance) return fill_undefined(Cause::flat, out, 1);
    const double default_r = detail::minimum(0.2 * static_cast<double>(x.channels), 2.0);
    sets_.load(values, value_count);
    neighbors_.find(sets_.sorted(), options_.tolerance.value_or(options_.r.value_or(default_r)), 0);
    return detail::write_sample_entropy(compute_fractions(x.channels, x.length), nats_per_unit_,
                                        out);
  }

  void write_comparison_values(const detail::Series& x, double* values) const {
    if (options_.tolerance || x.is_constant()) {
      std::copy_n(x.data, x.size, values);
      return;
    }
    const detail::MeanAndDeviation statistics(x);
    statistics.center(x.data, x.size, values, 1 / statistics.sd);
  }

  /// Writes the offsets in values_ of the coordinates of a template in which `extended_channel` has
  /// one more sample.
  void write_offsets(Size channels, Size length, Size extended_channel, Size* offsets) const {
    for (Size channel = 0; channel < channels; ++channel) {
      for (Size d = 0; d < m_ + (channel == extended_channel ? 1 : 0); ++d) {
        *offsets++ = channel * length + d * delay_;
      }
    }
  }

  MatchFractions compute_fractions(Size channels, Size length) {
    template_count_ = length - m_ * delay_;
    row_.reset(template_count_);
    const Size dimension = channels * m_;
    Size* first = offsets_.reserve(2 * (dimension + 1));
    Size* second = first + dimension + 1;
    write_offsets(channels, length, channels, first);
    const std::uint64_t shorter_count = count_matches(first, first, dimension);
    std::uint64_t longer_count = 0;
    for (Size p = 0; p < channels && shorter_count != 0; ++p) {
      write_offsets(channels, length, p, first);
      longer_count += count_matches(first, first, dimension + 1);
      for (Size q = p + 1; q < channels; ++q) {
        write_offsets(channels, length, q, second);
        longer_count += count_matches(first, second, dimension + 1);
      }
    }
    const auto divide_by_pairs = [](std::uint64_t match_count, Size count) {
      return 2 * static_cast<double>(match_count) / static_cast<double>(count * (count - 1));
    };
    return {divide_by_pairs(shorter_count, template_count_),
            divide_by_pairs(longer_count, channels * template_count_)};
  }

  /// Counts the matching pairs between two sets of templates, or within one if they are the same.
  std::uint64_t count_matches(const Size* query_offsets, const Size* offsets, Size dimension) {
    std::uint64_t total = 0;
    for (Size i = 0; i < template_count_; ++i) {
      const Size first = query_offsets == offsets ? i + 1 : 0;
      row_.fill(template_count_ - first);
      Size d = 0;
      while (d < dimension &&
             sets_.intersect(neighbors_, query_offsets[d] + i, offsets[d] + first, row_)) {
        ++d;
      }
      if (d == dimension) total += row_.count();
      detail::check_interrupt((d + 1) * row_.word_count());
    }
    return total;
  }

  MultivariateSampleOptions options_;
  Size m_, delay_, template_count_ = 0;
  double nats_per_unit_;
  detail::NeighborSets sets_;
  detail::Neighbors neighbors_;
  detail::BitRow row_;
  detail::Buffer<double> values_;
  detail::Buffer<Size> offsets_;
};

/// x has a row for each channel.
template <class Derived>
double multivariate_sample_entropy(const Eigen::DenseBase<Derived>& x,
                                   const MultivariateSampleOptions& options = {}) {
  return MultivariateSampleEntropy(options)(x)[0];
}

}  // namespace fracspan
