#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "fracspan/batch.hpp"
#include "fracspan/detail/surrogates/spectral.hpp"

namespace fracspan {

/// Which properties of the original series a surrogate preserves.
enum class SurrogateMethod : std::uint8_t {
  iaaft,    ///< The values and, approximately, the spectrum.
  phase,    ///< The mean and the spectrum.
  shift,    ///< Everything but the time origin: a circular shift.
  shuffle,  ///< The values.
  aaft,     ///< The values, and roughly the spectrum of their normal scores.
};

struct SurrogateOptions {
  SurrogateMethod method = SurrogateMethod::iaaft;
  std::uint64_t seed = 0;
  std::int64_t iterations = 100;  ///< The maximum iteration count of `iaaft`.
  /// Index offsets for generating a large set in parts. A surrogate depends only on the seed, its
  /// index and the index of its series.
  std::uint64_t first_surrogate = 0, first_series = 0;
};

/// Generates random series that preserve selected properties of an original series.
class Surrogates {
 public:
  static constexpr Size min_length = 4;

  explicit Surrogates(const SurrogateOptions& options = {})
      : options_(options),
        iterations_(detail::require_count("iterations", options.iterations, 1)) {}

  /// Loads the first channel of `x` as the series with this index.
  void load(const Samples& x, std::uint64_t index = 0) {
    detail::require_count("the series length", static_cast<std::int64_t>(x.length), 0);
    double* copy = copy_.reserve(x.length);
    detail::for_each_chunk(x.length, [&](Size t, Size end) { x.read(0, t, end - t, copy + t); });
    series_ = {copy, x.length};
    series_index_ = index;
    cause_ = series_.finite ? Cause::none : Cause::gap;
    if (x.length < min_length) cause_ = Cause::too_short;
    if (cause_ != Cause::none || series_.is_constant() || !uses_spectrum()) return;
    if (options_.method == SurrogateMethod::aaft) return spectral_.load_normal_scores(series_);
    spectral_.load(series_, options_.method == SurrogateMethod::iaaft);
  }

  /// Writes the surrogate with this index, or NaN if the series has a gap or is too short.
  Cause draw(std::uint64_t index, double* out) {
    const double* x = copy_.data();
    const Size n = series_.size;
    if (cause_ != Cause::none) {
      std::fill_n(out, n, detail::nan);
      return cause_;
    }
    detail::Random random = detail::Random(options_.seed)
                                .branch(options_.first_series + series_index_)
                                .branch(options_.first_surrogate + index);
    if (series_.is_constant() || options_.method == SurrogateMethod::shift) {
      std::rotate_copy(x, x + random.next_index(n), x + n, out);
    } else if (options_.method == SurrogateMethod::phase) {
      spectral_.randomize_phases(random, out);
      if (!detail::all_finite(out, n)) return Cause::out_of_range;
    } else if (options_.method == SurrogateMethod::aaft) {
      spectral_.randomize_phases(random, out);
      spectral_.impose_values(out);
    } else {
      std::copy_n(x, n, out);
      random.shuffle(out, n);
      if (uses_spectrum()) spectral_.iterate(iterations_, out);
    }
    return Cause::none;
  }

  /// An estimate of the run time, used to choose the thread count.
  double nanoseconds_per_sample() const {
    return options_.method == SurrogateMethod::iaaft ? 200 : uses_spectrum() ? 15 : 1;
  }

 private:
  bool uses_spectrum() const {
    return options_.method != SurrogateMethod::shift && options_.method != SurrogateMethod::shuffle;
  }

  SurrogateOptions options_;
  Size iterations_;
  std::uint64_t series_index_ = 0;
  Cause cause_ = Cause::too_short;
  detail::Series series_;
  detail::Buffer<double> copy_;
  detail::SpectralSurrogates spectral_;
};

/// Writes surrogates of a batch of equal-length series to `out`, with shape (count, series, time).
/// The summary counts series, not surrogates.
inline RunSummary run(const Surrogates& prototype, const Batch& batch, Size count, double* out,
                      const RunOptions& options = {}) {
  const Size job_count = detail::saturating_product(batch.cases, count);
  const double sample_count = static_cast<double>(batch.samples) * static_cast<double>(count);
  const detail::CoreReservation reservation(
      options.workers,
      static_cast<Size>(detail::minimum({sample_count * prototype.nanoseconds_per_sample() / 150e3,
                                         static_cast<double>(job_count), 1024.0})));
  const Size chunk_size = detail::maximum(job_count / (reservation.thread_count() * 32), Size{1});
  std::vector<std::atomic<Cause>> causes(count == 0 ? 0 : batch.cases);
  std::atomic<Size> next_job{0};
  detail::ThreadTeam(options.poll).run(reservation.thread_count(), [&](Size /*thread*/) {
    Surrogates generator = prototype;
    Size loaded_index = batch.cases;
    Size n = 0;
    for (Size begin = 0; (begin = next_job.fetch_add(chunk_size)) < job_count;) {
      for (Size job = begin; job < detail::minimum(begin + chunk_size, job_count); ++job) {
        const Size series = job / count;
        if (std::exchange(loaded_index, series) != series) {
          const Samples x = batch.at(series);
          generator.load(x, series);
          n = x.length;
        }
        const Cause cause =
            generator.draw(job % count, out + (job % count * batch.cases + series) * n);
        if (cause != Cause::none) causes[series] = cause;
        detail::check_interrupt(n + 64);
      }
    }
  });
  RunSummary summary;
  for (Size series = 0; series < causes.size(); ++series) {
    if (causes[series] != Cause::none) summary.merge({1, series, causes[series]});
  }
  return summary;
}

/// A row for each surrogate of the series x.
template <class Derived>
Table surrogates(const Eigen::DenseBase<Derived>& x, std::int64_t count,
                 const SurrogateOptions& options = {}, const RunOptions& run_options = {}) {
  const auto& evaluated = detail::materialize(x);
  const Samples series = Samples::of(evaluated);
  detail::require(series.channels == 1, "the number of series in x", "1", series.channels);
  detail::require_length(series.length, Surrogates::min_length);
  const Size row_count = detail::require_count("count", count, 1);
  Table out(static_cast<Eigen::Index>(row_count), static_cast<Eigen::Index>(series.length));
  run(Surrogates(options), {1, series.length, [&series](Size /*i*/) { return series; }}, row_count,
      out.data(), run_options);
  return out;
}

}  // namespace fracspan
