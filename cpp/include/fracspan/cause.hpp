#pragma once

#include <cstdint>

namespace fracspan {

/// Why a result holds a value that is undefined or infinite.
enum class Cause : std::uint8_t {
  none,
  gap,
  too_short,
  flat,
  no_match,
  no_longer_match,
  out_of_range,
  degenerate,
  no_power,
  unit_root,
  no_delay,
  no_dimension,
  no_neighbors,
  no_linear_region,
  no_scaling_region,
  fills_embedding,
  no_recurrence,
  no_long_line,
  too_few_extrema,
  zero_chance_entropy,
  zero_fluctuation,
  /// Every value is defined, but quantile classes merged distinct values of a discrete series.
  merged_values,
};

inline const char* describe(Cause cause) {
  switch (cause) {
    case Cause::none:
      break;
    case Cause::gap:
      return "it has a gap (a NaN, infinite or masked sample)";
    case Cause::too_short:
      return "it is too short";
    case Cause::flat:
      return "it is constant";
    case Cause::no_match:
      return "no two templates of length m match, so sample entropy is undefined";
    case Cause::no_longer_match:
      return "no two templates of length m + 1 match, so sample entropy is infinite";
    case Cause::out_of_range:
      return "the result overflows or underflows float64";
    case Cause::degenerate:
      return "it is so regular that a feature evaluates to 0/0";
    case Cause::no_power:
      return "its segments (or those of its envelope) are constant, so the total power is 0";
    case Cause::unit_root:
      return "the test does not reject a unit root even in its second difference";
    case Cause::no_delay:
      return "no delay up to max_delay meets the criterion";
    case Cause::no_dimension:
      return "too many nearest neighbors are false in every embedding dimension tested";
    case Cause::no_neighbors:
      return "no delay vector has a distinct neighbor outside the Theiler window";
    case Cause::no_linear_region:
      return "its divergence curve has no linear region";
    case Cause::no_scaling_region:
      return "its correlation sum has no scaling region";
    case Cause::fills_embedding:
      return "it fills the embedding, as noise does: the slope is above 0.8 m";
    case Cause::no_recurrence:
      return "no two vectors recur";
    case Cause::no_long_line:
      return "its recurrence plot has no diagonal or no vertical line of min_length points";
    case Cause::too_few_extrema:
      return "it has fewer than four local extrema";
    case Cause::zero_chance_entropy:
      return "its states are all equal or all distinct, so the entropy expected by chance is 0";
    case Cause::zero_fluctuation:
      return "a box has no fluctuation, as in a constant segment, so h(q) is undefined for q <= 0";
    case Cause::merged_values:
      return "its quantile classes merge distinct values of a discrete series";
  }
  return "every value is defined";
}

namespace detail {

inline bool is_undefined(Cause cause) {
  return cause != Cause::none && cause != Cause::merged_values;
}

/// Returns the first cause of an undefined value, or else any other cause.
inline Cause first_cause(Cause earlier, Cause later) {
  return is_undefined(earlier) || later == Cause::none ? earlier : later;
}

}  // namespace detail
}  // namespace fracspan
