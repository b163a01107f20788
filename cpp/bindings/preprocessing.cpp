#include "fracspan/preprocessing.hpp"

#include <pybind11/stl.h>

#include "arrays.hpp"
#include "gil.hpp"

namespace fracspan::python {
namespace {

Preprocessor create_preprocessor(Size input_channel_count,
                                 std::vector<std::int32_t> signal_channels,
                                 std::vector<std::int32_t> reference_channels,
                                 std::vector<std::int32_t> common_channels,
                                 std::vector<double> filter_sections,
                                 std::int64_t response_length) {
  PreprocessingParameters parameters;
  parameters.signal_channels = std::move(signal_channels);
  parameters.reference_channels = std::move(reference_channels);
  parameters.common_channels = std::move(common_channels);
  parameters.filter_sections = std::move(filter_sections);
  parameters.response_length = response_length;
  return {std::move(parameters), input_channel_count};
}

py::array_t<double> process_chunk(Preprocessor& preprocessor, const py::array& chunk) {
  const BatchView view(chunk, true);
  const Size length = view.first().length;
  py::array_t<double> output({preprocessor.output_channel_count(), length});
  double* values = output.mutable_data();
  {
    const ReleasedGil released;
    preprocessor.process(view.first(), values, length);
  }
  return output;
}

/// Returns a WindowStatus for each case and limit. The unfiltered channels are the last ones.
py::array_t<std::uint8_t> check_windows(const py::object& cases,
                                        const std::vector<double>& limits) {
  const BatchView view(cases, true);
  py::array_t<std::uint8_t> statuses({view.batch().cases, limits.size()});
  std::uint8_t* status = statuses.mutable_data();
  std::vector<double> filtered, unfiltered;
  for (Size i = 0; i < view.batch().cases; ++i) {
    const Samples window = view.batch().at(i);
    detail::require(window.channels >= limits.size(), "the channel count",
                    "at least the number of limits", window.channels);
    filtered.resize(window.length);
    unfiltered.resize(window.length);
    for (Size channel = 0; channel < limits.size(); ++channel) {
      window.read(channel, 0, window.length, filtered.data());
      window.read(window.channels - limits.size() + channel, 0, window.length, unfiltered.data());
      *status++ = static_cast<std::uint8_t>(
          check_window(filtered.data(), unfiltered.data(), window.length, limits[channel]));
    }
  }
  return statuses;
}

void define_preprocessing(py::module_& module) {
  using Indices = std::vector<std::int32_t>;
  py::class_<Preprocessor>(module, "Preprocessor", py::module_local())
      .def(py::init(&create_preprocessor), py::arg("input_channel_count"),
           py::arg("signal_channels") = Indices(), py::arg("reference_channels") = Indices(),
           py::arg("common_channels") = Indices(),
           py::arg("filter_sections") = std::vector<double>(), py::arg("response_length") = 0)
      .def("process", process_chunk);
  module.def("check_windows", check_windows);
  module.attr("common_reference") = PreprocessingParameters::common_reference;
  module.attr("constant_window") = static_cast<int>(WindowStatus::constant);
  module.attr("rejected_window") = static_cast<int>(WindowStatus::rejected);
}

}  // namespace

const Registration register_preprocessing("preprocessing", define_preprocessing);

}  // namespace fracspan::python
