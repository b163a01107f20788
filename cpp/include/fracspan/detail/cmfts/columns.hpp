#pragma once

#include <array>
#include <cstdint>

namespace fracspan {

inline constexpr std::array<const char*, 41> cmfts_names{"lempel_ziv",
                                                         "approximate_entropy",
                                                         "sample_entropy",
                                                         "permutation_entropy",
                                                         "shannon_chao_shen",
                                                         "shannon_schurmann_grassberger",
                                                         "spectral_entropy",
                                                         "forbidden_patterns",
                                                         "kurtosis",
                                                         "skewness",
                                                         "length",
                                                         "x_acf1",
                                                         "x_acf10",
                                                         "diff1_acf1",
                                                         "diff1_acf10",
                                                         "diff2_acf1",
                                                         "diff2_acf10",
                                                         "x_pacf5",
                                                         "diff1x_pacf5",
                                                         "diff2x_pacf5",
                                                         "entropy",
                                                         "nonlinearity",
                                                         "hurst",
                                                         "stability",
                                                         "lumpiness",
                                                         "unitroot_kpss",
                                                         "unitroot_pp",
                                                         "nperiods",
                                                         "seasonal_period",
                                                         "trend",
                                                         "spike",
                                                         "linearity",
                                                         "curvature",
                                                         "e_acf1",
                                                         "e_acf10",
                                                         "max_level_shift",
                                                         "time_level_shift",
                                                         "max_var_shift",
                                                         "time_var_shift",
                                                         "max_kl_shift",
                                                         "time_kl_shift"};

namespace detail::column {

/// Positions in cmfts_names.
enum Index : std::uint8_t {
  lempel_ziv,
  approximate_entropy,
  sample_entropy,
  permutation_entropy,
  shannon_chao_shen,
  shannon_schurmann_grassberger,
  spectral_entropy,
  forbidden_patterns,
  kurtosis,
  skewness,
  length,
  x_acf1,
  x_acf10,
  diff1_acf1,
  diff1_acf10,
  diff2_acf1,
  diff2_acf10,
  x_pacf5,
  diff1x_pacf5,
  diff2x_pacf5,
  entropy,
  nonlinearity,
  hurst,
  stability,
  lumpiness,
  unitroot_kpss,
  unitroot_pp,
  nperiods,
  seasonal_period,
  trend,
  spike,
  linearity,
  curvature,
  e_acf1,
  e_acf10,
  max_level_shift,
  time_level_shift,
  max_var_shift,
  time_var_shift,
  max_kl_shift,
  time_kl_shift
};

/// Returns the minimum series length for which a column has a value.
constexpr unsigned min_length(Index index) {
  switch (index) {
    case lempel_ziv:
    case shannon_chao_shen:
    case shannon_schurmann_grassberger:
      return 1;
    case spectral_entropy:
    case kurtosis:
    case skewness:
    case length:
    case nperiods:
    case seasonal_period:
      return 2;
    case sample_entropy:
    case permutation_entropy:
      return 4;
    case forbidden_patterns:
    case x_pacf5:
    case nonlinearity:
      return 6;
    case diff1x_pacf5:
      return 7;
    case diff2x_pacf5:
      return 8;
    case max_level_shift:
    case max_var_shift:
      return 9;
    case x_acf10:
    case diff1_acf1:
    case e_acf10:
      return 11;
    case diff1_acf10:
    case diff2_acf1:
      return 12;
    case diff2_acf10:
      return 13;
    case time_level_shift:
    case time_var_shift:
      return 20;
    case max_kl_shift:
    case time_kl_shift:
      return 97;
    default:
      return 3;
  }
}

}  // namespace detail::column
}  // namespace fracspan
