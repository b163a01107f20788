#include <pybind11/stl.h>

#include "fracspan/detail/model/file.hpp"
#include "model_support.hpp"

namespace fracspan::python {
namespace {

template <class Number>
void assign_field(Number& field, const py::handle& value) {
  field = value.cast<Number>();
}
void assign_field(std::string& field, const py::handle& value) {
  field = value.attr("encode")("utf-8", "surrogatepass").cast<std::string>();
}
template <class Number>
void assign_field(std::vector<Number>& field, const py::handle& value) {
  const auto values = value.cast<DenseArray<Number>>();
  field.assign(values.data(), values.data() + values.size());
}
void assign_field(model::Parameters::StringVector& field, const py::handle& value) {
  field.clear();
  for (const py::handle item : value) assign_field(field.emplace_back(), item);
}

template <class Number>
py::object export_field(Number field) {
  return py::cast(field);
}
py::object export_field(const std::string& field) {
  return py::bytes(field).attr("decode")("utf-8", "surrogatepass");
}
template <class Number>
py::object export_field(const std::vector<Number>& field) {
  return DenseArray<Number>(static_cast<py::ssize_t>(field.size()), field.data());
}
py::object export_field(const model::Parameters::StringVector& field) {
  py::list strings;
  for (const std::string& text : field) strings.append(export_field(text));
  return strings;
}

/// Returns `p` with the values of `fields`, in the latest format version.
SharedParameters assign_fields(model::Parameters p, const py::kwargs& fields) {
  p.format_version = model::latest_format_version;
  const py::dict unassigned = fields.attr("copy")();
  model::for_each_field(p, [&](const char* name, auto& field) {
    if (unassigned.contains(name)) assign_field(field, unassigned.attr("pop")(name));
  });
  if (!unassigned.empty()) throw py::key_error(py::str(unassigned.begin()->first));
  return {std::make_shared<const model::Parameters>(std::move(p))};
}

/// A field that the file's version lacks has its default value.
py::object get_model_field(const SharedParameters& parameters, const std::string& requested_name) {
  py::object result;
  const auto export_match = [&](const char* name, const auto& field) {
    if (requested_name == name) result = export_field(field);
  };
  model::for_each_field(*parameters.fields, export_match);
  if (!result) {
    const model::Parameters defaults;
    model::for_each_field(defaults, export_match);
  }
  if (!result) throw py::key_error(requested_name);
  return result;
}

/// Raises ValueError(message, code).
void translate_model_file_error(std::exception_ptr pointer) {  // NOLINT(performance-*)
  try {
    if (pointer) std::rethrow_exception(pointer);
  } catch (const ModelFileError& error) {
    py::set_error(PyExc_ValueError, py::make_tuple(error.what(), error.code()));
  }
}

}  // namespace

const Registration register_model_file("model_file", [](py::module_& module) {
  py::register_local_exception_translator(translate_model_file_error);
  py::class_<SharedParameters>(module, "ModelParameters", py::module_local())
      .def(py::init([](const py::kwargs& fields) { return assign_fields({}, fields); }))
      .def_static("from_bytes",
                  [](std::string_view bytes) -> SharedParameters {
                    return {std::make_shared<const model::Parameters>(model::from_bytes(bytes))};
                  })
      .def("to_bytes",
           [](const SharedParameters& self) { return py::bytes(model::to_bytes(*self.fields)); })
      .def("compute_checksum",
           [](const SharedParameters& self) {
             const std::string bytes = model::to_bytes(*self.fields);
             return model::parse_header(bytes, bytes.size()).checksum;
           })
      .def("replace", [](const SharedParameters& self,
                         const py::kwargs& fields) { return assign_fields(*self.fields, fields); })
      .def("__getitem__", get_model_field);
  module.attr("MODEL_HEADER_SIZE") = model::header_size;
  module.def("validate_model_header", [](std::string_view bytes, std::uint64_t file_size) {
    model::parse_header(bytes, file_size);
  });
});

}  // namespace fracspan::python
