#pragma once

#include <cmath>

#include "fracspan/detail/common/base.hpp"

namespace fracspan::detail {

/// The least-squares slope of ln y on ln x, updated incrementally.
class LogSlope {
 public:
  void add(Size x, double y) {
    if (count_ == 0) first_y_ = y;  // Ratios keep the logarithms small in any unit.
    const double delta_x = std::log(static_cast<double>(x)) - mean_x_;
    const double delta_y = std::log(y / first_y_) - mean_y_;
    const double weight = 1 / static_cast<double>(++count_);
    mean_x_ += delta_x * weight;
    mean_y_ += delta_y * weight;
    squares_ += delta_x * delta_x * (1 - weight);
    products_ += delta_x * delta_y * (1 - weight);
  }

  Size count() const { return count_; }
  double slope() const { return products_ / squares_; }

 private:
  Size count_ = 0;
  double first_y_ = 1, mean_x_ = 0, mean_y_ = 0, squares_ = 0, products_ = 0;
};

}  // namespace fracspan::detail
