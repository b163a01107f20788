#include "fracspan/mutual_information.hpp"
#include "fracspan/transfer_entropy.hpp"
#include "options.hpp"

namespace fracspan::python {
namespace {

template <class MeasureType>
MeasureHandle make_coupling_handle(const KeywordArguments& arguments) {
  CouplingOptions options;
  arguments["alpha"].read_into(options.alpha);
  arguments["m"].read_into(options.m);
  arguments["classes"].read_into(options.classes);
  arguments["spans"].read_into(options.spans);
  read_partition(arguments, options.partition);
  arguments["corrected"].read_into(options.corrected);
  arguments["center"].read_into(options.center);
  arguments["memory"].read_into(options.memory);
  arguments["as_columns"].read_into(options.as_columns);
  if (options.as_columns) return make_case_handle(MeasureType(options), {{"feature", Axis::rest}});
  std::vector<Axis> axes{{"from", Axis::channels}, {"to", Axis::channels}};
  if (std::is_same_v<MeasureType, TransferEntropy>)
    axes.insert(axes.begin(), {"span", options.spans.size()});
  return make_case_handle(MeasureType(options), prepend_alpha_axis(arguments, axes));
}

const Binding bind_transfer_entropy(TransferEntropy::name, make_coupling_handle<TransferEntropy>);
const Binding bind_mutual_information(MutualInformation::name,
                                      make_coupling_handle<MutualInformation>);

}  // namespace
}  // namespace fracspan::python
