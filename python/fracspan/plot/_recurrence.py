"""The recurrence plot."""

from math import ceil, isqrt
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from numpy.typing import ArrayLike

from fracspan._measures._kernel import compute_row, to_single_series
from fracspan._measures.recurrence_quantification import recurrence_quantification
from fracspan._utils.errors import UsageError
from fracspan._utils.options import resolve_options
from fracspan._utils.public import set_public_module
from fracspan.plot._style import get_or_create_axes


@set_public_module("fracspan.plot")
def recurrence_plot(
    x: ArrayLike, *, max_size: int = 1000, ax: Axes | None = None, **options: Any
) -> Axes:
    """Draw the matrix whose lines `fracspan.recurrence_quantification` measures.

    A point is dark if the vectors at its two times recur. The main diagonal and the Theiler window
    are blank, because they are not counted.

    Parameters
    ----------
    x : array_like, shape (n,)
        One series.
    max_size : int
        The maximum number of pixels per side, at most 8192. With more vectors than that, a pixel's
        shade is the fraction of recurrences in a block of them.
    ax : Axes, optional
        The axes to draw on. By default those of a new figure.
    **options
        The parameters of `fracspan.recurrence_quantification`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from fracspan.simulate import lorenz_system
    >>> ax = recurrence_plot(lorenz_system(600, seed=0)[0], delay=4, recurrence_rate=0.05)
    >>> ax.images[0].get_size()
    (592, 592)
    """
    options = resolve_options(recurrence_quantification, options)
    series = to_single_series(x)
    pixels, cause = compute_row("recurrence_image", series, max_size=max_size, **options)
    if cause is not None:
        raise UsageError(f"the recurrence plot of x is undefined: {cause}", "undefined-curve")
    size = isqrt(len(pixels))
    extent = (options["m"] - 1) * options["delay"] if options["alpha"] is None else 0
    vector_count = len(series) - extent
    end = size * ceil(vector_count / max_size) - 0.5
    ax = get_or_create_axes(ax, (4.8, 4.6))
    ax.imshow(
        pixels.reshape(size, size),
        cmap="Greys",
        norm=PowerNorm(0.5, 0, pixels.max() or 1),  # Keeps sparse recurrences visible.
        interpolation_stage="data",
        origin="lower",
        extent=(-0.5, end, -0.5, end),
    )
    limits = (-0.5, vector_count - 0.5)
    ax.set(xlim=limits, ylim=limits, xlabel="Time (samples)", ylabel="Time (samples)")
    return ax
