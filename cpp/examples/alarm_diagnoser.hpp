#pragma once

#include <cstdint>
#include <fracspan/bearing_diagnosis.hpp>
#include <stdexcept>
#include <vector>

/// Collects interleaved samples in blocks of 100 revolutions, and diagnoses each block during which
/// an alarm was raised.
class AlarmDiagnoser {
 public:
  AlarmDiagnoser(double rate, std::size_t channel_count, double rpm,
                 const fracspan::FaultOrders& orders)
      : diagnoser_(require_rate(rate), orders), channel_count_(channel_count), rpm_(rpm) {
    diagnoser_.validate(std::size_t{1} << 40, rpm);  // Rejects the speed before it sizes a block.
    frames_per_revolution_ = 60 * rate / rpm;
    block_length_ = static_cast<std::size_t>(100 * frames_per_revolution_);
    block_.reserve(block_length_ * channel_count);
  }

  void record_alarm() { has_alarm_ = true; }

  /// Calls on_diagnosis(start_index, channel, diagnosis) for each channel of a completed block.
  template <class Callback>
  void feed(const std::int16_t* samples, std::size_t frames, Callback on_diagnosis) {
    for (std::size_t frame = 0; frame < frames; ++frame, samples += channel_count_) {
      block_.insert(block_.end(), samples, samples + channel_count_);
      if (block_.size() == block_length_ * channel_count_) finish(on_diagnosis);
    }
  }

  /// Ends the current block, which is diagnosed if it is long enough.
  template <class Callback>
  void finish(Callback on_diagnosis) {
    const std::size_t length = block_.size() / channel_count_;
    const double revolutions = static_cast<double>(length) / frames_per_revolution_;
    if (has_alarm_ && revolutions > fracspan::BearingDiagnoser::min_revolutions) {
      const auto samples = fracspan::Samples::of(block_.data(), length, channel_count_, 1,
                                                 static_cast<std::ptrdiff_t>(channel_count_));
      for (std::size_t channel = 0; channel < channel_count_; ++channel) {
        on_diagnosis(start_, channel, diagnoser_.diagnose(samples, channel, rpm_));
      }
    }
    start_ += length;
    has_alarm_ = false;
    block_.clear();
  }

 private:
  static double require_rate(double rate) {
    if (rate == 0) throw std::invalid_argument("a diagnosis needs a model with a sampling rate");
    return rate;
  }

  fracspan::BearingDiagnoser diagnoser_;
  std::size_t channel_count_, block_length_ = 0;
  double rpm_, frames_per_revolution_ = 0;
  std::vector<std::int16_t> block_;
  std::uint64_t start_ = 0;
  bool has_alarm_ = false;
};
