#include "fracspan/model.hpp"

#include <pybind11/stl.h>

#include <cstring>

#include "model_support.hpp"

namespace fracspan::python {
namespace {

/// Python's LinearModel.
struct LinearModel {
  MeasureHandle handle, preprocessed_handle;

  explicit LinearModel(const SharedParameters& parameters)
      : handle(make_case_handle(Model(parameters.fields), {})),
        preprocessed_handle(make_case_handle(get_model().without_input_stage(), {})) {}
  const Model& get_model() const { return static_cast<const Model&>(*handle.measure); }
};

/// Returns the fields of Assessment for each case, as a dictionary of arrays.
py::dict assess_cases(const LinearModel& self, const py::handle& x, Size workers,
                      bool is_preprocessed) {
  const Model& linear_model = self.get_model();
  const BatchView cases(x, true);
  const Size case_count = cases.batch().cases;
  const Size row_stride = linear_model.column_count(0, 0);
  const Size value_count = linear_model.value_count();
  require_memory(detail::saturating_product(case_count, 2 * row_stride));
  std::vector<double> rows(case_count * row_stride);
  run_into(is_preprocessed ? self.preprocessed_handle : self.handle, cases, workers, rows.data(),
           row_stride);

  DenseArray<double> values({case_count, value_count});
  for (Size i = 0; i < case_count; ++i) {
    std::copy_n(&rows[i * row_stride], value_count, values.mutable_data() + i * value_count);
  }
  const auto collect = [&](auto zero, auto member) {
    DenseArray<decltype(zero)> result(static_cast<py::ssize_t>(case_count));
    for (Size i = 0; i < case_count; ++i) {
      result.mutable_data()[i] =
          static_cast<decltype(zero)>(linear_model.interpret(&rows[i * row_stride]).*member);
    }
    return result;
  };
  constexpr std::int64_t integer = 0;
  return py::dict(py::arg("values") = values,
                  py::arg("is_unknown") = collect(false, &Assessment::unknown),
                  py::arg("faults") = collect(integer, &Assessment::fault),
                  py::arg("channel_indices") = collect(integer, &Assessment::channel),
                  py::arg("unusable_counts") = collect(integer, &Assessment::unusable_count),
                  py::arg("lengths") = collect(integer, &Assessment::length));
}

DenseArray<double> decode_predictions(const LinearModel& self, const DenseArray<double>& values,
                                      const DenseArray<bool>& is_unknown) {
  const auto case_count = static_cast<Size>(is_unknown.size());
  const Size value_count = self.get_model().value_count();
  detail::require(static_cast<Size>(values.size()) == case_count * value_count,
                  "the size of values", "the case count times the value count", values.size());
  DenseArray<double> predictions(is_unknown.size());
  for (Size i = 0; i < case_count; ++i) {
    predictions.mutable_data()[i] =
        self.get_model().decode_prediction(values.data() + i * value_count, is_unknown.data()[i]);
  }
  return predictions;
}

/// The features of a training case before ranking. `run` writes doubles, so each holds two floats.
class PackedFeatures final : public detail::Cloneable<PackedFeatures> {
 public:
  explicit PackedFeatures(const SharedParameters& parameters)
      : p_(parameters.fields), feature_map_(*p_) {}
  Size column_count(Size /*channels*/, Size /*length*/) const override {
    return detail::ceil_div(feature_map_.column_count(), 2);
  }
  Size min_length() const override { return 0; }
  double nanoseconds_per_sample() const override { return 500; }
  const model::FeatureMap& feature_map() const { return feature_map_; }

 private:
  Cause compute_case(const Samples& x, double* out) override {
    const float* row = feature_map_.compute(*p_, model::trim_case(*p_, x));
    std::memcpy(out, row, feature_map_.column_count() * sizeof(float));
    return Cause::none;
  }

  std::shared_ptr<const model::Parameters> p_;
  model::FeatureMap feature_map_;
};

/// Python's FeatureMap.
struct FeatureMapHandle {
  SharedParameters parameters;
  MeasureHandle handle;

  explicit FeatureMapHandle(const SharedParameters& shared)
      : parameters(shared), handle(make_case_handle(PackedFeatures(shared), {})) {}
  const model::FeatureMap& get_feature_map() const {
    return static_cast<const PackedFeatures&>(*handle.measure).feature_map();
  }
};

py::array_t<float> compute_feature_table(const FeatureMapHandle& self, const py::handle& x,
                                         Size workers) {
  const BatchView cases(x, true);
  const Size case_count = cases.batch().cases;
  const Size row_stride = self.handle.measure->column_count(0, 0);
  require_memory(detail::saturating_product(case_count, row_stride));
  DenseArray<double> storage({case_count, row_stride});
  run_into(self.handle, cases, workers, storage.mutable_data(), row_stride);
  return {{case_count, self.get_feature_map().column_count()},
          {row_stride * sizeof(double), sizeof(float)},
          reinterpret_cast<const float*>(storage.data()),
          storage};
}

/// Returns, for each view in column order, its column count and the inputs that its bits read.
py::list list_views(const FeatureMapHandle& self) {
  const model::Parameters& p = *self.parameters.fields;
  py::list views;
  for (Size bank = 0; bank < p.bank_count(); ++bank) {
    for (Size view = 0; view < model::bank_view_count; ++view) {
      std::vector<Size> inputs;
      model::for_each_view_input(p, bank, view, [&](Size input) { inputs.push_back(input); });
      views.append(py::make_tuple(Size{1} << p.view_bit_counts[view], inputs));
    }
  }
  return views;
}

MeasureHandle make_measures_handle(const Measure& measures) {
  return {measures.clone(), {{"feature", Axis::rest}}, true};
}

}  // namespace

const Registration register_model("model", [](py::module_& module) {
  py::class_<LinearModel>(module, "LinearModel", py::module_local())
      .def(py::init<const SharedParameters&>())
      .def("assess", assess_cases)
      .def("decode_predictions", decode_predictions);
  module.def("describe_fault", [](int fault) { return describe(static_cast<Fault>(fault)); });

  using Self = const FeatureMapHandle&;
  py::class_<FeatureMapHandle>(module, "FeatureMap", py::module_local())
      .def(py::init<const SharedParameters&>())
      .def("compute", compute_feature_table)
      .def("list_views", list_views)
      .def_property_readonly("column_count",
                             [](Self self) { return self.get_feature_map().column_count(); })
      .def_property_readonly("ranked_column_count",
                             [](Self self) { return self.get_feature_map().ranked_column_count(); })
      .def_property_readonly(
          "per_channel_measures",
          [](Self self) {
            return make_measures_handle(self.get_feature_map().per_channel_measures());
          })
      .def_property_readonly("cross_channel_measures", [](Self self) {
        return make_measures_handle(self.get_feature_map().cross_channel_measures());
      });
});

}  // namespace fracspan::python
