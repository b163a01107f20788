#include <pybind11/stl.h>

#include "fracspan/detail/model/column_statistics.hpp"
#include "fracspan/detail/model/cross_spectra.hpp"
#include "fracspan/detail/model/filter_bank.hpp"
#include "fracspan/detail/model/ranks.hpp"
#include "fracspan/detail/model/validation.hpp"
#include "model_support.hpp"

// The steps of a model that fitting needs in isolation.
namespace fracspan::python {
namespace {

class ChannelStatistics final : public detail::Cloneable<ChannelStatistics> {
 public:
  static constexpr std::array names{"lengths", "finite_counts", "means", "half_ranges"};

  explicit ChannelStatistics(const SharedParameters& parameters) : p_(parameters.fields) {}
  Size column_count(Size channels, Size /*length*/) const override {
    return names.size() * channels;
  }
  Size min_length() const override { return 0; }

 private:
  Cause compute_case(const Samples& input, double* out) override {
    const Samples x = model::trim_case(*p_, input);
    for (Size c = 0; c < x.channels; ++c) {
      const model::LoadedChannel channel(x, c, samples_.reserve(x.length));
      *out++ = static_cast<double>(x.length);
      *out++ = static_cast<double>(channel.finite_count);
      *out++ = channel.series.approximate_mean / channel.series.scale;
      *out++ = channel.half_range();
    }
    return Cause::none;
  }

