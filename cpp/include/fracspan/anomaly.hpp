#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "fracspan/detail/anomaly/weights.hpp"
#include "fracspan/detail/model/file.hpp"
#include "fracspan/detail/model/input_stage.hpp"
#include "fracspan/detail/model/validation.hpp"

namespace fracspan {

/// The result for one sample. Channel indices count the channels after the model's reference.
struct AnomalyScore {
  double score;         ///< Finite, and about 0 on average for healthy data.
  bool alarm;           ///< The score exceeds the threshold.
  Size channel;         ///< The channel that contributes most to the score.
  SensorStatus status;  ///< The most severe status of any channel.
  Size status_channel;  ///< The first channel with that status.
};

/// A multiscale anomaly detector that Python fitted with task="anomaly". AnomalyStream runs it.
/// Copies share the weights.
class AnomalyModel {
 public:
  using Parameters = detail::model::Parameters;

  explicit AnomalyModel(Parameters parameters)
      : AnomalyModel(std::make_shared<const Parameters>(std::move(parameters))) {}

  explicit AnomalyModel(std::shared_ptr<const Parameters> parameters)
      : p_(validate(std::move(parameters))),
        weights_(std::make_shared<const detail::anomaly::Weights>(*p_)),
        input_(p_->preprocessing, p_->units.size()) {}

  /// Loads a file's bytes, which need not outlive the call.
  static AnomalyModel load(const void* bytes, Size size) {
    return AnomalyModel(detail::model::from_bytes({static_cast<const char*>(bytes), size}));
  }

  static AnomalyModel load(const std::filesystem::path& path) {
    return AnomalyModel(detail::model::read_file(path));
  }

  /// The number of channels that a stream takes. `bind_channels` may change it.
  Size channels() const { return input_.channel_count(); }
  /// The training data's names and units. The names, or a unit, are empty if the data had none.
  const std::vector<std::string>& channel_names() const { return p_->channel_names; }
  const std::vector<std::string>& units() const { return p_->units; }
  /// In Hz, or 0 if unknown.
  double rate() const { return p_->rate; }
  /// A greater score is an alarm.
  double threshold() const { return p_->threshold; }
  /// The score of sample i is reported when sample i + latency() arrives.
  Size latency() const { return weights_->latency; }
  const Parameters& parameters() const { return *p_; }

  /// Declares the names, and optionally the units, of the channels of later streams, which then
  /// select, reorder and convert them.
  void bind_channels(const std::vector<std::string>& names,
                     const std::vector<std::string>& units = {}) {
    input_.bind(*p_, names, units);
  }

  /// Multiplies each channel of later streams by its factor.
  void scale_samples(const std::vector<double>& factors) { input_.set_gains(factors); }

 private:
  friend class AnomalyStream;

  static std::shared_ptr<const Parameters> validate(std::shared_ptr<const Parameters> p) {
    if (!p->has_task(Task::anomaly)) {
      detail::throw_invalid_argument(
          "fracspan::AnomalyModel needs a model of the anomaly task: use fracspan::Model");
    }
    detail::model::validate_common_fields(*p);
    detail::model::validate_field(p->threshold > 0, "threshold");
    return p;
  }

  std::shared_ptr<const Parameters> p_;
  std::shared_ptr<const detail::anomaly::Weights> weights_;
  detail::model::InputStage input_;
};

/// Scores each sample of a continuous recording. The scores are bitwise identical for any
/// chunking. Memory is bounded, and nothing is allocated after the first call of `push`.
class AnomalyStream {
 public:
  explicit AnomalyStream(AnomalyModel model) : model_(std::move(model)) {
    const detail::anomaly::Weights& weights = *model_.weights_;
    for (const auto& rules : weights.channels) monitors_.emplace_back(rules, weights.latency);
    for (const auto& track : weights.tracks) scorers_.emplace_back(track, weights.latency);
  }

  const AnomalyModel& model() const { return model_; }

  /// Takes `frame_count` interleaved samples of each channel, and calls on_score(index,
  /// const AnomalyScore&) for each earlier sample whose score they complete.
  template <class T, class OnScore>
  void push(const T* interleaved, Size frame_count, OnScore&& on_score) {
    const Size channel_count = model_.channels();
    push(Samples::of(interleaved, frame_count, channel_count, 1,
                     static_cast<std::ptrdiff_t>(channel_count)),
         on_score);
  }

  template <class OnScore>
  void push(const Samples& chunk, OnScore&& on_score) {
    model_.input_.reserve(batch_length);
    for (Size start = 0; start < chunk.length; start += batch_length) {
      Samples batch = chunk;
      batch.data = chunk.address(0, start);
      batch.length = detail::minimum(batch_length, chunk.length - start);
      monitor_channels(model_.input_.filter(model_.input_.convert(batch)));
      advance(batch.length, on_score);
    }
  }

  /// Reports the scores that are still pending, and then resets the stream. Call it at the end of
  /// a recording and at each discontinuity.
  template <class OnScore>
  void finish(OnScore&& on_score) {
    for (Size start = 0; start < model_.latency(); start += batch_length) {
      advance(detail::minimum(batch_length, model_.latency() - start), on_score);
    }
    reset();
  }

