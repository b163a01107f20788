#pragma once

#include "fracspan/detail/mtecm/engine.hpp"
#include "fracspan/detail/parallel/parallel_channels.hpp"
#include "fracspan/measure.hpp"

namespace fracspan::detail {

/// A measure that writes one block of values for each order: for the whole case, or for each
/// channel separately.
class MtecmBase : public Measure {
 public:
  Size column_count(Size channels, Size /*length*/) const final {
    const Size group_channel_count = per_channel_ ? 1 : channels;
    return saturating_product((per_channel_ ? channels : 1) * engine_.orders(),
                              block_width(group_channel_count));
  }
  Size min_length() const final { return engine_.min_length(); }
  double nanoseconds_per_sample() const final { return engine_.nanoseconds_per_sample(); }

 protected:
  MtecmBase(const MtecmOptions& options, bool per_channel, bool needs_amplitudes = false)
      : engine_(options, needs_amplitudes), orders_(options.alpha), per_channel_(per_channel) {}

  virtual Size block_width(Size channels) const = 0;
  virtual Columns block_columns(Size /*channels*/) const { return {}; }
  virtual Cause write_block(Size channels, double* out) = 0;

  void add_span_columns(const char* stem, Columns& block) const {
    engine_.span_list().for_each(
        [&](Size span) { block.push_back(make_numbered_column(stem, "span", span)); });
  }

  MtecmEngine& engine() { return engine_; }
  const MtecmEngine& engine() const { return engine_; }

 private:
  Columns describe_columns(Size channels) const final {
    Columns case_columns;
    for (const double alpha : orders_.values) {
      for (Column column : block_columns(per_channel_ ? 1 : channels)) {
        if (orders_.values.size() > 1) column.stem.insert(0, "alpha" + format_number(alpha) + '_');
        column.parameters.emplace_back("alpha", alpha);
        case_columns.push_back(std::move(column));
      }
    }
    return per_channel_ ? repeat_per_channel(case_columns, channels) : case_columns;
  }

  Cause compute_case(const Samples& x, double* out) final {
    const Size group_channel_count = per_channel_ ? 1 : x.channels;
    const Size block = block_width(group_channel_count);
    const Size values = block * engine_.orders();
    Cause cause = Cause::none;
    for (Size first = 0; first < x.channels; first += group_channel_count, out += values) {
      if (per_channel_) {
        const auto parallel_cause = compute_channels_in_parallel<Measure>(*this, x, first, out);
        if (parallel_cause) return first_cause(cause, *parallel_cause);
      }
      Samples channel_group = x;
      channel_group.data = x.address(first, 0);
      channel_group.channels = group_channel_count;
      const auto read = [&](Size channel) { return read_channel(channel_group, channel); };
      for (Size order = 0; order < engine_.orders(); ++order) {
        const Cause load_cause = engine_.load(channel_group, order, read);
        cause = first_cause(cause, load_cause);
        if (load_cause == Cause::gap) {
          fill_undefined(Cause::gap, out, values);
          break;
        }
        cause = first_cause(cause, write_block(group_channel_count, out + order * block));
      }
    }
    return cause;
  }

  MtecmEngine engine_;
  Orders orders_;
  bool per_channel_;
};

/// Separate from MtecmBase, whose code is then compiled once for all measures.
template <class Derived>
class MtecmMeasure : public MtecmBase {
 public:
  std::unique_ptr<Measure> clone() const final {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }

 protected:
  using MtecmBase::MtecmBase;
};

}  // namespace fracspan::detail
