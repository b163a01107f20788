#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <vector>

#include "fracspan/detail/fft/differencer.hpp"
#include "fracspan/detail/simd/float_vector.hpp"

namespace fracspan::detail {

/// The filter (1 - z)^order for an order from 0 to 1, in single precision and linear time.
///
/// Its weights are fitted by a sum of decaying exponentials, the modes. One state per mode then
/// summarizes all samples before a block, and the block's outputs are a matrix product of those
/// states and its own samples. The states depend on the horizon but not on the order.
class ExponentialFilter {
 public:
  static constexpr Size block_length = 2 * FloatVec::size, tile_block_count = 4;
  /// Every series is padded with finite values to a multiple of this length.
  static constexpr Size tile_length = tile_block_count * block_length;

  /// Returns the filter for series of at most 2^horizon_bits samples.
  static std::shared_ptr<const ExponentialFilter> plan(double order, Size horizon_bits) {
    return PlanCache::get_or_create<ExponentialFilter>(
        horizon_bits, order, 0, [=] { return ExponentialFilter(order, horizon_bits); });
  }

  Size horizon_bits() const { return horizon_bits_; }
  Size byte_count() const { return (inputs_.size() + outputs_.size()) * sizeof(float); }
  Size get_state_count(Size n) const { return n / block_length * state_stride_; }

  /// Writes the states at the start of each block.
  FRACSPAN_KERNEL void compute_states(const float* x, Size n, float* states) const {
    const Size stride = state_stride_;
    for (Size mode = 0; mode < stride; mode += block_length) {
      const float* matrix = inputs_.data() + mode * (block_length + 1);
      const float* decays = matrix + block_length * block_length;
      float* out = states + mode;
      std::array state{FloatVec::splat(0), FloatVec::splat(0)};
      for (Size t = 0; t < n; t += tile_length) {
        Tile tile = fill_tile(negligible);
        add_products(matrix, x + t, block_length, block_length, tile);
        unroll<2 * tile_block_count>([&](auto i) {
          constexpr Size lane = i % 2 * FloatVec::size;
          FloatVec& half = state[i % 2];
          half.store(out + i / 2 * stride + lane);
          half = half + mul_add(half, FloatVec::load(decays + lane), tile[i]);
        });
        out += tile_block_count * stride;
      }
    }
  }

  FRACSPAN_KERNEL void apply(const float* x, const float* states, Size n, float* y) const {
    const Size stride = state_stride_;
    const Size mode_count = mode_count_;
    const float* matrix = outputs_.data();
    for (Size t = 0; t < n; t += tile_length, states += tile_block_count * stride) {
      Tile tile = fill_tile(0);  // The terms come in ascending size, which limits the rounding.
      add_products(matrix, states, stride, mode_count, tile);
      add_products(matrix + mode_count * block_length, x + t, block_length, FloatVec::size, tile);
      // The filter is causal, so a block's second half does not reach its first.
      add_products<1>(matrix + (mode_count + FloatVec::size) * block_length, x + t + FloatVec::size,
                      block_length, FloatVec::size, tile);
      unroll<2 * tile_block_count>([&](auto i) { tile[i].store(y + t + i * FloatVec::size); });
    }
  }

 private:
  using Tile = std::array<FloatVec, 2 * tile_block_count>;
  /// Matrix entries and states stay above this magnitude, because subnormal numbers are slow.
  static constexpr float negligible = 1e-14F;

