#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "fracspan/detail/model/file.hpp"
#include "fracspan/detail/model/input_stage.hpp"
#include "fracspan/detail/model/window_scorer.hpp"

namespace fracspan {

/// A model's result for one case.
struct Assessment {
  /// Each class's probability, the regression output, or the anomaly score.
  Eigen::Map<const Eigen::VectorXd> values;
  /// The most probable class's index, or -1 if unknown; the regression output; or -1 for an alarm
  /// and 1 otherwise.
  double prediction;
  bool alarm;           ///< For novelty: the score exceeds the threshold, or a channel is unusable.
  bool unknown;         ///< No channel is usable.
  Fault fault;          ///< Why the first unusable channel is unusable, or Fault::none.
  Size channel;         ///< The index of that channel, after the model's reference.
  Size unusable_count;  ///< The number of unusable channels.
  Size length;          ///< The sample count of the evaluated window.
};

/// A classification, regression or novelty model that Python fitted and saved. It holds scratch
/// space, so give each thread its own copy; copies share the weights. A window is a vector, or a
/// matrix with one row per channel, at the model's rate. The stored reference, filter and artifact
/// limit apply to each window; ModelStream filters continuously instead.
///
/// It is also a Measure, for `run` and `Stream`. `interpret` decodes the rows that they return.
class Model final : public detail::Cloneable<Model> {
 public:
  using Parameters = detail::model::Parameters;

  explicit Model(Parameters parameters)
      : Model(std::make_shared<const Parameters>(std::move(parameters))) {}

  explicit Model(std::shared_ptr<const Parameters> parameters)
      : p_(validate(std::move(parameters))),
        input_(p_->preprocessing, p_->input_channel_count()),
        scorer_(*p_) {}

  /// Loads a file's bytes, which need not outlive the call.
  static Model load(const void* bytes, Size size) {
    return Model(detail::model::from_bytes({static_cast<const char*>(bytes), size}));
  }

  static Model load(const std::filesystem::path& path) {
    return Model(detail::model::read_file(path));
  }

  Task task() const { return static_cast<Task>(p_->task); }
  const std::vector<std::string>& classes() const { return p_->classes; }
  /// The number of channels in a window. `bind_channels` may change it.
  Size channels() const { return input_.channel_count(); }
  /// The training data's names and units. A list or a unit is empty if the data had none.
  const std::vector<std::string>& channel_names() const { return p_->channel_names; }
  const std::vector<std::string>& units() const { return p_->units; }
  /// In Hz, or 0 if unknown.
  double rate() const { return p_->rate; }
  /// The median length of the training cases.
  Size window() const { return static_cast<Size>(p_->window_length); }
  /// For novelty: a greater anomaly score is an alarm.
  double threshold() const { return p_->threshold; }
  const Parameters& parameters() const { return *p_; }

  /// Declares the names, and optionally the units, of the rows of later windows. The model then
  /// selects, reorders and converts them. Throws if a channel is missing or has an incompatible
  /// unit.
  void bind_channels(const std::vector<std::string>& names,
                     const std::vector<std::string>& units = {}) {
    input_.bind(*p_, names, units);
  }

  /// Multiplies each row of later windows by its factor, such as the size of one converter count.
  void scale_samples(const std::vector<double>& factors) { input_.set_gains(factors); }

  /// Returns a copy that takes windows that are already converted and preprocessed.
  Model without_input_stage() const {
    Model copy(*this);
    copy.input_ = detail::model::InputStage({}, p_->channel_count());
    return copy;
  }

  /// The values are valid until the next call. After the first window, a window of the same length
  /// allocates nothing.
  template <class Derived>
  Assessment assess(const Eigen::DenseBase<Derived>& window) {
    double* row = row_.reserve(column_count(0, 0));
    compute(Samples::of(detail::materialize(window)), row);
    return interpret(row);
  }

  /// Returns the probabilities in the order of `classes()`.
  template <class Derived>
  Eigen::VectorXd predict_proba(const Eigen::DenseBase<Derived>& window) {
    require_task(Task::classify, "predict_proba needs a classification model");
    return assess(window).values;
  }

  /// Returns Assessment::prediction.
  template <class Derived>
  double predict(const Eigen::DenseBase<Derived>& window) {
    return assess(window).prediction;
  }

  /// Returns the most probable class's name, or the model's label for unknown cases.
  template <class Derived>
  const std::string& label(const Eigen::DenseBase<Derived>& window) {
    require_task(Task::classify, "label needs a classification model");
    const double index = predict(window);
    return index < 0 ? p_->unknown_label : p_->classes[static_cast<Size>(index)];
  }

