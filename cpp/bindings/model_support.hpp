#pragma once

#include <pybind11/numpy.h>

#include <memory>

#include "arrays.hpp"
#include "fracspan/detail/model/parameters.hpp"
#include "gil.hpp"
#include "measure_pool.hpp"

// Shared by the bindings of model files, prediction and fitting.
namespace fracspan::python {

namespace model = detail::model;

template <class Number>
using DenseArray = py::array_t<Number, py::array::c_style | py::array::forcecast>;

/// Python's ModelParameters. It is immutable, so models share it without a copy.
struct SharedParameters {
  std::shared_ptr<const model::Parameters> fields;
};

/// Runs a measure on `cases` without the GIL. Row i is written at `out + i * row_stride`.
inline void run_into(const MeasureHandle& handle, const BatchView& cases, Size workers, double* out,
                     Size row_stride) {
  auto measure = MeasurePool::acquire(handle);
  const RunSummary summary = call_without_gil(workers, [&](const RunOptions& options) {
    return run(*measure, cases.batch(), out, row_stride, options);
  });
  MeasurePool::release(handle, std::move(measure), cases.first().channels * summary.max_length);
}

}  // namespace fracspan::python
