#pragma once

#include <cstdint>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "fracspan/detail/common/base.hpp"

namespace fracspan {

/// Describes one value of a measure's output row.
struct Column {
  using Parameters =
      std::vector<std::pair<const char*, std::variant<std::int64_t, double, std::string>>>;

  std::string stem;             ///< The name without a channel prefix.
  Parameters parameters;        ///< What distinguishes it within the measure, such as the span.
  std::optional<Size> channel;  ///< Empty if the column combines all channels.
  std::optional<Size> partner;  ///< The second channel of a pair.
  bool directed = false;        ///< Whether the pair is ordered, `channel` to `partner`.

  Column(std::string name, Parameters column_parameters = {})
      : stem(std::move(name)), parameters(std::move(column_parameters)) {}

  /// Returns the full name. With only one channel, the channel prefix is omitted.
  std::string name(const std::vector<std::string>& channels) const {
    if (channel && partner) {
      return channels[*channel] + (directed ? "_to_" : "_") + channels[*partner] + '_' + stem;
    }
    return channel && channels.size() > 1 ? channels[*channel] + '_' + stem : stem;
  }
};

using Columns = std::vector<Column>;

/// Returns the full name of each column. Unnamed channels are "ch1", "ch2", ...
inline std::vector<std::string> get_column_names(const Columns& columns, Size channels,
                                                 std::vector<std::string> channel_names = {}) {
  while (channel_names.size() < channels) {
    channel_names.push_back("ch" + std::to_string(channel_names.size() + 1));
  }
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name(channel_names));
  return names;
}

namespace detail {

inline std::string format_number(double value, int digits = 12) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  stream.precision(digits);
  stream << value;
  return stream.str();
}

/// Returns a column such as "within_3", for stem "within" and index 3.
inline Column make_numbered_column(const std::string& stem, const char* parameter, Size index) {
  return {stem + '_' + std::to_string(index), {{parameter, static_cast<std::int64_t>(index)}}};
}

/// Returns `columns` repeated for each channel.
inline Columns repeat_per_channel(const Columns& columns, Size channels) {
  Columns repeated;
  repeated.reserve(columns.size() * channels);
  for (Size channel = 0; channel < channels; ++channel) {
    for (const Column& column : columns) repeated.emplace_back(column).channel = channel;
  }
  return repeated;
}

/// Returns `columns` repeated for each pair of distinct channels, in row-major order. If not
/// `directed`, only pairs above the diagonal are included.
inline Columns repeat_per_pair(const Columns& columns, Size channels, bool directed) {
  Columns repeated;
  for (Size channel = 0; channel < channels; ++channel) {
    for (Size partner = directed ? 0 : channel; partner < channels; ++partner) {
      if (partner == channel) continue;
      for (Column column : columns) {
        column.channel = channel;
        column.partner = partner;
        column.directed = directed;
        repeated.push_back(std::move(column));
      }
    }
  }
  return repeated;
}

}  // namespace detail
}  // namespace fracspan
