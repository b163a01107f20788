#include <complex>
#include <fracspan/detail/fft/power_spectrum.hpp>

#include "support.hpp"

namespace {

using fracspan::Size;
using namespace fracspan::detail;

std::complex<double> compute_naive_dft(const Eigen::VectorXcd& x, Size k) {
  const auto n = static_cast<Size>(x.size());
  std::complex<double> total;
  for (Size t = 0; t < n; ++t) {
    const double angle = -2 * pi * static_cast<double>(k * t % n) / static_cast<double>(n);
    total += x.data()[t] * std::polar(1.0, angle);
  }
  return total;
}

void check_length(Size n, Dft& dft, PowerSpectrum& spectrum) {
  const Eigen::MatrixXd noise = make_noise(static_cast<Eigen::Index>(n), 2);
  const Eigen::VectorXcd real = noise.col(0);
  const Eigen::VectorXcd complex_series = real + std::complex<double>(0, 1) * noise.col(1);
  Buffer<double> re;
  Buffer<double> im;
  std::copy_n(noise.col(0).data(), n, re.reserve(n));
  std::copy_n(noise.col(1).data(), n, im.reserve(n));
  dft.transform(re.data(), im.data(), n, n);
  const double* power = spectrum.compute(noise.data(), n);
  for (Size k = 0; k < n; k += n / 37 + 1) {
    CHECK(std::abs(compute_naive_dft(complex_series, k) -
                   std::complex(re.data()[k], im.data()[k])) < 1e-11);
    CHECK(std::norm(compute_naive_dft(real, k)) == Within{power[std::min(k, n - k)], 1e-9});
  }
}

TEST_CASE("Dft and PowerSpectrum match the naive DFT") {
  Dft dft;
  PowerSpectrum spectrum;
  for (Size n = 1; n <= 200; ++n) check_length(n, dft, spectrum);
  for (const Size n : {625U, 1000U, 1024U, 2187U, 4097U, 7680U, 10007U})
    check_length(n, dft, spectrum);
}

}  // namespace