  FRACSPAN_NOINLINE ExponentialFilter(double order, Size horizon_bits)
      : horizon_bits_(horizon_bits),
        mode_count_((3 * horizon_bits + 11) / 2),  // Keeps the sum of the fit's errors below 5e-8.
        state_stride_(round_up(mode_count_, block_length)),
        inputs_(state_stride_ * (block_length + 1)),
        outputs_((mode_count_ + block_length) * block_length) {
    const auto horizon = static_cast<double>(Size{1} << horizon_bits);
    std::vector<double> weights((Size{1} << horizon_bits) + block_length);
    compute_difference_weights(order, weights.size(), weights.data());
    std::vector<double> rates(mode_count_);
    for (Size j = 0; j < mode_count_; ++j) {
      const double position = (static_cast<double>(j) + 0.5) / static_cast<double>(mode_count_);
      rates[j] = 2 * (std::cosh(position * std::log(8 * horizon)) - 1) / horizon;
    }
    const std::vector<double> amplitudes = fit_amplitudes(weights, rates, horizon);
    const auto round = [](double value) {
      return std::abs(value) < negligible ? 0.0F : static_cast<float>(value);
    };
    for (Size j = 0; j < mode_count_; ++j) {
      float* column = &inputs_[(j - j % block_length) * (block_length + 1) + j % block_length];
      for (Size i = 0; i < block_length; ++i) {
        const double decay = std::exp(-rates[j] * static_cast<double>(i));
        column[(block_length - 1 - i) * block_length] = round(decay);
        outputs_[j * block_length + i] = round(amplitudes[j] * decay);
      }
      column[block_length * block_length] = round(std::expm1(-rates[j] * block_length));
    }
    for (Size input = 0; input < block_length; ++input) {
      for (Size i = input; i < block_length; ++i) {
        outputs_[(mode_count_ + input) * block_length + i] = round(weights[i - input]);
      }
    }
  }

  /// Fits weights[k] by the sum of amplitudes[j] exp(-rates[j] (k - 1)) at geometrically spaced k,
  /// by least squares with modified Gram-Schmidt.
  static std::vector<double> fit_amplitudes(const std::vector<double>& weights,
                                            const std::vector<double>& rates, double horizon) {
    const Size count = rates.size();
    const Size rows = 6 * count;
    std::vector<double> columns((count + 1) * rows);  // The last is the target.
    for (Size i = 0; i < rows; ++i) {
      const double k =
          std::round(std::pow(horizon, static_cast<double>(i) / static_cast<double>(rows - 1)));
      for (Size j = 0; j < count; ++j) {
        columns[j * rows + i] = std::sqrt(k) * std::exp(-minimum(rates[j] * (k - 1), 100.0));
      }
      columns[count * rows + i] = std::sqrt(k) * weights[static_cast<Size>(k)];
    }
    std::vector<double> factors(count * (count + 1));
    for (Size j = 0; j < count; ++j) {
      const double* pivot = &columns[j * rows];
      const double squared_norm = dot(pivot, pivot, rows);
      for (Size later = j + 1; later <= count; ++later) {
        double* column = &columns[later * rows];
        const double factor = factors[later * count + j] = dot(pivot, column, rows) / squared_norm;
        for (Size i = 0; i < rows; ++i) column[i] -= factor * pivot[i];
      }
    }
    std::vector<double> amplitudes(factors.end() - static_cast<std::ptrdiff_t>(count),
                                   factors.end());
    for (Size j = count; j-- > 0;) {
      for (Size i = 0; i < j; ++i) amplitudes[i] -= factors[j * count + i] * amplitudes[j];
    }
    return amplitudes;
  }

  static Tile fill_tile(float value) {
    Tile tile;
    unroll<2 * tile_block_count>([&](auto i) { tile[i] = FloatVec::splat(value); });
    return tile;
  }

  /// Adds the sum over k < count of values[block * stride + k] times row k, for each block.
  template <Size FirstHalf = 0>
  static void add_products(const float* rows, const float* values, Size stride, Size count,
                           Tile& tile) {
    FRACSPAN_NO_UNROLL
    for (Size k = 0; k < count; ++k, rows += block_length) {
      const std::array row{FloatVec::load(rows), FloatVec::load(rows + FloatVec::size)};
      unroll<2 * tile_block_count>([&](auto i) {
        if constexpr (i % 2 >= FirstHalf) {
          tile[i] = mul_add(FloatVec::splat(values[i / 2 * stride + k]), row[i % 2], tile[i]);
        }
      });
    }
  }

  Size horizon_bits_, mode_count_, state_stride_;
  std::vector<float> inputs_;   // For each group of modes: a row per sample, then decay - 1.
  std::vector<float> outputs_;  // A row per mode, then a row per sample.
};

}  // namespace fracspan::detail
