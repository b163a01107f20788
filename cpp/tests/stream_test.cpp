#include <fracspan/stream.hpp>

#include "support.hpp"

namespace {

using Eigen::Index;
using fracspan::Stream;

/// Pushes chunks of random length through the callback and matrix overloads.
void check_chunking(Index size, Index step) {
  const Eigen::MatrixXf x = make_noise(2, 900).cast<float>();  // Column-major is interleaved.
  Stream stream(size, step, 2);
  Index window_count = 0;
  const auto on_window = [&](std::uint64_t start, const auto& row) {
    CHECK(start == static_cast<std::uint64_t>(window_count * step));
    CHECK(row == fracspan::mtecm_features(x.middleCols(window_count * step, size)));
    ++window_count;
  };
  std::mt19937 generator(static_cast<unsigned>(size + step));
  for (Index start = 0, count = 0; start < x.cols(); start += count) {
    count = std::min(static_cast<Index>(generator() % 170), x.cols() - start);
    if (generator() % 2 == 0) {
      stream.push(&x(0, start), static_cast<fracspan::Size>(count), on_window);
      continue;
    }
    const Stream::Windows result = stream.push(x.middleCols(start, count));
    for (Index i = 0; i < result.rows.rows(); ++i) {
      on_window(result.starts[static_cast<fracspan::Size>(i)], result.rows.row(i).transpose());
    }
  }
  CHECK(window_count == (900 - size) / step + 1);
}

TEST_CASE("Stream rows are independent of the chunk sizes") {
  for (const Index size : {12, 64, 201}) {
    for (const Index step : {7, 64, 300}) check_chunking(size, step);
  }
}

TEST_CASE("Stream gives NaN for a gap, resets, and rejects a wrong channel count") {
  Stream stream(20, 20);
  Eigen::VectorXd x = make_noise(40, 1);
  x[3] = fracspan::detail::nan;
  const Stream::Windows result = stream.push(x);
  CHECK(result.rows.row(0).array().isNaN().all());
  CHECK(result.rows.row(1).allFinite());
  stream.reset();
  CHECK(stream.push(x).starts.front() == 0);
  CHECK_THROWS_CONTAINING(stream.push(make_noise(2, 9)), std::invalid_argument,
                          "channel count must be 1");
}

}  // namespace
