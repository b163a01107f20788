#include <pybind11/stl.h>

#include "module.hpp"

// Python normalizes NumPy scalars and sequences to built-in types before they arrive here.
namespace fracspan::python {
namespace {

std::shared_ptr<void> make_shared_reference(const py::handle& object) {
  return {object.inc_ref().ptr(), [](void* pointer) { Py_DECREF(pointer); }};
}

py::handle get_handle(const std::shared_ptr<void>& object) {
  return object ? static_cast<PyObject*>(object.get()) : Py_None;
}

std::string format_error(const std::string& name, const std::string& expected, py::handle value) {
  return name + " must " + expected + ", not " + std::string(py::repr(value));
}

[[noreturn]] void throw_type_error(const std::string& name, const std::string& expected,
                                   py::handle value) {
  throw py::type_error(format_error(name, "be " + expected, value));
}

}  // namespace

Argument KeywordArguments::operator[](const char* name) const {
  PyObject* value = PyDict_GetItemString(static_cast<PyObject*>(dictionary_), name);
  return {name, value != nullptr ? make_shared_reference(value) : nullptr};
}

bool Argument::is_none() const { return get_handle(object_).is_none(); }
bool Argument::is_bool() const { return py::isinstance<py::bool_>(get_handle(object_)); }
bool Argument::is_string() const { return py::isinstance<py::str>(get_handle(object_)); }
bool Argument::is_list() const { return py::isinstance<py::list>(get_handle(object_)); }
bool Argument::is_dict() const { return py::isinstance<py::dict>(get_handle(object_)); }

std::int64_t Argument::as_int(const char* expected) const {
  const py::handle value = get_handle(object_);
  if (!py::isinstance<py::int_>(value) || is_bool()) throw_type_error(name_, expected, value);
  int overflow = 0;
  const std::int64_t result = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow != 0 || result == std::numeric_limits<std::int64_t>::min()) {
    throw py::value_error(format_error(name_, "be below 2^63 in absolute value", value));
  }
  return result;
}

double Argument::as_double(const char* expected) const {
  const py::handle value = get_handle(object_);
  if (py::isinstance<py::float_>(value)) return value.cast<double>();
  if (!py::isinstance<py::int_>(value) || is_bool()) throw_type_error(name_, expected, value);
  const double result = PyLong_AsDouble(value.ptr());
  if (PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    throw py::value_error(format_error(name_, "fit in a float64", value));
  }
  return result;
}

bool Argument::as_bool() const {
  if (!is_bool()) throw_type_error(name_, "True or False", get_handle(object_));
  return get_handle(object_).ptr() == Py_True;
}

std::string Argument::as_string(const char* expected) const {
  const py::handle value = get_handle(object_);
  if (!is_string()) throw_type_error(name_, expected, value);
  Py_ssize_t size = 0;
  const char* utf8 = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (utf8 == nullptr) {
    PyErr_Clear();
    throw py::value_error(format_error(name_, "be valid Unicode", value));
  }
  return {utf8, static_cast<Size>(size)};
}

std::vector<Argument> Argument::items() const {
  if (!is_list()) return {*this};
  std::vector<Argument> result;
  for (const py::handle item : get_handle(object_))
    result.emplace_back(name_, make_shared_reference(item));
  return result;
}

std::vector<std::pair<std::string, Argument>> Argument::entries() const {
  std::vector<std::pair<std::string, Argument>> result;
  for (const auto [key, value] : get_handle(object_).cast<py::dict>()) {
    result.emplace_back(Argument(name_, make_shared_reference(key)).as_string("keyed by strings"),
                        Argument(name_, make_shared_reference(value)));
  }
  return result;
}

Size Argument::as_choice_index(std::initializer_list<const char*> choices,
                               const char* alternatives) const {
  const py::handle value = get_handle(object_);
  std::string expected;
  Size index = 0;
  for (const char* choice_name : choices) {
    const py::object choice = py::cast(choice_name);
    if ((is_string() || is_none()) && value.equal(choice)) return index;
    expected += (index++ == 0 ? "one of " : ", ") + std::string(py::repr(choice));
  }
  throw_value_error(*alternatives == 0 ? expected : expected + ' ' + alternatives);
}

void Argument::throw_value_error(const std::string& expected) const {
  detail::throw_invalid_argument(name_.c_str(), expected,
                                 std::string(py::repr(get_handle(object_))));
}

void Argument::read(Orders& target) const {
  target.values.clear();
  for (const Argument& item : items()) {
    target.values.push_back(item.as_double("a real number or a sequence of real numbers"));
  }
}

std::vector<std::int64_t> Argument::as_int_vector() const {
  const std::vector<Argument> elements = items();
  std::vector<std::int64_t> values;
  values.reserve(elements.size());
  for (const Argument& item : elements)
    values.push_back(item.as_int("an integer or a sequence of integers"));
  return values;
}

const Registration register_arguments("arguments", [](py::module_& module) {
  module.def("create_measure", [](const std::string& name, const py::dict& keywords) {
    for (const Binding* binding = Binding::last; binding != nullptr; binding = binding->previous) {
      if (name == binding->name) return binding->function(KeywordArguments(keywords.ptr()));
    }
    throw py::key_error("no measure is bound as " + name);
  });
});

}  // namespace fracspan::python
