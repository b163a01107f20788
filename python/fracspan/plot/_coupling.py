"""The matrix of transfer entropy between channels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fracspan._measures.transfer_entropy import transfer_entropy
from fracspan._utils.public import set_public_module
from fracspan._utils.validation import validate_float, validate_positive_int
from fracspan.plot._matrix import draw_matrix, get_single_matrix


@set_public_module("fracspan.plot")
def transfer_matrix(
    x: ArrayLike,
    alpha: float = 0.1,
    *,
    span: int = 1,
    channel_names: Iterable[object] | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw `fracspan.transfer_entropy` at one span, from each row's channel to each column's.

    The diagonal is grey, as are the row and column of a channel with a gap.

    Parameters
    ----------
    x : array_like, shape (channels, n)
        One case with at least two channels.
    alpha : float
        The fractional order between coordinates, from 0 to 2.
    span : int
        The transition span in samples.
    channel_names : sequence, optional
        By default those of a recording or a table, or the numbers from 1.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.
    **options
        Other parameters of `fracspan.transfer_entropy`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(2000)
    >>> transfer_matrix([noise, np.roll(noise, 1)]).get_ylabel()
    'From (source)'
    """
    spans = [validate_positive_int("span", span)]
    values = transfer_entropy(x, validate_float("alpha", alpha), spans=spans, **options)
    matrix, names = get_single_matrix(values, x, channel_names)
    np.fill_diagonal(matrix, np.nan)
    if np.isnan(matrix).all():
        raise ValueError("x must have two channels without a gap, or there is nothing to draw")
    label = f"Transfer entropy at span {span} (nats)"
    sources, targets = [f"{name} →" for name in names], [f"→ {name}" for name in names]
    ax = draw_matrix(matrix, sources, targets, label, 3, ax)
    ax.set(xlabel="To (target)", ylabel="From (source)")
    return ax
