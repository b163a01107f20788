#pragma once

#include <Eigen/Core>
#include <cstring>
#include <type_traits>

#include "fracspan/detail/common/base.hpp"

namespace fracspan {

/// Converts `count` samples, `stride` bytes apart, to doubles.
using SampleReader = void (*)(const char* start, std::ptrdiff_t stride, Size count, double* out);

template <class T>
void read_samples(const char* start, std::ptrdiff_t stride, Size count, double* out) {
  const auto read = [&](auto step) {
    for (Size t = 0; t < count; ++t) {
      T sample;
      std::memcpy(&sample, start + static_cast<std::ptrdiff_t>(t) * step, sizeof sample);
      out[t] = static_cast<double>(sample);
    }
  };
  using Contiguous = std::integral_constant<std::ptrdiff_t, sizeof(T)>;
  if (stride == Contiguous::value) return read(Contiguous{});  // A constant stride vectorizes.
  read(stride);
}

/// A view of one case: channels of equal length, of any numeric type and layout. Strides are in
/// bytes.
struct Samples {
  const char* data = nullptr;
  Size channels = 1;
  Size length = 0;
  std::ptrdiff_t channel_stride = 0;
  std::ptrdiff_t time_stride = sizeof(double);
  SampleReader reader = read_samples<double>;

  /// `channel_step` and `time_step` are in samples, not bytes.
  template <class T>
  static Samples of(const T* start, Size length, Size channels = 1, std::ptrdiff_t channel_step = 0,
                    std::ptrdiff_t time_step = 1) {
    constexpr std::ptrdiff_t bytes = sizeof(T);
    return {reinterpret_cast<const char*>(start),
            channels,
            length,
            channel_step * bytes,
            time_step * bytes,
            read_samples<T>};
  }

  /// A vector is one series. A matrix has a row for each channel.
  template <class Derived>
  static Samples of(const Eigen::DenseBase<Derived>& dense) {
    const Derived& x = dense.derived();
    if constexpr (Derived::IsVectorAtCompileTime) {
      return of(x.data(), static_cast<Size>(x.size()), 1, 0, x.innerStride());
    } else {
      return of(x.data(), static_cast<Size>(x.cols()), static_cast<Size>(x.rows()), x.rowStride(),
                x.colStride());
    }
  }

  const char* address(Size channel, Size t) const {
    if (data == nullptr) return data;  // An empty matrix has no storage.
    return data + static_cast<std::ptrdiff_t>(channel) * channel_stride +
           static_cast<std::ptrdiff_t>(t) * time_stride;
  }

  void read(Size channel, Size start, Size count, double* out) const {
    reader(address(channel, start), time_stride, count, out);
  }
};

namespace detail {

/// Returns a reference to `x` if it has direct storage; evaluates it if it is an expression.
template <class Derived>
decltype(auto) materialize(const Eigen::DenseBase<Derived>& x) {
  if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
    return x.derived();
  } else {
    return x.eval();
  }
}

}  // namespace detail
}  // namespace fracspan
