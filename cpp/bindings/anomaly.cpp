#include "fracspan/anomaly.hpp"

#include <pybind11/stl.h>

#include "model_support.hpp"

namespace fracspan::python {
namespace {

namespace anomaly = detail::anomaly;

template <class Number>
DenseArray<Number> create_vector(Size size) {
  return DenseArray<Number>(static_cast<py::ssize_t>(size));
}

/// Calls run(on_score) without the GIL, and returns the fields of at most `capacity` results.
template <class Run>
py::tuple collect_scores(Size capacity, Run run) {
  auto scores = create_vector<double>(capacity);
  auto channels = create_vector<std::int32_t>(capacity);
  auto statuses = create_vector<std::uint8_t>(capacity);
  auto status_channels = create_vector<std::int32_t>(capacity);
  Size count = 0;
  const auto on_score = [&count, score = scores.mutable_data(), channel = channels.mutable_data(),
                         status = statuses.mutable_data(),
                         status_channel = status_channels.mutable_data()](
                            std::uint64_t /*index*/, const AnomalyScore& result) {
    score[count] = result.score;
    channel[count] = static_cast<std::int32_t>(result.channel);
    status[count] = static_cast<std::uint8_t>(result.status);
    status_channel[count++] = static_cast<std::int32_t>(result.status_channel);
  };
  {
    const ReleasedGil released;
    run(on_score);
  }
  const py::slice filled(0, static_cast<py::ssize_t>(count), 1);
  return py::make_tuple(scores[filled], channels[filled], statuses[filled],
                        status_channels[filled]);
}

py::tuple push_chunk(AnomalyStream& stream, const py::array& chunk) {
  const Samples samples = view_first_case(chunk, true);
  return collect_scores(samples.length, [&](auto& on_score) { stream.push(samples, on_score); });
}

py::tuple finish_stream(AnomalyStream& stream) {
  return collect_scores(stream.model().latency(), [&](auto& on_score) { stream.finish(on_score); });
}

/// Returns the samples that a stream with these rules would score.
DenseArray<double> condition_samples(const DenseArray<double>& samples, Size max_gap_length,
                                     Size warm_up_length, double peak_to_peak_limit) {
  detail::require(max_gap_length <= anomaly::max_interpolated_gap_length, "max_gap_length",
                  "at most 31", max_gap_length);
  const anomaly::ChannelRules rules{true,           max_gap_length,     0,
                                    warm_up_length, peak_to_peak_limit, {}};
  anomaly::ChannelMonitor monitor(rules, rules.get_delay());
  const auto length = static_cast<Size>(samples.size());
  auto result = create_vector<double>(length);
  double* out = result.mutable_data();
  for (Size start = 0, index = 0; start < length; start += anomaly::max_batch_length) {
    const Size end = detail::minimum(start + anomaly::max_batch_length, length);
    monitor.push(samples.data() + start, samples.data() + start, end - start);
    for (; index + (end == length ? 0 : rules.get_delay()) < end; ++index) {
      out[index] = monitor.get_value(index);
    }
  }
  return result;
}

DenseArray<float> standardize_values(const DenseArray<double>& values, double offset,
                                     double deviation) {
  DenseArray<float> result(values.size());
  std::transform(values.data(), values.data() + values.size(), result.mutable_data(),
                 [&](double value) { return anomaly::standardize(value, offset, deviation); });
  return result;
}

Size count_windows(Size length, Size scale) {
  const Size window_length = anomaly::get_window_length(scale);
  return length < window_length ? 0
                                : (length - window_length) / anomaly::get_window_step(scale) + 1;
}

/// Returns, for each scale, the starts and the textures of at most `max_count` evenly spaced
/// windows.
py::list extract_textures(const DenseArray<float>& series, const DenseArray<float>& taps,
                          Size max_count) {
  detail::require(static_cast<Size>(taps.size()) == anomaly::tap_count * anomaly::band_count,
                  "the size of taps", "the tap count times the band count", taps.size());
  detail::require(max_count != 0, "max_count", "positive", max_count);
  struct Output {
    std::int64_t* start;
    float* texture;
    Size stride, window_index;
  };
  const auto length = static_cast<Size>(series.size());
  py::list result;
  std::array<Output, anomaly::scale_count> outputs{};
  for (Size scale = 0; scale < anomaly::scale_count; ++scale) {
    const Size count = count_windows(length, scale);
    // An odd stride is less likely to sample a periodic signal at one phase.
    const Size stride = detail::ceil_div(count, max_count) | 1U;
    auto starts = create_vector<std::int64_t>(detail::ceil_div(count, stride));
    DenseArray<float> textures({detail::ceil_div(count, stride), anomaly::texture_size});
    outputs[scale] = {starts.mutable_data(), textures.mutable_data(), stride, 0};
    result.append(py::make_tuple(starts, textures));
  }
  std::vector<float> padded(length + anomaly::tap_count + anomaly::tile_padding,
                            anomaly::float_nan);
  std::copy_n(series.data(), length, &padded[anomaly::past_tap_count]);
  const anomaly::BandFilters filters(taps.data());
  anomaly::TrackScratch scratch;
  const auto pyramid = std::make_unique<anomaly::TexturePyramid>();
  const auto store_texture = [&](Size scale, const anomaly::Texture& sum) {
    Output& out = outputs[scale];
    const Size index = out.window_index++;
    if (index % out.stride != 0) return;
    *out.start++ = static_cast<std::int64_t>(index * anomaly::get_window_step(scale));
    anomaly::Texture texture = sum;
    anomaly::finish_texture(texture, scale);
    out.texture = std::copy_n(texture.data(), anomaly::texture_size, out.texture);
  };
  for (Size start = 0; start < length; start += anomaly::max_batch_length) {
    const Size count = detail::minimum(anomaly::max_batch_length, length - start);
    filters.apply(&padded[start], count, scratch.points.data());
    for (Size i = 0; i < count; ++i) {
      pyramid->push(start + i, scratch.points[i], anomaly::scale_count, store_texture);
    }
  }
  return result;
}

/// Returns the shapes and the levels of the windows at `starts`.
py::tuple extract_shapes(const DenseArray<float>& series, Size scale,
                         const DenseArray<std::int64_t>& starts) {
  detail::require(scale < anomaly::scale_count, "scale", "below 8", scale);
  const auto count = static_cast<Size>(starts.size());
  const Size shape_size = anomaly::get_shape_size(scale);
  const auto max_start =
      series.size() - static_cast<py::ssize_t>(anomaly::get_window_length(scale));
  DenseArray<float> shapes({count, shape_size});
  auto levels = create_vector<float>(count);
  for (Size i = 0; i < count; ++i) {
    const Size start = detail::require_count("a start", starts.data()[i], 0, max_start);
    anomaly::extract_shapes(scale, series.data() + start, 1, 0,
                            shapes.mutable_data() + i * shape_size, levels.mutable_data() + i);
  }
  return py::make_tuple(shapes, levels);
}

DenseArray<float> compute_shape_distances(const DenseArray<float>& shapes,
                                          const DenseArray<float>& references) {
  const bool is_valid = shapes.ndim() == 2 && references.ndim() == 2 && references.size() != 0 &&
                        shapes.shape(1) == references.shape(1) && shapes.shape(1) % 4 == 0;
  detail::require(is_valid, "references", "rows like those of shapes", references.size());
  const auto count = static_cast<Size>(shapes.shape(0));
  const anomaly::ShapeDistance distance(references.data(), static_cast<Size>(references.shape(0)),
                                        static_cast<Size>(references.shape(1)));
  auto result = create_vector<float>(count);
  float* out = result.mutable_data();
  {
    const ReleasedGil released;
    distance.compute(shapes.data(), count, out);
  }
  return result;
}

py::dict get_layout() {
  py::list scales;
  for (Size scale = 0; scale < anomaly::scale_count; ++scale) {
    scales.append(anomaly::get_window_length(scale));
  }
  return py::dict(py::arg("window_lengths") = scales,
                  py::arg("past_tap_count") = anomaly::past_tap_count,
                  py::arg("tap_count") = anomaly::tap_count,
                  py::arg("max_block_length") = anomaly::max_block_length,
                  py::arg("max_gap_length") = anomaly::max_interpolated_gap_length);
}

void define_anomaly(py::module_& module) {
  py::class_<AnomalyModel>(module, "AnomalyModel", py::module_local())
      .def(py::init([](const SharedParameters& shared) { return AnomalyModel(shared.fields); }))
      .def_property_readonly("latency", &AnomalyModel::latency);
  py::class_<AnomalyStream>(module, "AnomalyStream", py::module_local())
      .def(py::init<const AnomalyModel&>())
      .def("push", push_chunk)
      .def("finish", finish_stream);
  module.attr("ANOMALY_LAYOUT") = get_layout();
  module.attr("SENSOR_STATUSES") =
      py::dict(py::arg("new_value") = static_cast<int>(SensorStatus::new_value),
               py::arg("constant") = static_cast<int>(SensorStatus::constant),
               py::arg("rejected") = static_cast<int>(SensorStatus::rejected),
               py::arg("missing") = static_cast<int>(SensorStatus::missing));
  module.def("condition_samples", condition_samples);
  module.def("standardize_values", standardize_values);
  module.def("extract_textures", extract_textures);
  module.def("extract_shapes", extract_shapes);
  module.def("compute_shape_distances", compute_shape_distances);
}

}  // namespace

const Registration register_anomaly("anomaly", define_anomaly);

}  // namespace fracspan::python
