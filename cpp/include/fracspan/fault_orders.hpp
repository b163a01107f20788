#pragma once

#include <cmath>

#include "fracspan/column.hpp"
#include "fracspan/detail/common/validation.hpp"

namespace fracspan {

/// The fault frequencies of a rolling-element bearing, in multiples of the shaft speed.
struct FaultOrders {
  double bpfo = 0;  ///< The ball pass frequency of the outer race.
  double bpfi = 0;  ///< The ball pass frequency of the inner race.
  double bsf = 0;   ///< The ball spin frequency. A damaged ball strikes twice per turn.
  double ftf = 0;   ///< The speed of the cage.
};

/// The diameters are in any one unit, and the contact angle is in degrees.
inline FaultOrders compute_fault_orders(std::int64_t element_count, double element_diameter,
                                        double pitch_diameter, double contact_angle = 0) {
  const auto count =
      static_cast<double>(detail::require_count("element_count", element_count, 3, 1000));
  detail::require(element_diameter > 0, "element_diameter", "above 0", element_diameter);
  detail::require(pitch_diameter > element_diameter && std::isfinite(pitch_diameter),
                  "pitch_diameter", "finite and above element_diameter", pitch_diameter);
  detail::require(contact_angle >= 0 && contact_angle <= 90, "contact_angle",
                  "from 0 to 90 degrees", contact_angle);
  const double diameter_ratio = element_diameter / pitch_diameter;
  const double ratio = diameter_ratio * std::cos(contact_angle * detail::pi / 180);
  return {count * (1 - ratio) / 2, count * (1 + ratio) / 2,
          (1 - ratio * ratio) / (2 * diameter_ratio), (1 - ratio) / 2};
}

namespace detail {

/// Rejects values that no bearing has, such as frequencies in Hz.
inline FaultOrders require_fault_orders(const FaultOrders& orders) {
  // The geometry fixes the cage speed, or its complement if the outer race rotates.
  const double cage_order = orders.bpfo / (orders.bpfo + orders.bpfi);
  const double cage_error = std::abs(minimum(orders.ftf, 1 - orders.ftf) - cage_order);
  if (orders.bpfo > 1 && orders.bpfo <= orders.bpfi && orders.bpfi < 1000 && orders.bsf > 0.5 &&
      orders.bsf < 1000 && orders.ftf > 0 && orders.ftf < 1 && cage_error < 0.15) {
    return orders;
  }
  throw_invalid_argument(
      "orders must be (bpfo, bpfi, bsf, ftf) in multiples of the shaft speed, not in Hz, with "
      "1 < bpfo <= bpfi, bsf > 0.5, and ftf near bpfo / (bpfo + bpfi); got (" +
      format_number(orders.bpfo, 6) + ", " + format_number(orders.bpfi, 6) + ", " +
      format_number(orders.bsf, 6) + ", " + format_number(orders.ftf, 6) + ')');
}

}  // namespace detail
}  // namespace fracspan
