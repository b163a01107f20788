#include <pybind11/stl.h>

#include "arrays.hpp"
#include "fracspan/bearing_diagnosis.hpp"
#include "gil.hpp"

namespace fracspan::python {
namespace {

using OrderValues = std::array<double, 4>;

OrderValues compute_order_values(std::int64_t element_count, double element_diameter,
                                 double pitch_diameter, double contact_angle) {
  const FaultOrders orders =
      compute_fault_orders(element_count, element_diameter, pitch_diameter, contact_angle);
  return {orders.bpfo, orders.bpfi, orders.bsf, orders.ftf};
}

BearingDiagnoser create_diagnoser(double rate, const OrderValues& orders, double tolerance,
                                  std::vector<double> exclude) {
  return {rate, {orders[0], orders[1], orders[2], orders[3]}, {tolerance, std::move(exclude)}};
}

py::dict to_columns(const std::vector<BearingDiagnosis>& results) {
  py::dict columns;
  const auto add_texts = [&](const char* name, auto member) {
    py::list texts;
    for (const BearingDiagnosis& result : results) texts.append(describe(result.*member));
    columns[name] = texts;
  };
  const auto add_numbers = [&](const char* name, double BearingDiagnosis::* member) {
    py::array_t<double> values(static_cast<py::ssize_t>(results.size()));
    double* value = values.mutable_data();
    for (const BearingDiagnosis& result : results) *value++ = result.*member;
    columns[name] = values;
  };
  const auto add_matrix = [&](const char* name, auto member) {
    py::array_t<double> values({results.size(), (BearingDiagnosis().*member).size()});
    double* row = values.mutable_data();
    for (const BearingDiagnosis& result : results) {
      row = std::copy((result.*member).begin(), (result.*member).end(), row);
    }
    columns[name] = values;
  };
  add_texts("diagnosis", &BearingDiagnosis::state);
  add_texts("reason", &BearingDiagnosis::reason);
  add_matrix("scores", &BearingDiagnosis::scores);
  add_numbers("order", &BearingDiagnosis::order);
  add_numbers("band_low", &BearingDiagnosis::band_low);
  add_numbers("band_high", &BearingDiagnosis::band_high);
  add_numbers("kurtosis", &BearingDiagnosis::kurtosis);
  add_numbers("rpm", &BearingDiagnosis::rpm);
  add_matrix("spectrum", &BearingDiagnosis::spectrum);
  add_numbers("spectrum_max_order", &BearingDiagnosis::spectrum_max_order);
  return columns;
}

/// Returns named columns with a row for each case and channel. A speed of NaN skips its case.
py::dict diagnose_cases(const BearingDiagnoser& prototype, const py::object& cases,
                        const std::vector<double>& speeds, Size workers) {
  const BatchView view(cases, true);
  detail::require(speeds.size() == view.batch().cases, "the number of speeds", "that of the cases",
                  speeds.size());
  const Size channel_count = view.first().channels;
  std::vector<BearingDiagnosis> results(speeds.size() * channel_count);
  call_without_gil(workers, [&](const RunOptions& options) {
    const detail::CoreReservation reservation(options.workers, results.size());
    std::atomic<Size> next_index{0};
    detail::ThreadTeam(options.poll, 0).run(reservation.thread_count(), [&](Size /*thread_index*/) {
      BearingDiagnoser diagnoser = prototype;
      for (Size i = 0; (i = next_index++) < results.size();) {
        const Size case_index = i / channel_count;
        if (std::isnan(speeds[case_index])) {
          results[i].reason = BearingReason::no_speed;
          continue;
        }
        results[i] =
            diagnoser.diagnose(view.batch().at(case_index), i % channel_count, speeds[case_index]);
      }
    });
  });
  return to_columns(results);
}

void define_bearings(py::module_& module) {
  module.def("compute_fault_orders", compute_order_values);
  py::class_<BearingDiagnoser>(module, "BearingDiagnoser", py::module_local())
      .def(py::init(&create_diagnoser))
      .def("diagnose", diagnose_cases)
      .def_readonly_static("fault_score", &BearingDiagnoser::fault_score)
      .def_readonly_static("min_revolutions", &BearingDiagnoser::min_revolutions);
}

}  // namespace

const Registration register_bearings("bearings", define_bearings);

}  // namespace fracspan::python
