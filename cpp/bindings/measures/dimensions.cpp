#include "fracspan/dfa.hpp"
#include "fracspan/higuchi_fd.hpp"
#include "fracspan/katz_fd.hpp"
#include "fracspan/multifractal_dfa.hpp"
#include "fracspan/petrosian_fd.hpp"
#include "fracspan/svd_entropy.hpp"
#include "options.hpp"

namespace fracspan::python {
namespace {

DfaOptions read_dfa_options(const KeywordArguments& arguments) {
  DfaOptions options;
  arguments["order"].read_into(options.order);
  if (const Argument sizes = arguments["sizes"]; !sizes.is_none()) {
    std::vector<std::int64_t>& values = options.sizes.emplace();
    for (const Argument& size : sizes.items()) values.push_back(size.as_int("integers"));
  }
  return options;
}

const Binding bind_dfa(Dfa::name, [](const KeywordArguments& arguments) {
  return make_series_handle(Dfa(read_dfa_options(arguments)));
});

const Binding bind_dfa_points(DfaPoints::name, [](const KeywordArguments& arguments) {
  return make_series_handle(DfaPoints(read_dfa_options(arguments)),
                            {{"point", Axis::rest}, {"coordinate", Size{2}}});
});

const Binding bind_multifractal_dfa(MultifractalDfa::name, [](const KeywordArguments& arguments) {
  const MultifractalOptions options{read_dfa_options(arguments), read_real_list(arguments["q"])};
  return make_series_handle(MultifractalDfa(options), {{"q", Axis::rest}});
});

const Binding bind_higuchi_fd(HiguchiFd::name, [](const KeywordArguments& arguments) {
  HiguchiOptions options;
  arguments["kmax"].read_into(options.kmax);
  return make_series_handle(HiguchiFd(options));
});

const Binding bind_katz_fd(KatzFd::name, [](const KeywordArguments& /*arguments*/) {
  return make_series_handle(KatzFd());
});

const Binding bind_petrosian_fd(PetrosianFd::name, [](const KeywordArguments& /*arguments*/) {
  return make_series_handle(PetrosianFd());
});

const Binding bind_svd_entropy(SvdEntropy::name, [](const KeywordArguments& arguments) {
  SvdOptions options;
  arguments["order"].read_into(options.order);
  arguments["delay"].read_into(options.delay);
  arguments["normalize"].read_into(options.normalize);
  arguments["center"].read_into(options.center);
  arguments["base"].read_into(options.base);
  return make_series_handle(SvdEntropy(options));
});

}  // namespace
}  // namespace fracspan::python
