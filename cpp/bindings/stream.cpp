#include "fracspan/stream.hpp"

#include "arrays.hpp"
#include "gil.hpp"

namespace fracspan::python {
namespace {

py::tuple push(Stream& stream, const py::array& chunk, Size workers) {
  const Samples samples = view_first_case(chunk, true);
  require_memory(detail::saturating_product(stream.count_completed_windows(samples.length),
                                            stream.column_count()));
  const Stream::Windows result = call_without_gil(
      workers, [&](const RunOptions& options) { return stream.push(samples, options); });
  py::array_t<std::int64_t> starts(static_cast<py::ssize_t>(result.starts.size()));
  std::copy(result.starts.begin(), result.starts.end(), starts.mutable_data());
  const py::array_t<double> rows({result.rows.rows(), result.rows.cols()}, result.rows.data());
  return py::make_tuple(starts, rows, result.summary);
}

}  // namespace

const Registration register_stream("stream", [](py::module_& module) {
  py::class_<Stream>(module, "Stream", py::module_local())
      .def(py::init([](std::int64_t size, std::int64_t step, std::int64_t channels,
                       const MeasureHandle& features) {
        return std::make_unique<Stream>(size, step, channels, *features.measure);
      }))
      .def("push", push)
      .def("reset", &Stream::reset);
});

}  // namespace fracspan::python
