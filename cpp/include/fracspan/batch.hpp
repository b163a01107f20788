#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <mutex>

#include "fracspan/detail/parallel/core_reservation.hpp"
#include "fracspan/detail/parallel/thread_team.hpp"
#include "fracspan/measure.hpp"

namespace fracspan {

/// Cases with the same number of channels and any lengths.
struct Batch {
  Size cases = 0;
  Size samples = 0;  ///< The approximate total sample count, used to choose the thread count.
  std::function<Samples(Size)> at;
};

struct RunOptions {
  Size workers = 0;      ///< 0 uses all free cores. A small batch starts no thread.
  bool padding = false;  ///< Whether to strip trailing NaN from each case.
  Size crop = detail::numeric_max<Size>;  ///< Longer cases are truncated to this length.
  std::function<void()> poll;  ///< Called about every 50 ms; throw a std::exception to cancel.
};

/// The undefined results and the range of case lengths in one run.
struct RunSummary {
  Size undefined_count = 0;        ///< Cases with a value that is undefined or infinite.
  Size first_undefined_index = 0;  ///< The index of the first such case.
  Cause cause = Cause::none;       ///< The cause for that case.
  Size min_length = detail::numeric_max<Size>;
  Size max_length = 0;
  Size merged_count = 0;  ///< Cases whose cause is Cause::merged_values.

  void merge(const RunSummary& other) {
    if (other.undefined_count != 0 &&
        (undefined_count == 0 || other.first_undefined_index < first_undefined_index)) {
      first_undefined_index = other.first_undefined_index;
      cause = other.cause;
    }
    undefined_count += other.undefined_count;
    merged_count += other.merged_count;
    min_length = detail::minimum(min_length, other.min_length);
    max_length = detail::maximum(max_length, other.max_length);
  }
};

/// Returns the length of a case without the trailing NaN that all of its channels share.
inline Size get_unpadded_length(const Samples& x) {
  Size length = 0;
  std::array<double, 64> tail;
  for (Size channel = 0; channel < x.channels; ++channel) {
    Size count = 1;  // Most cases have no padding, so look at one sample first.
    for (Size end = x.length; end > length; end -= count, count = tail.size()) {
      count = detail::minimum(count, end - length);
      x.read(channel, end - count, count, tail.data());
      Size valid_count = count;
      while (valid_count != 0 && std::isnan(tail[valid_count - 1])) --valid_count;
      if (valid_count != 0) length = end - count + valid_count;
    }
  }
  return length;
}

/// Writes `column_count` values per case to `out`. Cases are computed independently, so a result is
/// bitwise identical for any batch and thread count.
inline RunSummary run(Measure& measure, const Batch& batch, double* out, Size column_count,
                      const RunOptions& options = {}) {
  constexpr double min_nanoseconds_per_thread = 150e3;
  const double estimated_nanoseconds =
      static_cast<double>(batch.samples) * measure.nanoseconds_per_sample() +
      static_cast<double>(batch.cases) * 50;
  const detail::CoreReservation reservation(
      options.workers, static_cast<Size>(detail::minimum(
                           estimated_nanoseconds / min_nanoseconds_per_thread, 1024.0)));
  // Threads in excess of the case count run the parallel loops inside cases.
  const Size thread_count = std::clamp<Size>(batch.cases, 1, reservation.thread_count());
  std::vector<std::unique_ptr<Measure>> clones(thread_count - 1);
  for (auto& clone : clones) clone = measure.clone();

  const Size chunk_size = detail::maximum(batch.cases / (thread_count * 128), Size{1});
  std::atomic<Size> next_index{0};
  std::mutex mutex;
  RunSummary total;
  detail::ThreadTeam(options.poll, reservation.thread_count() - thread_count)
      .run(thread_count, [&](Size thread_index) {
        Measure& thread_measure = thread_index == 0 ? measure : *clones[thread_index - 1];
        RunSummary summary;
        for (Size begin = 0; (begin = next_index.fetch_add(chunk_size)) < batch.cases;) {
          for (Size i = begin; i < detail::minimum(begin + chunk_size, batch.cases); ++i) {
            Samples x = batch.at(i);
            if (options.padding) x.length = get_unpadded_length(x);
            x.length = detail::minimum(x.length, options.crop);
            const Cause cause = thread_measure.compute(x, out + i * column_count);
            summary.merge({detail::is_undefined(cause) ? 1U : 0U, i, cause, x.length, x.length,
                           cause == Cause::merged_values ? 1U : 0U});
            detail::check_interrupt(64);
          }
        }
        const std::scoped_lock lock(mutex);
        total.merge(summary);
      });
  return total;
}

using Table = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Measures each row of x as one series.
template <class Derived>
Table run(Measure& measure, const Eigen::DenseBase<Derived>& x, const RunOptions& options = {}) {
  const auto& evaluated = detail::materialize(x);
  const Samples matrix = Samples::of(evaluated);
  measure.require_length(matrix.length);
  const Size column_count = measure.column_count(1, matrix.length);
  Table out(static_cast<Eigen::Index>(matrix.channels), static_cast<Eigen::Index>(column_count));
  const auto get_row = [&matrix](Size i) {
    Samples series = matrix;
    series.data = matrix.address(i, 0);
    series.channels = 1;
    return series;
  };
  run(measure, {matrix.channels, matrix.channels * matrix.length, get_row}, out.data(),
      column_count, options);
  return out;
}

}  // namespace fracspan