  std::shared_ptr<const model::Parameters> p_;
  detail::Buffer<double> samples_;
};

/// Returns a (cases, channels) array for each of ChannelStatistics::names.
py::dict compute_channel_statistics(const SharedParameters& parameters, const py::handle& x,
                                    Size workers) {
  constexpr Size count = ChannelStatistics::names.size();
  const BatchView cases(x, true);
  const Size channel_count = cases.first().channels;
  DenseArray<double> rows({cases.batch().cases, channel_count, count});
  run_into(make_case_handle(ChannelStatistics(parameters), {}), cases, workers, rows.mutable_data(),
           channel_count * count);
  py::dict result;
  for (Size i = 0; i < count; ++i) {
    result[ChannelStatistics::names[i]] = rows[py::make_tuple(py::ellipsis(), i)];
  }
  return result;
}

void load_conditioned(const model::Parameters& p, const py::array& x,
                      model::ConditionedChannels& channels) {
  model::validate_conditioning(p);
  channels.load(p, model::trim_case(p, view_first_case(x, true)));
  detail::require_length(channels.length(), 1);
}

/// Samples the responses of the given `banks` to one case. `fractions` is (banks, bits, samples).
DenseArray<double> sample_bit_responses(const SharedParameters& parameters, const py::array& x,
                                        const std::vector<Size>& banks,
                                        const DenseArray<double>& fractions) {
  const model::Parameters& p = *parameters.fields;
  model::ConditionedChannels channels;
  load_conditioned(p, x, channels);
  model::validate_filter_banks(p);
  const auto sample_count = static_cast<Size>(fractions.shape(2));
  const double* fraction = fractions.data();
  model::validate_list(std::vector<double>(fraction, fraction + fractions.size()), "fractions",
                       banks.size() * p.bank_bit_count() * sample_count, 0, 1 - 0x1p-53);
  DenseArray<double> responses({banks.size(), p.bank_bit_count(), sample_count});
  double* out = responses.mutable_data();
  for (const Size bank : banks) {
    model::validate_field(bank < p.bank_count(), "banks");
    for (Size i = 0; i < p.bank_bit_count() * sample_count; ++i) {
      *out++ = model::sample_bit_response(p, channels, bank, i / sample_count, *fraction++);
    }
  }
  return responses;
}

/// Returns one case's (bands, channels, channels) matrices, or None if a channel is unusable.
py::object compute_cross_spectra(const SharedParameters& parameters, const py::array& x) {
  const model::Parameters& p = *parameters.fields;
  const Size band_count = p.covariance_bands.size() / 2;
  model::validate_list(p.covariance_bands, "covariance_bands", 2 * band_count, 0, 0.5);
  model::ConditionedChannels channels;
  load_conditioned(p, x, channels);
  if (channels.count_unusable() != 0) return py::none();
  model::CrossSpectra cross_spectra;
  cross_spectra.transform(channels.samples());
  const Size order = p.channel_count();
  DenseArray<double> matrices({band_count, order, order});
  for (Size band = 0; band < band_count; ++band) {
    cross_spectra.sum_band(p.covariance_bands[2 * band], p.covariance_bands[2 * band + 1],
                           matrices.mutable_data() + band * order * order);
  }
  return std::move(matrices);
}

using FloatArray = py::array_t<float, 0>;

model::FloatTable view_float_table(FloatArray& table) {
  if (table.ndim() != 2 || (table.shape(1) > 1 && table.strides(1) != sizeof(float))) {
    throw py::value_error("table must have two axes and contiguous rows");
  }
  return {table.mutable_data(), static_cast<Size>(table.shape(0)),
          static_cast<Size>(table.shape(1)), static_cast<Size>(table.strides(0)) / sizeof(float)};
}

void rank_table(FloatArray& array, const DenseArray<float>& knots, double overshoot) {
  const model::FloatTable table = view_float_table(array);
  model::validate_field(
      static_cast<Size>(knots.size()) == model::rank_knot_count * table.column_count, "knots");
  for (Size i = 0; i < table.row_count; ++i) {
    model::convert_to_ranks(knots.data(), table.column_count, overshoot, table.row(i));
  }
}

py::tuple compute_table_moments(FloatArray& array) {
  const model::FloatTable table = view_float_table(array);
  DenseArray<double> means(array.shape(1));
  DenseArray<double> variances(array.shape(1));
  model::compute_column_moments(table, means.mutable_data(), variances.mutable_data());
  return py::make_tuple(means, variances);
}

void standardize_table(FloatArray& array, const DenseArray<std::int32_t>& indices,
                       const DenseArray<float>& means, const DenseArray<float>& scales) {
  const model::FloatTable table = view_float_table(array);
  const auto count = static_cast<Size>(indices.size());
  model::validate_field(count <= table.column_count && means.size() == indices.size(), "means");
  model::validate_field(scales.size() == indices.size(), "scales");
  for (Size j = 0; j < count; ++j) {
    model::validate_field(static_cast<Size>(indices.data()[j]) < table.column_count, "indices");
  }
  model::standardize_columns(table, indices.data(), count, means.data(), scales.data());
}

}  // namespace

const Registration register_fitting("fitting", [](py::module_& module) {
  module.attr("BANK_INPUT_COUNT") = model::bank_input_count;
  module.attr("BANK_FILTER_COUNT") = model::bank_filter_count;
  module.attr("FILTER_TAP_COUNT") = model::filter_tap_count;
  module.attr("MAX_TAP_VALUE") = model::max_tap_value;
  module.attr("RANK_KNOT_COUNT") = model::rank_knot_count;
  module.attr("MAX_COVARIANCE_DIMENSION") = model::max_covariance_dimension;
  module.def("get_memory_limit", get_memory_limit);
  module.def("count_band_bins", [](double low, double high, Size length) {
    return model::BinRange(low, high, length).count;
  });
  module.def("compute_channel_statistics", compute_channel_statistics);
  module.def("sample_bit_responses", sample_bit_responses);
  module.def("compute_cross_spectra", compute_cross_spectra);
  module.def("rank_columns", rank_table, py::arg("table").noconvert(), py::arg("knots"),
             py::arg("overshoot"));
  module.def("compute_column_moments", compute_table_moments, py::arg("table").noconvert());
  module.def("standardize_columns", standardize_table, py::arg("table").noconvert(),
             py::arg("indices"), py::arg("means"), py::arg("scales"));
});

}  // namespace fracspan::python
