// Compares each vector operation with its scalar overload, at both lane counts.
#include <algorithm>
#include <fracspan/detail/simd/loops.hpp>
#include <vector>

#include "support.hpp"

namespace {

using namespace fracspan;
using namespace fracspan::detail;

template <Size Lanes, class Value>
void check_loops(const Value value, double tolerance = 0) {
  for (const Size n : {0U, 1U, 7U, 8U, 31U, 100U}) {
    std::vector<double> out(n + 1, -7.0);
    fill<Lanes>(out.data(), n, value);
    double total = 0;
    double absolute_total = 0;
    for (Size t = 0; t < n; ++t) {
      const double expected = value(ScalarCursor{t});
      CHECK(out[t] == Within{expected, tolerance * std::abs(expected)});
      total += expected;
      absolute_total += std::abs(expected);
    }
    CHECK(out[n] == -7.0);
    CHECK(sum<Lanes>(n, value) == Within{total, 1e-14 * absolute_total});
  }
}

template <Size Lanes>
void check_operations() {
  const Eigen::MatrixXd values = make_noise(100, 2);
  const double* x = &values(0, 0);
  const double* y = &values(0, 1);
  check_loops<Lanes>([=](auto at) { return square_root(absolute_value(at(x) / at(y))); });
  check_loops<Lanes>([=](auto at) { return minimum(at(x), 0.5) - maximum(at.position(), at(y)); });
  check_loops<Lanes>([=](auto at) {
    return select_if_less(at(x), at(y), 1.0) + select_if_less(at(x), at(x), 2.0) +
           select_if_greater_equal(at(x), at(y), 4.0) +
           select_if_greater_equal(at(x), at(x), at(y));
  });
  check_loops<Lanes>([=](auto at) { return exponential(at(x) * 128.0); }, 1e-15);
  check_loops<Lanes>([=](auto at) { return logarithm(absolute_value(at(x)) * 1e-200); }, 1e-15);

  std::array<Vector<Lanes>, Lanes> tile;
  for (Size i = 0; i < Lanes; ++i) tile[i] = load<Lanes>(x + i * Lanes);
  CHECK(lane_min(tile[0]) == *std::min_element(x, x + Lanes));
  CHECK(lane_max(tile[0]) == *std::max_element(x, x + Lanes));
  transpose(tile);
  for (Size i = 0; i < Lanes; ++i) {
    std::array<double, Lanes> out{};
    store_partial(out.data(), reverse_lanes(tile[i]), i + 1);
    for (Size j = 0; j < Lanes; ++j) CHECK(out[j] == (j <= i ? x[(Lanes - 1 - j) * Lanes + i] : 0));
    store(out.data(), load_partial<Lanes>(x, i));
    for (Size j = 0; j < Lanes; ++j) CHECK(out[j] == (j < i ? x[j] : 0));
  }
}

TEST_CASE("vector operations match their scalar overloads") {
  check_operations<lanes>();
  check_operations<narrow_lanes>();
}

}  // namespace
