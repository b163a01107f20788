#include "module.hpp"

#include <pybind11/stl.h>

#include "cpu.hpp"
#include "fracspan/detail/cmfts/columns.hpp"
#include "fracspan/detail/parallel/core_reservation.hpp"
#include "fracspan/version.hpp"

// The extra step expands FRACSPAN_MODULE before pybind11 pastes it into names.
#define FRACSPAN_DEFINE_MODULE(name, variable) PYBIND11_MODULE(name, variable)

FRACSPAN_DEFINE_MODULE(FRACSPAN_MODULE, module) {
  module.attr("version") = fracspan::version;
  module.attr("cmfts_names") = pybind11::tuple(pybind11::cast(fracspan::cmfts_names));
  module.def("get_cpu_level", fracspan::python::get_cpu_level);
  module.def("get_usable_core_count", fracspan::detail::get_usable_core_count);
  using fracspan::python::Registration;
  for (const auto* entry = Registration::last; entry != nullptr; entry = entry->previous) {
    entry->function(module);
  }
}
