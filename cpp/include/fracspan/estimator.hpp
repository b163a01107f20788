#pragma once

#include <cstdint>

namespace fracspan {

/// How an entropy is estimated from counts.
enum class Estimator : std::uint8_t { plugin, miller_madow, chao_shen, schurmann_grassberger };

}  // namespace fracspan