  /// Discards all samples and pending scores. Indices start from 0 again.
  void reset() {
    model_.input_.reset();
    for (auto& monitor : monitors_) monitor.reset();
    for (auto& scorer : scorers_) scorer.reset();
    position_ = 0;
  }

 private:
  static constexpr Size batch_length = detail::anomaly::max_batch_length;
  /// A dead sensor has at least this multiple of the threshold as its score.
  static constexpr double dead_sensor_factor = 1.25;

  /// `x` has the filtered channels, and then the unfiltered ones if they differ.
  void monitor_channels(const Samples& x) {
    const Size unfiltered_offset = x.channels - monitors_.size();
    for (Size channel = 0; channel < monitors_.size(); ++channel) {
      x.read(channel, 0, x.length, samples_.data());
      x.read(unfiltered_offset + channel, 0, x.length, unfiltered_.data());
      monitors_[channel].push(samples_.data(), unfiltered_.data(), x.length);
    }
  }

  /// Returns how many of the next `count` positions are at least `lag`.
  Size count_after_lag(Size count, Size lag) const {
    const std::uint64_t end = position_ + count;
    return end > lag ? static_cast<Size>(detail::minimum<std::uint64_t>(end - lag, count)) : 0;
  }

  template <class OnScore>
  void advance(Size count, OnScore& on_score) {
    const Size delay = model_.weights_->delay, latency = model_.latency();
    const Size sample_count = count_after_lag(count, delay);
    const Size score_count = count_after_lag(count, latency);
    position_ += count;
    push_tracks(position_ - delay - sample_count, sample_count);
    if (score_count == 0) return;
    const std::uint64_t start = position_ - latency - score_count;
    combine_heads(start, score_count);
    apply_statuses(start, score_count);
    for (Size i = 0; i < score_count; ++i) on_score(start + i, std::as_const(results_[i]));
  }

  void push_tracks(std::uint64_t start, Size count) {
    for (auto& scorer : scorers_) {
      const auto& monitor = monitors_[scorer.weights().channel];
      for (Size i = 0; i < count; ++i) samples_[i] = monitor.get_value(start + i);
      scorer.push(samples_.data(), count, scratch_);
    }
  }

  /// A head's score is the sum over its channels, and the head with the lowest score decides.
  void combine_heads(std::uint64_t start, Size count) {
    auto scorer = scorers_.begin();
    for (Size head = 0; head < model_.p_->head_count(); ++head) {
      float totals[batch_length], largest[batch_length], terms[batch_length];
      std::uint32_t channels[batch_length];
      std::fill_n(totals, count, 0.0F);
      std::fill_n(largest, count, -detail::numeric_max<float>);
      std::fill_n(channels, count, 0);
      const auto is_in_head = [&] {
        return scorer != scorers_.end() && scorer->weights().head == head;
      };
      while (is_in_head()) {
        const Size channel = scorer->weights().channel;
        std::fill_n(terms, count, 0.0F);
        for (; is_in_head() && scorer->weights().channel == channel; ++scorer) {
          scorer->add_scores(start, count, terms);
        }
        for (Size i = 0; i < count; ++i) {
          totals[i] += terms[i];
          channels[i] = terms[i] > largest[i] ? static_cast<std::uint32_t>(channel) : channels[i];
          largest[i] = detail::maximum(largest[i], terms[i]);
        }
      }
      for (Size i = 0; i < count; ++i) {
        const float total =
            totals[i] < detail::numeric_max<float> ? totals[i] : detail::numeric_max<float>;
        const double score = model_.p_->head_factors[head] * double{total};
        if (head != 0 && score >= results_[i].score) continue;
        results_[i] = {score, false, channels[i], SensorStatus::normal, 0};
      }
    }
  }

  void apply_statuses(std::uint64_t start, Size count) {
    for (Size channel = 0; channel < monitors_.size(); ++channel) {
      for (Size i = 0; i < count; ++i) {
        const SensorStatus status = monitors_[channel].get_status(start + i);
        if (status <= results_[i].status) continue;
        results_[i].status = status;
        results_[i].status_channel = channel;
      }
    }
    const double dead_sensor_score = dead_sensor_factor * model_.threshold();
    for (Size i = 0; i < count; ++i) {
      AnomalyScore& result = results_[i];
      if (result.status >= SensorStatus::constant && result.score < dead_sensor_score) {
        result.score = dead_sensor_score;
        result.channel = result.status_channel;
      }
      result.alarm = result.score > model_.threshold();
    }
  }

  AnomalyModel model_;
  std::vector<detail::anomaly::ChannelMonitor> monitors_;
  std::vector<detail::anomaly::TrackScorer> scorers_;
  detail::anomaly::TrackScratch scratch_;
  std::vector<double> samples_ = std::vector<double>(batch_length), unfiltered_ = samples_;
  std::vector<AnomalyScore> results_ = std::vector<AnomalyScore>(batch_length);
  std::uint64_t position_ = 0;
};

}  // namespace fracspan
