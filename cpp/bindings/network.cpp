#include "arrays.hpp"
#include "fracspan/transition_network.hpp"
#include "gil.hpp"
#include "measures/options.hpp"

namespace fracspan::python {
namespace {

py::tuple compute_transition_network(const py::array& x, const py::dict& keywords) {
  const KeywordArguments arguments(keywords.ptr());
  const MtecmOptions options = read_mtecm_options(arguments);
  const std::int64_t span = arguments["span"].as_int();
  const Samples samples = view_first_case(x, false);
  TransitionNetwork result;
  call_without_gil(1, [&](const RunOptions& run) {
    detail::ThreadTeam(run.poll).run(
        1, [&](Size /*thread*/) { result = transition_network(samples, span, options); });
  });
  const auto array = [](const States& values) {
    return py::array_t<std::int64_t>(values.size(), values.data());
  };
  return py::make_tuple(array(result.source), array(result.target), array(result.count),
                        result.states);
}

}  // namespace

const Registration register_network("network", [](py::module_& module) {
  module.def("compute_transition_network", compute_transition_network);
});

}  // namespace fracspan::python