  /// Returns the negated anomaly score, as Python's score_samples does.
  template <class Derived>
  double score(const Eigen::DenseBase<Derived>& window) {
    require_task(Task::novelty, "score needs a novelty model");
    return -assess(window).values[0];
  }

  /// The size of Assessment::values.
  Size value_count() const { return task() == Task::classify ? p_->classes.size() : 1; }

  /// Returns Assessment::prediction for `value_count()` values.
  double decode_prediction(const double* values, bool is_unknown) const {
    if (task() == Task::regress) return *values;
    if (task() == Task::novelty) return *values > threshold() ? -1 : 1;
    if (is_unknown) return -1;
    return static_cast<double>(std::max_element(values, values + value_count()) - values);
  }

  /// Decodes a row of this Measure. The values refer to `row`.
  Assessment interpret(const double* row) const {
    const double* status = row + value_count();
    const bool is_unknown = status[is_unknown_offset] != 0;
    const double prediction = decode_prediction(row, is_unknown);
    return {{row, static_cast<Eigen::Index>(value_count())},
            prediction,
            task() == Task::novelty && prediction < 0,
            is_unknown,
            static_cast<Fault>(static_cast<int>(status[fault_offset])),
            static_cast<Size>(status[channel_offset]),
            static_cast<Size>(status[unusable_count_offset]),
            static_cast<Size>(status[length_offset])};
  }

  Size column_count(Size /*channels*/, Size /*length*/) const override {
    return value_count() + status_count;
  }
  Size min_length() const override { return 0; }
  double nanoseconds_per_sample() const override { return 500; }

 private:
  friend class ModelStream;

  // The status entries that follow the values in a row.
  static constexpr Size fault_offset = 0, channel_offset = 1, unusable_count_offset = 2,
                        length_offset = 3, is_unknown_offset = 4, status_count = 5;

  static std::shared_ptr<const Parameters> validate(std::shared_ptr<const Parameters> p) {
    if (p->has_task(Task::anomaly)) {
      detail::throw_invalid_argument("a model of the anomaly task needs fracspan::AnomalyModel");
    }
    detail::model::validate_common_fields(*p);
    return p;
  }

  void require_task(Task required_task, const char* message) const {
    if (task() != required_task) detail::throw_invalid_argument(message);
  }

  Cause compute_case(const Samples& input, double* out) override {
    const Parameters& p = *p_;
    input_.reset();
    const Samples x = input_.filter(detail::model::trim_case(p, input_.convert(input)));
    const detail::model::CaseWindows windows(p, x.length);
    const Size count = value_count();
    double* status = out + count;
    std::fill_n(out, count + status_count, 0.0);

    // Novelty takes the maximum over the windows, and the other tasks the mean of the usable ones.
    Size usable_window_count = 0;
    for (Size index = 0; index < windows.count; ++index) {
      Samples window = x;
      window.data = x.address(0, windows.get_start(index));
      window.length = windows.window_length;
      const double* values = scorer_.score(p, input_.finish(window));
      if (status[fault_offset] == 0) write_channel_status(status);
      if (task() == Task::novelty) *out = detail::maximum(*out, *values);
      if (scorer_.channels().count_unusable() == p.channel_count()) continue;
      ++usable_window_count;
      for (Size k = 0; task() != Task::novelty && k < count; ++k) out[k] += values[k];
    }
    const auto divisor = static_cast<double>(detail::maximum(usable_window_count, Size{1}));
    if (task() == Task::classify) {
      for (Size k = 0; k < count; ++k) out[k] /= divisor;
      detail::model::apply_softmax(out, count);
    } else if (task() == Task::regress) {
      *out = usable_window_count == 0 ? detail::nan : *out / divisor * p.target_scale;
    }
    status[length_offset] = static_cast<double>(windows.window_length);
    status[is_unknown_offset] = usable_window_count == 0 ? 1 : 0;
    return Cause::none;
  }

  void write_channel_status(double* status) const {
    const detail::model::ConditionedChannels& conditioned = scorer_.channels();
    const Size channel = conditioned.find_first_unusable();
    status[fault_offset] = static_cast<int>(conditioned.fault(channel));
    status[channel_offset] = static_cast<double>(channel);
    status[unusable_count_offset] = static_cast<double>(conditioned.count_unusable());
  }

  std::shared_ptr<const Parameters> p_;
  detail::model::InputStage input_;
  detail::model::WindowScorer scorer_;
  detail::Buffer<double> row_;
};

}  // namespace fracspan
