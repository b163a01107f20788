#pragma once

#include <pybind11/numpy.h>

#include <algorithm>
#include <array>
#include <vector>

#include "fracspan/batch.hpp"
#include "module.hpp"

#if defined(__unix__) || defined(__APPLE__)
#include <unistd.h>
#endif

// Zero-copy views of NumPy arrays of any numeric dtype, stride and byte order.
namespace fracspan::python {

/// Returns the smaller of the physical memory and the container's limit, in bytes.
inline Size get_memory_limit() {
  static const Size limit = [] {
    Size physical_bytes = detail::no_quota;
#if defined(_SC_PHYS_PAGES)
    physical_bytes = detail::saturating_product(static_cast<Size>(sysconf(_SC_PHYS_PAGES)),
                                                static_cast<Size>(sysconf(_SC_PAGESIZE)));
#endif
    return detail::minimum(physical_bytes, detail::read_memory_limit());
  }();
  return limit;
}

/// Raises MemoryError if an array of `value_count` doubles would exceed the memory limit.
inline void require_memory(Size value_count) {
  const double bytes = static_cast<double>(value_count) * sizeof(double);
  const auto limit = static_cast<double>(get_memory_limit());
  if (bytes <= limit) return;
  py::set_error(
      PyExc_MemoryError,
      py::str("the result needs {:,.1f} GB, and this machine's memory limit is {:,.1f} GB")
          .format(bytes / 1e9, limit / 1e9));
  throw py::error_already_set();
}

template <class T>
struct ByteSwapped {
  std::array<char, sizeof(T)> bytes;
  explicit operator double() const {
    std::array<char, sizeof(T)> native{};
    std::reverse_copy(bytes.begin(), bytes.end(), native.begin());
    double value = 0;
    read_samples<T>(native.data(), 0, 1, &value);
    return value;
  }
};

struct Boolean {
  unsigned char byte;
  explicit operator double() const { return byte != 0 ? 1.0 : 0.0; }
};

struct Half {
  std::uint16_t bits;
  explicit operator double() const {
    return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits));
  }
};

/// Returns the reader for the first of `Types` whose size equals the dtype's item size.
template <class... Types>
SampleReader select_reader_by_size(const py::dtype& type) {
  const bool swapped = type.byteorder() == (PY_LITTLE_ENDIAN ? '>' : '<');
  SampleReader reader = nullptr;
  const auto try_type = [&](Size size, SampleReader native, SampleReader byte_swapped) {
    if (reader == nullptr && size == static_cast<Size>(type.itemsize())) {
      reader = swapped ? byte_swapped : native;
    }
  };
  (try_type(sizeof(Types), read_samples<Types>, read_samples<ByteSwapped<Types>>), ...);
  if (reader == nullptr) throw py::type_error("x has a dtype of an unsupported item size");
  return reader;
}

inline SampleReader select_reader(const py::dtype& type) {
  switch (type.kind()) {
    case 'f':
      return select_reader_by_size<double, float, Half, long double>(type);
    case 'i':
      return select_reader_by_size<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(type);
    case 'u':
      return select_reader_by_size<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(type);
    case 'b':
      return read_samples<Boolean>;
    default:
      throw py::type_error("x must hold real numbers");
  }
}

/// The first case of an array. Time is the last axis, and channels, if any, the one before it.
inline Samples view_first_case(const py::array& x, bool has_channels) {
  const py::ssize_t time_axis = x.ndim() - 1;
  if (time_axis < 0) throw py::value_error("x must have a time axis");
  has_channels = has_channels && time_axis > 0;
  return {static_cast<const char*>(x.data()),
          has_channels ? static_cast<Size>(x.shape(time_axis - 1)) : 1,
          static_cast<Size>(x.shape(time_axis)),
          has_channels ? x.strides(time_axis - 1) : 0,
          x.strides(time_axis),
          select_reader(x.dtype())};
}

/// The cases of an array, or of a list of arrays that each hold one.
class BatchView {
 public:
  BatchView(const py::handle& x, bool has_channels) {
    if (py::isinstance<py::list>(x)) {
      view_list(py::reinterpret_borrow<py::list>(x));
    } else {
      view_array(x.cast<py::array>(), has_channels);
    }
  }
  BatchView(const BatchView&) = delete;
  BatchView& operator=(const BatchView&) = delete;

  const Batch& batch() const { return batch_; }
  const Samples& first() const { return first_; }
  const std::vector<py::ssize_t>& shape() const { return shape_; }

 private:
  void view_array(const py::array& x, bool has_channels) {
    first_ = view_first_case(x, has_channels);
    const py::ssize_t batch_axis_count =
        std::max<py::ssize_t>(x.ndim() - (has_channels ? 2 : 1), 0);
    shape_.assign(x.shape(), x.shape() + batch_axis_count);
    strides_.assign(x.strides(), x.strides() + batch_axis_count);
    batch_.cases = 1;
    for (const py::ssize_t size : shape_) batch_.cases *= static_cast<Size>(size);
    batch_.samples = static_cast<Size>(x.size());
    batch_.at = [this](Size i) {
      Samples samples = first_;
      auto index = static_cast<py::ssize_t>(i);
      for (Size axis = shape_.size(); axis-- > 1; index /= shape_[axis]) {
        samples.data += index % shape_[axis] * strides_[axis];
      }
      if (!shape_.empty()) samples.data += index * strides_[0];
      return samples;
    };
  }

  void view_list(const py::list& list) {
    for (const py::handle item : list) {
      const Samples samples = view_first_case(item.cast<py::array>(), true);
      if (list_cases_.empty()) first_ = samples;
      if (samples.channels != first_.channels) {
        detail::throw_invalid_argument("the number of channels in every case",
                                       std::to_string(first_.channels), samples.channels);
      }
      batch_.samples += samples.channels * samples.length;
      list_cases_.push_back(samples);
    }
    batch_.cases = list_cases_.size();
    shape_ = {static_cast<py::ssize_t>(list_cases_.size())};
    batch_.at = [this](Size i) { return list_cases_[i]; };
  }

  Batch batch_;
  Samples first_;
  std::vector<py::ssize_t> shape_, strides_;
  std::vector<Samples> list_cases_;
};

}  // namespace fracspan::python
