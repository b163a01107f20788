#pragma once

#include <cstdint>
#include <optional>

namespace fracspan {

/// The delay embedding of the Lyapunov exponent, the correlation dimension and their curves.
struct EmbeddingOptions {
  std::int64_t m = 5;                 ///< The embedding dimension, at most 1024.
  std::optional<std::int64_t> delay;  ///< In samples; the correlation time by default.
  /// Vectors at most this many samples apart are not compared; ten correlation times by default.
  std::optional<std::int64_t> theiler_window;
};

}  // namespace fracspan
