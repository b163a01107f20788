#include <pybind11/stl.h>

#include <optional>

#include "arrays.hpp"
#include "fracspan/feature_set.hpp"
#include "gil.hpp"
#include "measure_pool.hpp"

namespace fracspan::python {
namespace {

/// How the cases of a call are read.
struct ReadOptions {
  bool has_channels = true;
  bool requires_min_length = false;  // If false, a short case gives a row of NaN.
  bool is_scalar = false;            // Whether the result omits the column axis.
  bool padding = false;
  std::optional<Size> crop;
};

struct RunResult {
  py::array_t<double> rows;
  RunSummary summary;
};

RunResult run_cases(const MeasureHandle& handle, const py::handle& x, Size workers,
                    const ReadOptions& read_options) {
  const BatchView cases(x, read_options.has_channels);
  const Samples& first = cases.first();
  if (read_options.requires_min_length && cases.batch().cases != 0)
    handle.measure->require_length(first.length);
  detail::require_count("a series' length", static_cast<std::int64_t>(first.length), 0);
  const Size column_count = handle.measure->column_count(first.channels, first.length);
  require_memory(detail::saturating_product(cases.batch().cases, column_count));
  std::vector<py::ssize_t> shape = cases.shape();
  if (!read_options.is_scalar) shape.push_back(static_cast<py::ssize_t>(column_count));
  py::array_t<double> rows(std::move(shape));

  auto measure = MeasurePool::acquire(handle);
  const RunSummary summary =
      call_without_gil(workers, [&, out = rows.mutable_data()](RunOptions& options) {
        options.padding = read_options.padding;
        options.crop = read_options.crop.value_or(options.crop);
        return run(*measure, cases.batch(), out, column_count, options);
      });
  MeasurePool::release(handle, std::move(measure), first.channels * summary.max_length);
  return {std::move(rows), summary};
}

/// Applies a measure to an array. The summary is None unless a case has a cause.
py::tuple apply(const MeasureHandle& handle, const py::array& x, Size workers) {
  ReadOptions read_options;
  read_options.has_channels = handle.has_channels;
  read_options.requires_min_length = true;
  read_options.is_scalar = handle.axes.empty();
  const auto [rows, summary] = run_cases(handle, x, workers, read_options);
  return py::make_tuple(
      rows, summary.undefined_count + summary.merged_count == 0 ? py::none() : py::cast(summary));
}

py::tuple compute_rows(const MeasureHandle& handle, const py::handle& cases, Size workers,
                       bool padding, std::optional<Size> crop) {
  ReadOptions read_options;
  read_options.padding = padding;
  read_options.crop = crop;
  const RunResult result = run_cases(handle, cases, workers, read_options);
  return py::make_tuple(result.rows, result.summary);
}

py::list get_columns(const MeasureHandle& handle, const std::vector<std::string>& channels) {
  py::list result;
  for (const Column& column : handle.measure->columns(channels.size())) {
    py::dict parameters;
    for (const auto& [name, value] : column.parameters) parameters[name] = value;
    result.append(
        py::make_tuple(column.name(channels), column.channel, parameters, column.partner));
  }
  return result;
}

py::dict get_axes(const MeasureHandle& handle) {
  py::dict sizes;
  for (const Axis& axis : handle.axes) sizes[axis.name] = axis.size;
  return sizes;
}

}  // namespace

const Registration register_measure("measure", [](py::module_& module) {
  py::class_<RunSummary>(module, "RunSummary", py::module_local())
      .def(py::init())
      .def("merge",
           [](RunSummary& total, RunSummary other, Size first_index) {
             other.first_undefined_index += first_index;
             total.merge(other);
           })
      .def_readonly("undefined_count", &RunSummary::undefined_count)
      .def_readonly("first_undefined_index", &RunSummary::first_undefined_index)
      .def_readonly("merged_count", &RunSummary::merged_count)
      .def_readonly("min_length", &RunSummary::min_length)
      .def_readonly("max_length", &RunSummary::max_length)
      .def_property_readonly("cause",
                             [](const RunSummary& summary) { return describe(summary.cause); });

  py::class_<MeasureHandle>(module, "Measure", py::module_local())
      .def("apply", apply)
      .def("compute_rows", compute_rows, py::arg("cases"), py::arg("workers"), py::kw_only(),
           py::arg("padding") = false, py::arg("crop") = py::none())
      .def("get_columns", get_columns)
      .def_property_readonly("axes", get_axes)
      .def_readonly("has_channels", &MeasureHandle::has_channels)
      .def("get_column_count",
           [](const MeasureHandle& handle, Size channels, Size length) {
             return handle.measure->column_count(channels, length);
           })
      .def("get_min_length",
           [](const MeasureHandle& handle) { return handle.measure->min_length(); })
      .def("require_length", [](const MeasureHandle& handle, Size length) {
        handle.measure->require_length(length);
      });

  module.def("create_feature_set", [](const std::vector<MeasureHandle>& handles) {
    FeatureSet set;
    for (const MeasureHandle& handle : handles) set.add(*handle.measure);
    return make_case_handle(set, {{"feature", Axis::rest}});
  });
});

}  // namespace fracspan::python
