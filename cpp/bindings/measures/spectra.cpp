#include "../binding.hpp"
#include "fracspan/band_power.hpp"
#include "fracspan/spectral_entropy.hpp"

namespace fracspan::python {
namespace {

const Binding bind_spectral_entropy(SpectralEntropy::name, [](const KeywordArguments& arguments) {
  SpectralOptions options;
  arguments["normalize"].read_into(options.normalize);
  arguments["base"].read_into(options.base);
  arguments["segment"].read_into(options.segment);
  return make_series_handle(SpectralEntropy(options));
});

/// `parent` is the argument that contains `band`, and is shown in the error message.
Band read_band(const Argument& band, const Argument& parent, const char* expected,
               std::string name = {}) {
  const std::vector<Argument> limits = band.items();
  if (limits.size() != 2) parent.throw_value_error(expected);
  return {limits[0].as_double("frequencies in Hz"), limits[1].as_double("frequencies in Hz"),
          std::move(name)};
}

std::vector<Band> read_bands(const Argument& arguments) {
  const char* expected = "a sequence or dict of (low, high) in Hz, such as [(8, 13)]";
  std::vector<Band> bands;
  if (arguments.is_dict()) {
    for (const auto& [name, band] : arguments.entries())
      bands.push_back(read_band(band, arguments, expected, name));
  } else {
    for (const Argument& band : arguments.items())
      bands.push_back(read_band(band, arguments, expected));
  }
  return bands;
}

BandPowerOptions read_band_power_options(const KeywordArguments& arguments) {
  BandPowerOptions options;
  if (!arguments["bands"].is_none()) options.bands = read_bands(arguments["bands"]);
  arguments["relative"].read_into(options.relative);
  arguments["segment"].read_into(options.segment);
  const Argument envelope = arguments["envelope"];
  if (!envelope.is_bool()) {
    options.envelope = read_band(envelope, envelope, "True, False or (low, high) in Hz");
  } else if (envelope.as_bool()) {
    options.envelope.emplace();
  }
  return options;
}

double read_rate(const KeywordArguments& arguments) {
  return arguments["rate"].as_double("the sampling rate in Hz");
}

const Binding bind_band_power(BandPower::name, [](const KeywordArguments& arguments) {
  const BandPowerOptions options = read_band_power_options(arguments);
  return make_series_handle(BandPower(read_rate(arguments), options),
                            {{"band", options.bands.size()}});
});

const Binding bind_welch_points(WelchPoints::name, [](const KeywordArguments& arguments) {
  return make_series_handle(WelchPoints(read_rate(arguments), read_band_power_options(arguments)),
                            {{"point", Axis::rest}, {"coordinate", Size{2}}});
});

}  // namespace
}  // namespace fracspan::python
