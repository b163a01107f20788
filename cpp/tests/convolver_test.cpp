#include <fracspan/detail/fft/convolver.hpp>
#include <set>

#include "support.hpp"

namespace {

using namespace fracspan;
using namespace fracspan::detail;

/// Compares `apply` and `apply_to_cached_input` with the direct sum at about 40 evenly spaced
/// outputs.
void check_length(Convolver& convolver, Size n) {
  const auto size = static_cast<Eigen::Index>(n);
  const Eigen::VectorXd x = make_noise(size, 1, 1);
  const Eigen::VectorXd w = make_noise(size, 1, 2) / std::sqrt(static_cast<double>(n));
  CHECK(convolver.prepare(n) >= n);
  const FilterSpectrum filter =
      convolver.filter(n, [&](double* weights) { std::copy_n(w.data(), n, weights); });

  Eigen::VectorXd in_place(size + 1);
  in_place << x, 7.0;
  convolver.apply(filter, in_place.data(), in_place.data());
  Eigen::VectorXd out_of_place = Eigen::VectorXd::Constant(size + 1, 7.0);
  convolver.cache_input(x.data());
  convolver.apply_to_cached_input(filter, out_of_place.data());
  CHECK(out_of_place == in_place);
  CHECK(out_of_place[size] == 7.0);
  for (Eigen::Index t = size - 1; t >= 0; t -= size / 40 + 1) {
    CHECK(out_of_place[t] == Within{x.head(t + 1).dot(w.head(t + 1).reverse()), 1e-13});
  }
}

TEST_CASE("Convolver matches direct convolution") {
  Convolver convolver;
  for (Size n = 1; n < 140; ++n) check_length(convolver, n);
  std::set<Size> sizes;
  for (Size n = 140; n < 40000; n += n / 16) sizes.insert(RingFft::choose_size(n));
  for (const Size size : sizes) {
    check_length(convolver, size);
    check_length(convolver, size - 11);
  }
}

}  // namespace
