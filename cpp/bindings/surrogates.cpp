#include "fracspan/surrogates.hpp"

#include "arrays.hpp"
#include "gil.hpp"

namespace fracspan::python {
namespace {

/// Fills `out`, of shape (count, *x.shape).
RunSummary generate_surrogates(const py::array& x, py::array_t<double, py::array::c_style> out,
                               const py::dict& keywords, Size workers) {
  const KeywordArguments arguments(keywords.ptr());
  SurrogateOptions options;
  arguments["method"].read_enum(options.method, {"iaaft", "phase", "shift", "shuffle", "aaft"});
  arguments["iterations"].read_into(options.iterations);
  options.seed = static_cast<std::uint64_t>(arguments["seed"].as_int());
  options.first_surrogate = static_cast<std::uint64_t>(arguments["first_surrogate"].as_int());
  options.first_series = static_cast<std::uint64_t>(arguments["first_series"].as_int());
  const Surrogates prototype(options);
  const BatchView cases(x, false);
  if (arguments["strict"].as_bool() && cases.batch().cases != 0) {
    detail::require_length(cases.first().length, Surrogates::min_length);
  }
  const auto count = static_cast<Size>(out.shape(0));
  detail::require(out.size() == out.shape(0) * x.size(), "the size of out",
                  "a multiple of the size of x", out.size());
  return call_without_gil(workers, [&, values = out.mutable_data()](const RunOptions& run_options) {
    return run(prototype, cases.batch(), count, values, run_options);
  });
}

void define_surrogates(py::module_& module) {
  module.def("generate_surrogates", generate_surrogates);
}

}  // namespace

const Registration register_surrogates("surrogates", define_surrogates);

}  // namespace fracspan::python
