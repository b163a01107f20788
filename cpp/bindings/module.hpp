#pragma once

#include <pybind11/pybind11.h>

#include "binding.hpp"

namespace fracspan::python {

namespace py = pybind11;

/// A static instance adds one file's functions and classes to the module.
using Registration = RegistryEntry<void (*)(py::module_&)>;

}  // namespace fracspan::python
