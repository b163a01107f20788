#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/common/plan_cache.hpp"
#include "fracspan/detail/fft/lane_fft.hpp"
#include "fracspan/detail/parallel/interrupt.hpp"

namespace fracspan::detail {

inline bool is_smooth(Size n) {
  for (const Size prime : {2U, 3U, 5U}) {
    while (n % prime == 0) n /= prime;
  }
  return n == 1;
}

/// Returns the fastest size of at least n that fills every lane in both dimensions of an Fft.
inline Size fast_fft_size(Size n) {
  Size best = 0;
  double min_cost = infinity;
  // The cost of a point is a fixed part and a part for each prime factor, in passes over the data.
  double fives_cost = 4.5;
  constexpr Size granularity = lanes > 4 ? lanes * lanes : 16;
  for (Size fives = granularity; fives < 2 * n + granularity; fives *= 5, fives_cost += 1.6) {
    double threes_cost = fives_cost;
    for (Size threes = fives; threes < 2 * n + granularity; threes *= 3, threes_cost += 1.1) {
      Size size = threes;
      double cost = threes_cost;
      // With very many twos, a butterfly's inputs all fall in one cache set.
      for (int twos = lanes > 4 ? 6 : 4; size < n; size *= 2) cost += ++twos > 14 ? 1.0 : 0.4;
      if (cost * static_cast<double>(size) >= min_cost) continue;
      min_cost = cost * static_cast<double>(size);
      best = size;
    }
  }
  return best;
}

/// A plan for X_k = sum_t x_t exp(-2 pi i t (k - shift) / size), for a smooth size.
///
/// The series is read as a table of rows x columns. Columns are transformed several at a time, one
/// per lane, and then rows likewise, so a single series fills the lanes and each step stays in
/// cache. A spectrum is stored by blocks of rows: X_(row + rows * column) is lane row % lanes of
/// entry row / lanes * row_stride() + column.
class Fft {
 public:
  /// The shift is 0, or 1/4 if `is_shifted`; the caller then multiplies each row by
  /// row_twiddle(row).
  static std::shared_ptr<const Fft> plan(Size size, bool is_shifted) {
    return PlanCache::get_or_create<Fft>(size, 0.0, is_shifted ? 1 : 0,
                                         [&] { return Fft(size, is_shifted); });
  }

  Size size() const { return rows() * columns(); }
  Size rows() const { return column_fft_.length(); }
  Size columns() const { return row_fft_.length(); }
  Size row_stride() const { return round_up(columns(), lanes); }
  Size spectrum_size() const { return ceil_div(rows(), lanes) * row_stride(); }
  Size workspace_size() const { return 2 * half_workspace_size(); }
  const Complex& row_twiddle(Size row) const { return row_twiddles_[row]; }
  Size byte_count() const {
    return column_fft_.byte_count() + row_fft_.byte_count() + block_twiddles_.byte_count() +
           lane_twiddles_.byte_count();
  }

  /// read(row, t) gives x_t and the samples after it. Lanes past the row's end are ignored.
  template <class Read>
  FRACSPAN_KERNEL void forward(const Read read, CVec* spectrum, CVec* work) const {
    const Size height = rows();
    const Size width = columns();
    const Size step = row_stride();
    CVec* scratch = work + half_workspace_size();
    for (Size column = 0; column < width; column += lanes) {
      const CVec* transformed = column_fft_.run_with_reader(
          [&](Size row) { return read(row, row * width + column); }, scratch, work);
      const Twiddles twiddle = get_twiddles(column);
      for (Size row = 0; row < height; row += lanes) {
        CVec* tile = spectrum + row / lanes * step + column;
        transpose_tile(
            [&](Size i) { return twiddle(row + i, transformed[minimum(row + i, height - 1)]); },
            [&](Size i, const CVec& value) { assign(tile[i], value); });
      }
      check_interrupt_if_long(height);
    }
    for (Size first = 0; first < spectrum_size(); first += step) {
      row_fft_.run(spectrum + first, work, scratch, spectrum + first);
      check_interrupt_if_long(width);
    }
  }

