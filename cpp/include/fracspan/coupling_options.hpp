#pragma once

#include <cstdint>
#include <optional>

#include "fracspan/parameter_lists.hpp"
#include "fracspan/partition.hpp"

namespace fracspan {

/// The options of transfer entropy and mutual information. The states are those of `symbolize`.
struct CouplingOptions {
  Orders alpha = 0.1;  ///< It has no effect at m = 1.
  std::int64_t m = 1;
  std::int64_t classes = 4;
  Spans spans = 10;  ///< Ignored by mutual information.
  Partition partition = Partition::quantile;
  bool corrected = true;  ///< Subtract the mean over 8 circular shifts of the source.
  bool center = true;
  std::optional<std::int64_t> memory;
  bool as_columns = false;  ///< Output a named column per pair instead of matrices.
};

}  // namespace fracspan
