// A vectorcall fast path for `apply`. A cheap measure of one short series takes less time than the
// kernel lookup in Python and pybind11's argument conversion, so this path skips both.
#include <pybind11/numpy.h>

#include <algorithm>
#include <array>
#include <vector>

#include "gil.hpp"
#include "measure_pool.hpp"

namespace fracspan::python {
namespace {

constexpr double max_nanoseconds = 50e3;    // Too short to need threads or Ctrl-C checks.
constexpr Py_ssize_t positional_count = 4;  // name, x, axis, workers

/// A cache entry, keyed by the object identity of the name and options, which it keeps alive.
struct CachedCall {
  py::object name, keywords;
  std::vector<py::object> options;
  MeasureHandle handle;

  bool matches(PyObject* const* arguments, PyObject* names) const {
    return name.ptr() == arguments[0] && keywords.ptr() == names &&
           std::equal(options.begin(), options.end(), arguments + positional_count,
                      [](const py::object& cached, PyObject* argument) {
                        return cached.ptr() == argument;
                      });
  }
};

bool is_immutable(PyObject* value) {
  return value == Py_None || PyLong_Check(value) || PyFloat_Check(value) || PyUnicode_Check(value);
}

class FastCall {
 public:
  FastCall(py::object fallback, py::object get_kernel)
      : fallback_(std::move(fallback)), get_kernel_(std::move(get_kernel)) {}

  static PyObject* call(PyObject* capsule, PyObject* const* arguments, Py_ssize_t count,
                        PyObject* names) {
    auto& self = *static_cast<FastCall*>(PyCapsule_GetPointer(capsule, nullptr));
    try {
      if (count == positional_count) {
        if (py::object result = self.try_fast_path(arguments, names)) return result.release().ptr();
      }
    } catch (py::error_already_set& error) {
      error.restore();
      return nullptr;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the fallback raises it.
    }
    return PyObject_Vectorcall(self.fallback_.ptr(), arguments, static_cast<Size>(count), names);
  }

 private:
  /// Returns a null object if the fallback is needed, such as for a result that needs a warning.
  py::object try_fast_path(PyObject* const* arguments, PyObject* names) {
    const auto& numpy = py::detail::npy_api::get();
    if (Py_TYPE(arguments[1]) != numpy.PyArray_Type_ || arguments[2] != Py_None ||
        (arguments[3] != Py_None && arguments[3] != one_.ptr())) {
      return {};
    }
    const auto x = py::reinterpret_borrow<py::array>(arguments[1]);
    if (x.ndim() != 1 || !x.dtype().is(float64_)) return {};
    const MeasureHandle* cached_handle = find_handle(arguments, names);
    const auto length = static_cast<Size>(x.size());
    if (cached_handle == nullptr || cached_handle->axes.size() > 1 ||
        static_cast<double>(length) * cached_handle->measure->nanoseconds_per_sample() >
            max_nanoseconds) {
      return {};
    }
    const MeasureHandle local_handle{cached_handle->measure,
                                     {}};  // The cache entry may be evicted.
    const bool is_scalar = cached_handle->axes.empty();
    local_handle.measure->require_length(length);
    const Size column_count = local_handle.measure->column_count(1, length);
    if (static_cast<double>(column_count) > max_nanoseconds) return {};

    double value = 0;
    double* out = &value;
    py::object row;
    if (!is_scalar) {
      py::array_t<double> values(static_cast<py::ssize_t>(column_count));
      out = values.mutable_data();
      row = std::move(values);
    }
    const Samples samples{
        static_cast<const char*>(x.data()), 1, length, 0, x.strides(0), read_samples<double>};
    auto measure = MeasurePool::acquire(local_handle);
    Cause cause = Cause::none;
    {
      const ReleasedGil released;
      cause = measure->compute(samples, out);
    }
    MeasurePool::release(local_handle, std::move(measure), length);
    if (cause != Cause::none) return {};
    if (!is_scalar) return row;
    return py::reinterpret_steal<py::object>(numpy.PyArray_Scalar_(out, float64_.ptr(), nullptr));
  }

  const MeasureHandle* find_handle(PyObject* const* arguments, PyObject* names) {
    for (const CachedCall& entry : cache_) {
      if (entry.matches(arguments, names)) return &entry.handle;
    }
    const Py_ssize_t count = names == nullptr ? 0 : PyTuple_GET_SIZE(names);
    PyObject* const* values = arguments + positional_count;
    if (!std::all_of(values, values + count, is_immutable)) return nullptr;
    const auto borrow = [](PyObject* object) { return py::reinterpret_borrow<py::object>(object); };
    CachedCall new_entry{borrow(arguments[0]), borrow(names), {}, {}};
    const py::dict options;
    for (Py_ssize_t i = 0; i < count; ++i) {
      options[py::handle(PyTuple_GET_ITEM(names, i))] =
          new_entry.options.emplace_back(borrow(values[i]));
    }
    new_entry.handle = get_kernel_(new_entry.name, options).attr("measure").cast<MeasureHandle>();
    CachedCall& slot = cache_[insertion_count_++ % cache_.size()];
    std::swap(slot, new_entry);
    return &slot.handle;
  }

  py::object fallback_, get_kernel_;
  py::int_ one_ = 1;
  py::dtype float64_ = py::dtype::of<double>();
  std::array<CachedCall, 16> cache_;
  Size insertion_count_ = 0;
};

const Registration register_fast_call("fast_call", [](py::module_& module) {
  module.def("wrap_with_fast_call", [](py::object fallback, py::object get_kernel) {
    static PyMethodDef definition{
        "apply", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(FastCall::call)),
        METH_FASTCALL | METH_KEYWORDS, nullptr};
    const py::capsule state(new FastCall(std::move(fallback), std::move(get_kernel)),
                            [](void* pointer) { delete static_cast<FastCall*>(pointer); });
    return py::reinterpret_steal<py::object>(PyCFunction_New(&definition, state.ptr()));
  });
});

}  // namespace
}  // namespace fracspan::python
