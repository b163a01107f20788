#include "../binding.hpp"
#include "fracspan/spectral_kurtosis.hpp"
#include "fracspan/velocity_rms.hpp"

namespace fracspan::python {
namespace {

const Binding bind_velocity_rms(VelocityRms::name, [](const KeywordArguments& arguments) {
  VelocityOptions options;
  arguments["unit"].read_into(options.unit_scale);
  arguments["low"].read_into(options.band.low);
  arguments["high"].read_into(options.band.high);
  const double rate = arguments["rate"].as_double("the sampling rate in Hz");
  return make_series_handle(VelocityRms(rate, options));
});

const Binding bind_spectral_kurtosis(SpectralKurtosis::name, [](const KeywordArguments& arguments) {
  SpectralKurtosisOptions options;
  arguments["octaves"].read_into(options.octaves);
  const SpectralKurtosis measure(options);
  return make_series_handle(measure, {{"octave", static_cast<Size>(options.octaves)}});
});

}  // namespace
}  // namespace fracspan::python
