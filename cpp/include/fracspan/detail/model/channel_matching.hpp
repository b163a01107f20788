#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fracspan/detail/common/validation.hpp"

// Matches a caller's channel names and units to a model's.
namespace fracspan::detail::model {

inline std::string_view strip_left(std::string_view text, std::string_view characters) {
  return text.substr(minimum(text.find_first_not_of(characters), text.size()));
}

inline std::string_view strip_right(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

inline std::string_view remove_reference_suffix(std::string_view key) {
  const Size separator_index = key.find_last_of("-_:");
  if (separator_index == std::string_view::npos) return key;
  const std::string_view suffix = strip_left(key.substr(separator_index + 1), " ");
  const std::string_view stem = strip_right(key.substr(0, separator_index), " .");
  for (const char* reference : {"ref", "le", "ar", "av", "avg", "car"}) {
    if (suffix == reference && !stem.empty()) return stem;
  }
  return key;
}

/// The prefix stays where only it identifies the channel, as in "eog left" and "eeg 001".
inline std::string_view remove_type_prefix(std::string_view key) {
  const std::string_view prefix = key.substr(0, key.find_first_of(" _:"));
  const std::string_view stem = strip_left(key.substr(prefix.size()), " _:");
  if (strip_left(stem, "0123456789").empty()) return key;
  for (const char* side : {"l", "r", "left", "right"}) {
    if (stem == side) return key;
  }
  for (const char* type : {"eeg", "seeg", "ecog", "ecg", "ekg", "eog", "emg", "meg", "pol"}) {
    if (prefix == type) return stem;
  }
  return key;
}

/// Returns `name` in ASCII lower case, without padding, a type prefix and a reference suffix.
inline std::string normalize_channel_name(std::string name) {
  for (char& letter : name) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  constexpr std::string_view padding(" .\0", 3);
  const std::string_view key = strip_right(strip_left(name, padding), padding);
  return std::string(remove_type_prefix(remove_reference_suffix(key)));
}

/// Returns the index of `name` in `names`. An exact match takes precedence over a normalized one.
inline Size find_channel(const std::vector<std::string>& names, const std::string& name) {
  const std::string key = normalize_channel_name(name);
  for (const bool is_exact : {true, false}) {
    const auto is_match = [&](const std::string& other) {
      return is_exact ? other == name : normalize_channel_name(other) == key;
    };
    const auto match_count = std::count_if(names.begin(), names.end(), is_match);
    if (match_count > 1) throw_invalid_argument("several channel names match '" + name + "'");
    if (match_count == 1) {
      return static_cast<Size>(std::find_if(names.begin(), names.end(), is_match) - names.begin());
    }
  }
  throw_invalid_argument("the channel names lack the model's channel '" + name + "'");
}

/// A physical quantity, named by its SI unit, and a scale in that unit.
struct UnitScale {
  std::string_view quantity;
  double scale;
};

inline std::optional<UnitScale> parse_unit(std::string_view unit) {
  if (unit == "in/s") return UnitScale{"m/s", 0.0254};
  if (unit == "kg") return std::nullopt;  // A mass, unlike the acceleration "g".
  // The two micro signs are U+00B5 and U+03BC in UTF-8.
  constexpr std::array<std::pair<std::string_view, double>, 10> prefixes{{{"", 1},
                                                                          {"k", 1e3},
                                                                          {"c", 1e-2},
                                                                          {"m", 1e-3},
                                                                          {"u", 1e-6},
                                                                          {"\xc2\xb5", 1e-6},
                                                                          {"\xce\xbc", 1e-6},
                                                                          {"n", 1e-9},
                                                                          {"p", 1e-12},
                                                                          {"f", 1e-15}}};
  for (const auto& [prefix, scale] : prefixes) {
    if (unit.substr(0, prefix.size()) != prefix) continue;
    const std::string_view base = unit.substr(prefix.size());
    if (base == "g") return UnitScale{"m/s^2", 9.80665 * scale};
    if (base == "bar") return UnitScale{"Pa", 1e5 * scale};
    for (const char* quantity :
         {"V", "A", "T", "T/m", "Pa", "N", "m", "m/s", "m/s^2", "S", "W", "Ohm"}) {
      if (base == quantity) return UnitScale{quantity, scale};
    }
  }
  return std::nullopt;
}

/// Returns the factor from `unit` to `target_unit`. It is 1 if either is empty.
inline double get_unit_factor(const std::string& unit, const std::string& target_unit) {
  if (unit.empty() || target_unit.empty() || unit == target_unit) return 1;
  const auto source = parse_unit(unit);
  const auto target = parse_unit(target_unit);
  if (!source || !target || source->quantity != target->quantity) {
    throw_invalid_argument("the unit '" + unit + "' cannot be converted to the model's unit '" +
                           target_unit + "'");
  }
  return source->scale / target->scale;
}

}  // namespace fracspan::detail::model
