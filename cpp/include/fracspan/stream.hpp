#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "fracspan/batch.hpp"
#include "fracspan/mtecm_features.hpp"

namespace fracspan {

/// Computes a measure over sliding windows as samples arrive. The rows do not depend on the chunk
/// sizes, and equal those of a batch call. A window with a gap gives NaN.
class Stream {
 public:
  using Row = Eigen::Map<const Eigen::VectorXd>;

  /// The windows that a chunk completed.
  struct Windows {
    std::vector<std::uint64_t> starts;
    Table rows;
    RunSummary summary;
  };

  Stream(std::int64_t size, std::int64_t step, std::int64_t channels, const Measure& features)
      : size_(detail::require_count("size", size, 1)),
        step_(detail::require_count("step", step, 1, std::int64_t{1} << 62)),
        channels_(detail::require_count("channels", channels, 1)),
        measure_(features.clone()),
        column_count_(features.column_count(channels_, size_)) {
    features.require_length(size_);
  }

  /// A stream of MTECM features.
  Stream(std::int64_t size, std::int64_t step, std::int64_t channels = 1,
         const MtecmOptions& options = {})
      : Stream(size, step, channels, MtecmFeatures(options)) {}

  /// The number of values in a row.
  Size column_count() const { return column_count_; }

  /// Returns the number of windows that pushing `length` samples would complete.
  Size count_completed_windows(Size length) const {
    const std::uint64_t end = received_count_ + length;
    const std::uint64_t next_end = next_start_ + size_;
    return static_cast<Size>(end < next_end ? 0 : (end - next_end) / step_ + 1);
  }

  /// Discards all buffered samples. The next sample has index 0.
  void reset() { next_start_ = received_count_ = buffered_count_ = 0; }

  /// Takes `frames` samples of each channel, interleaved, and calls on_window(start, row) for each
  /// window that they complete. With MTECM features, nothing is allocated after the first window.
  template <class T, class OnWindow>
  void push(const T* interleaved, Size frames, OnWindow&& on_window) {
    push(Samples::of(interleaved, frames, channels_, 1, static_cast<std::ptrdiff_t>(channels_)),
         on_window);
  }

  template <class OnWindow,
            class = std::enable_if_t<std::is_invocable_v<OnWindow, std::uint64_t, const Row&>>>
  void push(const Samples& chunk, OnWindow&& on_window) {
    require_channels(chunk);
    for (Size consumed_count = 0; consumed_count < chunk.length;) {
      consumed_count +=
          buffer_samples(chunk, consumed_count,
                         detail::minimum(chunk.length - consumed_count, size_ - buffered_count_));
      if (buffered_count_ < size_) continue;
      const std::uint64_t start = next_start_;
      if (row_.data() == nullptr) warm_up();
      measure_->compute(get_buffered_window(0), row_.data());
      advance(1);
      on_window(start, Row(row_.data(), static_cast<Eigen::Index>(column_count_)));
    }
  }

  /// Takes a chunk of any length and computes its windows in parallel. If it throws, the stream is
  /// unchanged.
  Windows push(const Samples& chunk, const RunOptions& options = {}) {
    require_channels(chunk);
    const Size count = count_completed_windows(chunk.length);
    Windows result{
        {}, Table(static_cast<Eigen::Index>(count), static_cast<Eigen::Index>(column_count_)), {}};
    for (Size i = 0; i < count; ++i) result.starts.push_back(next_start_ + i * step_);

    if (count != 0) {
      // Only the windows that begin in an earlier chunk need a copy.
      if (buffered_count_ != 0) copy_to_history(chunk, 0, detail::minimum(chunk.length, size_ - 1));
      const auto get_window = [&](Size i) {
        if (result.starts[i] < received_count_) return get_buffered_window(i * step_);
        Samples x = chunk;
        x.data = chunk.address(0, static_cast<Size>(result.starts[i] - received_count_));
        x.length = size_;
        return x;
      };
      const Batch batch{count, detail::saturating_product(count, size_ * channels_), get_window};
      result.summary = run(*measure_, batch, result.rows.data(), column_count_, options);
      advance(count);
    }
    buffer_samples(chunk, 0, chunk.length);
    return result;
  }

  /// A vector, or a matrix with a row for each channel.
  template <class Derived>
  Windows push(const Eigen::DenseBase<Derived>& chunk, const RunOptions& options = {}) {
    return push(Samples::of(detail::materialize(chunk)), options);
  }

 private:
  void require_channels(const Samples& chunk) const {
    if (chunk.channels == channels_) return;
    detail::throw_invalid_argument("the chunk's channel count", std::to_string(channels_),
                                   chunk.channels);
  }

  Size row_stride() const { return 2 * size_; }
  double* reserve_history() {
    return history_.reserve(detail::saturating_product(channels_, row_stride()));
  }

  Samples get_buffered_window(Size offset) const {
    return Samples::of(history_.data() + offset, size_, channels_,
                       static_cast<std::ptrdiff_t>(row_stride()));
  }

  /// Allocates the scratch space by measuring a ramp, since a first window with a gap would not.
  void warm_up() {
    double* ramp = reserve_history() + size_;
    for (Size t = 0; t < size_; ++t) ramp[t] = static_cast<double>(t);
    measure_->compute(Samples::of(ramp, size_, channels_), row_.reserve(column_count_));
  }

  void copy_to_history(const Samples& chunk, Size first, Size count) {
    for (Size channel = 0; channel < channels_; ++channel) {
      chunk.read(channel, first, count,
                 reserve_history() + channel * row_stride() + buffered_count_);
    }
  }

  /// Buffers those of `count` samples that the next window needs. Returns `count`.
  Size buffer_samples(const Samples& chunk, Size first, Size count) {
    const auto skipped_count =
        static_cast<Size>(next_start_ > received_count_
                              ? std::min<std::uint64_t>(next_start_ - received_count_, count)
                              : 0);
    if (skipped_count < count) copy_to_history(chunk, first + skipped_count, count - skipped_count);
    buffered_count_ += count - skipped_count;
    received_count_ += count;
    return count;
  }

  void advance(Size window_count) {
    const Size dropped_count =
        detail::minimum(buffered_count_, detail::saturating_product(window_count, step_));
    buffered_count_ -= dropped_count;
    next_start_ += std::uint64_t{window_count} * step_;
    for (Size channel = 0; buffered_count_ != 0 && channel < channels_; ++channel) {
      double* first = reserve_history() + channel * row_stride();
      std::memmove(first, first + dropped_count, buffered_count_ * sizeof(double));
    }
  }

  Size size_, step_, channels_;
  std::unique_ptr<Measure> measure_;
  Size column_count_;
  std::uint64_t next_start_ = 0, received_count_ = 0;
  Size buffered_count_ = 0;  // Samples from next_start_ on.
  detail::Buffer<double> history_, row_;
};

}  // namespace fracspan
