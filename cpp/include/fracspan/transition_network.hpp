#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "fracspan/detail/mtecm/row_walker.hpp"
#include "fracspan/symbolize.hpp"

namespace fracspan {

/// The observed transitions, sorted by source and then by target.
struct TransitionNetwork {
  States source, target, count;
  std::int64_t states = 0;  ///< The number of possible states, classes^m.
};

/// Counts the transitions between states that are `span` samples apart.
inline TransitionNetwork transition_network(const Samples& x, std::int64_t span = 1,
                                            const MtecmOptions& options = {}) {
  const Size lag = detail::require_count("span", span, 1);
  detail::require(x.channels == 1, "the number of series in x", "1", x.channels);
  detail::require(options.alpha.values.size() == 1, "the number of orders in alpha", "1",
                  options.alpha.values.size());
  Symbolize symbolize(options);
  detail::require_length(x.length, lag + 2);
  detail::Buffer<double> states;
  symbolize.compute(x, states.reserve(x.length));

  const std::uint64_t state_count = detail::require_pattern_count(options.classes, options.m);
  detail::Transitions transitions;
  transitions.reset(1, x.length, lag, state_count);
  detail::convert_to_codes(states.data(), x.length, transitions.get_channel_states(0));
  transitions.count_states();
  transitions.sort_visits();
  std::vector<std::array<detail::Id, 3>> edges;
  detail::RowWalker().walk(
      transitions, detail::SpanGroup<1>{lag, 0},
      [&](const detail::TransitionRow<1>& row) {
        for (Size i = 0; i < row.size; ++i) {
          edges.push_back({transitions.state_of(row.source), transitions.state_of(row.cells[i]),
                           row.counts[row.cells[i]]});
        }
      },
      [] {});
  std::sort(edges.begin(), edges.end(), [](const auto& a, const auto& b) {
    detail::check_interrupt(1);
    return a[0] != b[0] ? a[0] < b[0] : a[1] < b[1];
  });

  const auto extract_field = [&](Size field) {
    States values(static_cast<Eigen::Index>(edges.size()));
    for (Size i = 0; i < edges.size(); ++i) values.data()[i] = edges[i][field];
    return values;
  };
  return {extract_field(0), extract_field(1), extract_field(2),
          static_cast<std::int64_t>(state_count)};
}

template <class Derived>
TransitionNetwork transition_network(const Eigen::DenseBase<Derived>& x, std::int64_t span = 1,
                                     const MtecmOptions& options = {}) {
  return transition_network(Samples::of(detail::materialize(x)), span, options);
}

}  // namespace fracspan
