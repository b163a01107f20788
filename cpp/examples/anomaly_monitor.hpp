#pragma once

#include <cstdint>
#include <fracspan/anomaly.hpp>
#include <vector>

/// Monitors a machine with an anomaly model, and summarizes its scores in steps of 512 samples.
class AnomalyMonitor {
 public:
  static constexpr std::uint64_t step = 512;

  /// `scale` is the value of one ADC count, in the model's unit.
  AnomalyMonitor(fracspan::AnomalyModel model, double scale)
      : stream_(prepare_model(std::move(model), scale)) {}

  /// Takes interleaved ADC samples in chunks of any size, and calls on_step(start_index,
  /// stop_index, score) with the highest score of each completed step.
  template <class Callback>
  void feed(const std::int16_t* samples, std::size_t frames, Callback on_step) {
    stream_.push(samples, frames, [&](std::uint64_t index, const fracspan::AnomalyScore& score) {
      add_score(index, score, on_step);
    });
  }

  /// Reports the remaining samples at the end of the input.
  template <class Callback>
  void finish(Callback on_step) {
    stream_.finish([&](std::uint64_t index, const fracspan::AnomalyScore& score) {
      add_score(index, score, on_step);
    });
    if (stop_ % step != 0) on_step(stop_ - stop_ % step, stop_, highest_);
  }

  const fracspan::AnomalyModel& model() const { return stream_.model(); }

 private:
  static fracspan::AnomalyModel prepare_model(fracspan::AnomalyModel model, double scale) {
    model.scale_samples(std::vector<double>(model.channels(), scale));
    return model;
  }

  template <class Callback>
  void add_score(std::uint64_t index, const fracspan::AnomalyScore& score, Callback& on_step) {
    if (index % step == 0 || score.score > highest_.score) highest_ = score;
    stop_ = index + 1;
    if (stop_ % step == 0) on_step(stop_ - step, stop_, highest_);
  }

  fracspan::AnomalyStream stream_;
  fracspan::AnomalyScore highest_{};
  std::uint64_t stop_ = 0;
};
