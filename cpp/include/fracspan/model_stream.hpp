#pragma once

#include <cstdint>
#include <utility>

#include "fracspan/model.hpp"
#include "fracspan/stream.hpp"

namespace fracspan {

/// Runs a model along a recording as its samples arrive. The model's filters run continuously, so
/// the results are those of Python's `scan` for any chunking. Nothing is allocated after the first
/// window.
class ModelStream {
 public:
  /// Windows start `step` samples apart, or one window length apart if `step` is 0. The stream uses
  /// the channel binding and the scale factors that `model` has now.
  explicit ModelStream(const Model& model, std::int64_t step = 0)
      : model_(model),
        stream_(static_cast<std::int64_t>(model.window()),
                step != 0 ? step : static_cast<std::int64_t>(model.window()),
                static_cast<std::int64_t>(model.input_.filtered_channel_count()),
                FilteredWindowModel(model)) {}

  const Model& model() const { return model_; }

  /// Discards all samples and restarts the filters. Call it at a discontinuity.
  void reset() {
    model_.input_.reset();
    stream_.reset();
  }

  /// Takes `frame_count` interleaved samples of each channel, and calls on_window(start_index,
  /// assessment) for each window that they complete.
  template <class T, class OnWindow>
  void push(const T* interleaved, Size frame_count, OnWindow&& on_window) {
    const Size channel_count = model_.channels();
    push(Samples::of(interleaved, frame_count, channel_count, 1,
                     static_cast<std::ptrdiff_t>(channel_count)),
         on_window);
  }

  template <class OnWindow>
  void push(const Samples& chunk, OnWindow&& on_window) {
    detail::model::InputStage& input = model_.input_;
    input.reserve(block_length);
    for (Size start = 0; start < chunk.length; start += block_length) {
      Samples block = chunk;
      block.data = chunk.address(0, start);
      block.length = detail::minimum(block_length, chunk.length - start);
      stream_.push(input.filter(input.convert(block)),
                   [&](std::uint64_t start_index, const Stream::Row& row) {
                     on_window(start_index, model_.interpret(row.data()));
                   });
    }
  }

 private:
  static constexpr Size block_length = 256;

  /// Evaluates a window of InputStage::filter's output.
  class FilteredWindowModel final : public detail::Cloneable<FilteredWindowModel> {
   public:
    explicit FilteredWindowModel(const Model& model)
        : input_(model.input_), model_(model.without_input_stage()) {}
    Size column_count(Size channels, Size length) const override {
      return model_.column_count(channels, length);
    }

   private:
    Cause compute_case(const Samples& x, double* out) override {
      return model_.compute(input_.finish(x), out);
    }

    detail::model::InputStage input_;
    Model model_;
  };

  Model model_;
  Stream stream_;
};

}  // namespace fracspan