  /// The transpose of `forward`, for a size from fast_fft_size. read(i) gives entry i of a
  /// spectrum, which may lie in `staging`; write(row, t, value) takes x_t and the samples after it.
  /// With `swap_parts` applied to both, it is the inverse transform times the size.
  template <class Read, class Write>
  FRACSPAN_KERNEL void backward(const Read read, const Write write, CVec* staging,
                                CVec* work) const {
    const Size height = rows();
    const Size width = columns();
    CVec* scratch = work + half_workspace_size();
    for (Size first = 0; first < spectrum_size(); first += width) {
      row_fft_.run_with_reader([&](Size i) { return read(first + i); }, scratch, work,
                               staging + first);
      check_interrupt_if_long(width);
    }
    for (Size column = 0; column < width; column += lanes) {
      const Twiddles twiddle = get_twiddles(column);
      for (Size row = 0; row < height; row += lanes) {
        const CVec* tile = staging + row / lanes * width + column;
        transpose_tile(
            [&](Size i) { return CVec{tile[i].re, tile[i].im}; },
            [&](Size i, const CVec& value) { assign(work[row + i], twiddle(row + i, value)); });
      }
      const CVec* transformed = column_fft_.run(work, scratch, work);
      for (Size row = 0; row < height; ++row) write(row, row * width + column, transformed[row]);
      check_interrupt_if_long(height);
    }
  }

 private:
  /// A large plan keeps each twiddle as a factor for the block of columns times one for the lane,
  /// which takes a quarter of the memory. A small one keeps the products.
  struct Twiddles {
    const Complex* block;
    const CVec* lane;
    CVec operator()(Size row, const CVec& value) const {
      const CVec product = multiply(value, lane[row]);
      return block != nullptr ? multiply(product, block[row]) : product;
    }
  };
  static constexpr Size max_unfactored_size = 8192;

  Fft(Size size, bool is_shifted) : column_fft_(choose_rows(size)), row_fft_(size / rows()) {
    const Size period = 4 * size;
    const TwiddleTable root(period);
    const Size height = round_up(rows(), lanes);
    const auto frequency = [&](Size row) {
      return (4 * row + (is_shifted ? period - 1 : 0)) % period;
    };
    const bool factored = size > max_unfactored_size;
    const Size entries = height * row_stride() / lanes;
    CVec* lane = lane_twiddles_.reserve(factored ? height : entries);
    Complex* block = factored ? block_twiddles_.reserve(entries) : nullptr;
    for (Size row = 0; row < height; ++row) lane[row] = root.get_lane_roots(0, frequency(row));
    for (Size column = 0, i = 0; column < columns(); column += lanes) {
      Size k = frequency(0) * column % period;
      for (Size row = 0; row < height; ++row, ++i) {
        if (factored) {
          block[i] = root(k);
        } else {
          lane[i] = multiply(lane[row], root(k));
        }
        k += 4 * column;
        if (k >= period) k -= period;
      }
      check_interrupt_if_long(height);
    }
    for (Size row = 0; is_shifted && row < rows(); ++row) {
      row_twiddles_.push_back(root((period - row * columns()) % period));
    }
  }

  /// Returns the row count of the most nearly square matrix, with full vectors in both dimensions
  /// if the size allows.
  static Size choose_rows(Size size) {
    const Size granularity = size % (lanes * lanes) == 0 ? lanes : 1;
    Size rows = granularity;
    for (Size candidate = granularity; candidate * candidate <= size; candidate += granularity) {
      if (size % (candidate * granularity) == 0) rows = candidate;
    }
    return rows;
  }

  Size half_workspace_size() const {
    return row_stride() + 1;
  }  // Padded by one, to avoid cache set conflicts.

  Twiddles get_twiddles(Size column) const {
    const Size first = column / lanes * round_up(rows(), lanes);
    if (block_twiddles_.data() == nullptr) return {nullptr, lane_twiddles_.data() + first};
    return {block_twiddles_.data() + first, lane_twiddles_.data()};
  }

  static void check_interrupt_if_long(Size length) {
    if (length > 256) check_interrupt(length * lanes);
  }

  template <class Get, class Set>
  static void transpose_tile(Get get, Set set) {
    std::array<Vec, lanes> re;
    std::array<Vec, lanes> im;
    unroll<lanes>([&](auto i) {
      const CVec value = get(i);
      re[i] = value.re;
      im[i] = value.im;
    });
    transpose(re);
    transpose(im);
    unroll<lanes>([&](auto i) { set(i, CVec{re[i], im[i]}); });
  }

  LaneFft column_fft_, row_fft_;
  Buffer<Complex> block_twiddles_;
  Buffer<CVec> lane_twiddles_;
  std::vector<Complex> row_twiddles_;
};

}  // namespace fracspan::detail
