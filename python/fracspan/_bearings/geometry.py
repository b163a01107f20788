"""The fault orders of a bearing."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from fracspan._core import native
from fracspan._utils.public import set_public_module
from fracspan._utils.validation import validate_float, validate_int


@set_public_module()
class FaultOrders(NamedTuple):
    """The fault frequencies of a bearing, in multiples of the shaft speed.

    Attributes
    ----------
    bpfo, bpfi : float
        The ball pass frequencies of the outer and the inner race.
    bsf : float
        The ball spin frequency. A damaged ball strikes at twice this order.
    ftf : float
        The fundamental train frequency, which is the speed of the cage.
    """

    bpfo: float
    bpfi: float
    bsf: float
    ftf: float


@set_public_module()
def compute_fault_orders(
    element_count: int, element_diameter: float, pitch_diameter: float, contact_angle: float = 0
) -> FaultOrders:
    """Compute the fault orders of a rolling-element bearing from its geometry.

    Parameters
    ----------
    element_count : int
        The number of balls or rollers in one row.
    element_diameter, pitch_diameter : float
        The diameter of one element, and of the circle through the elements' centers, in one unit.
    contact_angle : float
        In degrees. It is 0 for a radial bearing.

    Returns
    -------
    FaultOrders

    Examples
    --------
    >>> [round(order, 3) for order in compute_fault_orders(9, 7.94, 39.04)]
    [3.585, 5.415, 2.357, 0.398]
    """
    return FaultOrders(
        *native.compute_fault_orders(
            validate_int("element_count", element_count),
            validate_float("element_diameter", element_diameter),
            validate_float("pitch_diameter", pitch_diameter),
            validate_float("contact_angle", contact_angle),
        )
    )


def to_fault_orders(orders: Any) -> FaultOrders:
    """Convert four numbers, or a mapping by name. C++ validates their values."""
    values = orders
    if isinstance(orders, Mapping):
        by_name = {str(name).casefold(): value for name, value in orders.items()}
        values = [by_name[name] for name in FaultOrders._fields if name in by_name]
    if isinstance(values, str) or not isinstance(values, Iterable) or len(values := [*values]) != 4:
        raise TypeError(f"orders must be the four numbers (bpfo, bpfi, bsf, ftf), not {orders!r}")
    return FaultOrders(*(validate_float("each of the orders", value) for value in values))
