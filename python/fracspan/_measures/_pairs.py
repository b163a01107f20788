"""Argument validation for the measures of channel pairs."""

from typing import Any

import numpy as np

from fracspan._input.convert import is_series_list


def validate_single_input(name: str, x: Any, alpha: Any) -> None:
    """Reject ``name(u, v)``, as other libraries are called: v would be read as `alpha`."""
    if type(alpha) is float or np.ndim(alpha) != 1 or is_series_list(x):
        return
    if np.shape(x) == np.shape(alpha):
        raise TypeError(f"pass the channels together, as in {name}([u, v]), not separately")
