#include <pybind11/numpy.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string_view>
#include <vector>

#include "module.hpp"

namespace fracspan::python {
namespace {

constexpr std::size_t max_cell_length = 48;  // Includes the overrun of fixed-size copies.

char* append(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

#if defined(__SIZEOF_INT128__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define FRACSPAN_HAS_UINT128
__extension__ using Uint128 = unsigned __int128;

constexpr auto powers_of_five = [] {
  std::array<std::uint64_t, 21> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 5 * powers[i - 1];
  return powers;
}();

/// Returns the eight decimal digits of `value` < 10^8, one per byte. Each step splits all digit
/// groups in parallel.
std::uint64_t extract_eight_digits(std::uint64_t value) {
  const std::uint64_t four_digit_groups = value / 10000 | value % 10000 << 32;
  const std::uint64_t hundreds = four_digit_groups * 10486 >> 20 & 0x7f0000007f;
  const std::uint64_t two_digit_groups = hundreds | (four_digit_groups - 100 * hundreds) << 16;
  const std::uint64_t tens = two_digit_groups * 103 >> 10 & 0x000f000f000f000f;
  return tens | (two_digit_groups - 10 * tens) << 8;
}

/// Formats mantissa / 2^negative_exponent, which must be in [1e-4, 1e15) and not a power of two. In
/// that range 128-bit arithmetic is exact, and much faster than std::to_chars.
char* append_fixed_notation(char* out, std::uint64_t mantissa, int negative_exponent) {
  // At this many decimals, adjacent doubles differ by 1 to 10 units in the last place.
  const int decimals = (negative_exponent * 78913 >> 18) + 1;
  const int shift = negative_exponent - decimals + 1;
  const std::uint64_t half_step = powers_of_five[static_cast<std::size_t>(decimals)];
  const Uint128 scaled = Uint128{mantissa} * half_step * 2;
  const auto to_decimal_units = [shift](Uint128 value) {
    return static_cast<std::uint64_t>(value >> shift);
  };
  const std::uint64_t tens = to_decimal_units(scaled + half_step) / 10 * 10;
  const std::uint64_t even_tie =
      (std::uint64_t{1} << (shift - 1)) - 1 + (to_decimal_units(scaled) & 1);
  // Branches here would be unpredictable.
  const std::array candidates{to_decimal_units(scaled + even_tie), tens};
  const std::uint64_t digits = candidates[tens > to_decimal_units(scaled - half_step) ? 1 : 0];

  // The 16 or 17 digits end at byte 24. Fixed-size copies compile to inline moves.
  constexpr std::uint64_t group = 100'000'000, zeros = 0x3030303030303030;
  const std::uint64_t top = digits / group / group;
  const std::uint64_t high = extract_eight_digits(digits / group % group);
  const std::uint64_t low = extract_eight_digits(digits % group);
  const std::array<std::uint64_t, 6> padded{zeros | top << 56, zeros | high, zeros | low};
  const int trailing_zero_bits =
      low != 0 ? __builtin_clzll(low) : 64 + (high != 0 ? __builtin_clzll(high) : 64);
  const char* end = reinterpret_cast<const char*>(padded.data()) + 24;
  const char* point = end - decimals;
  const char* first = end - std::max(top != 0 ? 17 : 16, decimals + 1);
  const char* last = end - std::min(trailing_zero_bits / 8, decimals - 1);
  std::memcpy(out, first, 16);
  out += point - first;
  *out++ = '.';
  std::memcpy(out, point, 24);
  return out + (last - point);
}
#endif

/// Appends the shortest round-trip representation of `value`, in the format of Python's repr.
char* append(char* out, double value) {
  if (std::isnan(value)) return append(out, "NaN");
  const double magnitude = std::abs(value);
#ifdef FRACSPAN_HAS_UINT128
  constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &magnitude, sizeof bits);
  if (magnitude >= 1e-4 && magnitude < 1e15 && bits % hidden_bit != 0) {
    *out = '-';
    return append_fixed_notation(out + (value < 0 ? 1 : 0), hidden_bit + bits % hidden_bit,
                                 1075 - static_cast<int>(bits >> 52));
  }
#endif
  const bool fixed = magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e16);
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  char* end = std::to_chars(out, out + max_cell_length, value, format).ptr;
  const bool is_integer = fixed && static_cast<double>(static_cast<std::int64_t>(value)) == value;
  return is_integer ? append(end, ".0") : end;
}

py::list format_rows(const py::array_t<double>& values, char delimiter) {
  const auto table = values.unchecked<2>();
  std::vector<char> line(static_cast<std::size_t>(table.shape(1)) * max_cell_length + 1);
  py::list rows;
  for (py::ssize_t row = 0; row < table.shape(0); ++row) {
    char* end = line.data();
    for (py::ssize_t column = 0; column < table.shape(1); ++column) {
      if (column != 0) *end++ = delimiter;
      end = append(end, table(row, column));
    }
    rows.append(py::bytes(line.data(), end - line.data()));
  }
  return rows;
}

const Registration register_csv_format("csv_format", [](py::module_& module) {
  module.def("format_rows", format_rows);
});

}  // namespace
}  // namespace fracspan::python
