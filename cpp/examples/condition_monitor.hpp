#pragma once

#include <cstdint>
#include <fracspan/model_stream.hpp>
#include <stdexcept>
#include <vector>

/// Monitors a machine with a novelty model that was trained on healthy data.
class ConditionMonitor {
 public:
  /// `scale` is the value of one ADC count, in the model's unit.
  ConditionMonitor(fracspan::Model model, double scale)
      : stream_(prepare_model(std::move(model), scale)) {}

  /// Takes interleaved ADC samples in chunks of any size, and calls on_assessment(start_index,
  /// assessment) for each window. Nothing is allocated after the first window.
  template <class Callback>
  void feed(const std::int16_t* samples, std::size_t frames, Callback on_assessment) {
    stream_.push(samples, frames, on_assessment);
  }

  const fracspan::Model& model() const { return stream_.model(); }

 private:
  static fracspan::Model prepare_model(fracspan::Model model, double scale) {
    if (model.task() != fracspan::Task::novelty) {
      throw std::invalid_argument("the model must have task=novelty");
    }
    model.scale_samples(std::vector<double>(model.channels(), scale));
    return model;
  }

  fracspan::ModelStream stream_;
};
