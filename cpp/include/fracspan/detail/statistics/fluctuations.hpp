#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "fracspan/detail/common/buffer.hpp"
#include "fracspan/detail/common/series.hpp"

namespace fracspan::detail {

/// The residuals of polynomial fits to the cumulative sum of a series, in boxes of any size.
class Fluctuations {
 public:
  static constexpr Size max_order = 16;

  explicit Fluctuations(Size order) : terms_(order + 1) {}

  /// Results are in the unit of statistics.sd. No box may exceed `max_box_size`.
  void load(const Series& x, const MeanAndDeviation& statistics, Size max_box_size) {
    n_ = x.size;
    basis_.reserve(saturating_product(terms_ + 1, max_box_size + lanes));
    double* profile = profile_.reserve(n_ + lanes);
    statistics.center(x.data, n_, profile);
    std::fill_n(profile + n_, lanes, 0.0);
    double total = 0;
    for_each_chunk(n_, [&total, profile](Size t, Size end) {
      double running_sum = total;
      for (; t + 2 <= end; t += 2) {  // Summing in pairs halves the dependency chain.
        const double pair = profile[t] + profile[t + 1];
        profile[t] += running_sum;
        profile[t + 1] = running_sum += pair;
      }
      if (t < end) profile[t] += running_sum;
      total = running_sum;
    });
  }

  /// Returns the root mean square of the residuals. If `box_squares` is a pointer, it receives each
  /// box's sum of squared residuals, unless the result is 0.
  template <class Output = std::nullptr_t>
  double compute_fluctuation(Size size, Output box_squares = nullptr) {
    if (size <= terms_) return 0;
    make_basis(size);
    const double squares =
        terms_ != 2  ? residual_squares<narrow_lanes>(size, terms_, box_squares)
        : size <= 12 ? residual_squares<narrow_lanes>(size, IndexConstant<2>{}, box_squares)
                     : residual_squares<lanes>(size, IndexConstant<2>{}, box_squares);
    return std::sqrt(squares / static_cast<double>(n_ - n_ % size));
  }

 private:
  /// Orthogonal polynomials on a box, each with mean square 1, and zeros to fill the last vector.
  void make_basis(Size size) {
    const Size row_stride = round_up(size, lanes);
    const auto points = static_cast<double>(size);
    double* row = basis_.data();
    std::fill(std::fill_n(row, size, 1.0), row + row_stride, 0.0);
    double recurrence_coefficient = 0;  // Of Gram polynomials.
    for (Size k = 1; k < terms_; ++k, row += row_stride) {
      const auto square = static_cast<double>(k * k);
      const double next = std::sqrt(square * (points * points - square) / (16 * square - 4));
      const double* previous_row = k == 1 ? row : row - row_stride;
      fill(row + row_stride, row_stride, [=, factor = 1 / next](auto at) {
        return ((at.position() - (points - 1) / 2) * at(row) -
                at(previous_row) * recurrence_coefficient) *
               factor;
      });
      recurrence_coefficient = next;
    }
    if (terms_ % 2 == 1) std::fill_n(row + row_stride, row_stride, 0.0);  // Rows are read in pairs.
  }

  /// Returns the sum of each vector's lanes, times `factor`.
  template <Size Lanes, Size Count>
  static std::array<double, Count> sum_lanes(std::array<Vector<Lanes>, Count> vectors,
                                             double factor) {
    std::array<double, Count> sums;
    if constexpr (Lanes == 4 && Count == 4) {
      transpose(vectors);
      store(sums.data(), ((vectors[0] + vectors[1]) + (vectors[2] + vectors[3])) * factor);
    } else {
      unroll<Count>([&](auto i) { sums[i] = lane_sum(vectors[i]) * factor; });
    }
    return sums;
  }

  /// Subtracting the fit's squares from the box's would cancel, so the residuals are formed.
  template <Size Lanes, class Count, class Output>
  FRACSPAN_KERNEL double residual_squares(Size size, Count terms,
                                          [[maybe_unused]] Output box_squares) const {
    const Size row_stride = round_up(size, lanes);
    const double* basis = basis_.data();
    const double negative_reciprocal = -1 / static_cast<double>(size);
    double total = 0;
    // Several boxes at a time share the loads of the basis, and hide the additions' latency.
    const auto add_boxes = [&](auto box_count, const double* box) {
      std::array<std::array<Vector<Lanes>, box_count>, max_order + 2> fit;
      std::array<Vector<Lanes>, box_count> origin;
      unroll<box_count>([&](auto i) { origin[i] = splat<Lanes>(box[i * size]); });
      const auto value = [&](Size i, Size t) {
        return detail::load<Lanes>(box + i * size + t) - origin[i];
      };
      for (Size k = 0; k < terms; k += 2) {
        std::array<std::array<Vector<Lanes>, box_count>, 2> products;
        unroll<2 * box_count>([&](auto i) { products[i % 2][i / 2] = splat<Lanes>(0.0); });
        for (Size t = 0; t < size; t += Lanes) {
          unroll<2 * box_count>([&](auto i) {
            const auto weight = detail::load<Lanes>(basis + (k + i % 2) * row_stride + t);
            products[i % 2][i / 2] = mul_add(value(i / 2, t), weight, products[i % 2][i / 2]);
          });
        }
        unroll<2>([&](auto j) {
          const auto sums = sum_lanes(products[j], negative_reciprocal);
          unroll<box_count>([&](auto i) { fit[k + j][i] = splat<Lanes>(sums[i]); });
        });
      }
      std::array<Vector<Lanes>, box_count> squares;
      unroll<box_count>([&](auto i) { squares[i] = splat<Lanes>(0.0); });
      const auto add_squares = [&](Size t, auto is_partial) {
        unroll<box_count>([&](auto i) {
          auto residual = value(i, t) + fit[0][i];
          if constexpr (is_partial) residual = residual * detail::load<Lanes>(basis + t);
          for (Size k = 1; k < terms; ++k) {
            residual =
                mul_add(fit[k][i], detail::load<Lanes>(basis + k * row_stride + t), residual);
          }
          squares[i] = mul_add(residual, residual, squares[i]);
        });
      };
      for (Size t = 0; t + Lanes <= size; t += Lanes) add_squares(t, std::false_type{});
      if (size % Lanes != 0) add_squares(size - size % Lanes, std::true_type{});
      if constexpr (std::is_pointer_v<Output>) {
        unroll<box_count>([&](auto i) { *box_squares++ = lane_sum(squares[i]); });
      }
      unroll<box_count - 1>([&](auto i) { squares[0] = squares[0] + squares[i + 1]; });
      total += lane_sum(squares[0]);
    };
    Size first = 0;
    for (; first + 4 * size <= n_; first += 4 * size) {
      add_boxes(IndexConstant<4>{}, profile_.data() + first);
    }
    for (; first + size <= n_; first += size)
      add_boxes(IndexConstant<1>{}, profile_.data() + first);
    check_interrupt(n_);
    return total;
  }

  Size terms_;
  Size n_ = 0;
  Buffer<double> profile_, basis_;
};

}  // namespace fracspan::detail
