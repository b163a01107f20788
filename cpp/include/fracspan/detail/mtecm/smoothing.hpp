#pragma once

#include <Eigen/Core>
#include <cmath>
#include <vector>

#include "fracspan/detail/common/validation.hpp"
#include "fracspan/detail/counting/count_entropy.hpp"

namespace fracspan::detail {

/// The parts of a smoothed transition probability q = (N + beta) / (R + beta K), written as
/// ln q = cell_log(N) - row(R).log - ln K. Both logs are 0 where nothing was counted, so cells and
/// rows that no channel visits drop out of every sum.
class Smoothing {
 public:
  struct Row {
    double weight;  // R / (R + beta K)
    double log;
  };

  /// The values for a count N, in the pairs that MeanDivergence adds as vectors.
  struct Cell {
    Eigen::Array2d terms;  // (N + beta) times the log, and -N ln N.
    Eigen::Array2d count_and_log;
  };

  Smoothing(double pseudocount, std::uint64_t possible_states)
      : beta_(require(std::isfinite(pseudocount) && pseudocount >= 0, "pseudocount",
                      "finite and at least 0", pseudocount)),
        row_prior_(beta_ * static_cast<double>(possible_states)) {}

  double beta() const { return beta_; }

  /// Tabulates the counts that a series of this length makes common.
  FRACSPAN_NOINLINE void prepare(Size length) {
    for (Size v = rows_.size(); beta_ > 0 && v <= length && v < 4096; ++v) {
      cells_.push_back(compute_cell(v));
      rows_.push_back(compute_row(static_cast<double>(v)));
    }
  }

  /// Returns a function from a count to its Cell. It holds the table's address in a register.
  auto get_cell_lookup() const {
    return [this, cells = cells_.data(), size = cells_.size()](Size count) {
      return count < size ? cells[count] : compute_cell(count);
    };
  }

  double cell_log(Size count) const { return get_cell_lookup()(count).count_and_log[1]; }

  Row row(Size total) const {
    return total < rows_.size() ? rows_[total] : compute_row(static_cast<double>(total));
  }

 private:
  /// ln(1 + count / prior), also for a prior so small that the ratio overflows.
  FRACSPAN_NOINLINE static double log_ratio(double count, double prior) {
    return prior < 1e-100 ? std::log(count + prior) - std::log(prior) : std::log1p(count / prior);
  }

  FRACSPAN_COLD Cell compute_cell(Size count) const {
    const auto value = static_cast<double>(count);
    const double log = log_ratio(value, beta_);
    return {{(value + beta_) * log, -XLogXTable::get()(count)}, {value, log}};
  }

  FRACSPAN_COLD Row compute_row(double total) const {
    return {total / (total + row_prior_), log_ratio(total, row_prior_)};
  }

  double beta_, row_prior_;
  std::vector<Cell> cells_;
  std::vector<Row> rows_;
};

}  // namespace fracspan::detail
