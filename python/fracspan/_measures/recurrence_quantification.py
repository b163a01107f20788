"""Recurrence quantification analysis."""

from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._utils.options import ConditionalDefault
from fracspan._utils.public import set_public_module

DEFAULT_RECURRENCE_R = ConditionalDefault(0.2, unless="tolerance recurrence_rate")


@set_public_module()
class RecurrenceStatistics(NamedTuple):
    """The result of `recurrence_quantification`. A long line has at least `min_length` points.

    Attributes
    ----------
    recurrence_rate
        The fraction of the pairs outside the Theiler window that recur.
    determinism, laminarity
        The fraction of the recurrences in long diagonal lines, and in long vertical lines.
    mean_diagonal, trapping_time
        The mean length of the long diagonal lines, and of the long vertical lines.
    longest_diagonal, longest_vertical
        The maximum length of a line.
    diagonal_entropy
        The Shannon entropy of the lengths of the long diagonal lines.
    """

    recurrence_rate: Any
    determinism: Any
    mean_diagonal: Any
    longest_diagonal: Any
    diagonal_entropy: Any
    laminarity: Any
    trapping_time: Any
    longest_vertical: Any


@register_feature
def recurrence_quantification(
    x: ArrayLike,
    m: float = 3,
    r: float = DEFAULT_RECURRENCE_R,
    tolerance: float | None = None,
    *,
    recurrence_rate: float | None = None,
    delay: float = 1,
    alpha: float | None = None,
    theiler_window: float = 0,
    min_length: int = 2,
    center: bool = True,
    memory: int | None = None,
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> RecurrenceStatistics:
    """Measure the diagonal and vertical lines of a recurrence plot (Marwan et al. 2007).

    Two vectors recur if their Chebyshev distance is at most the threshold, which one of `r`,
    `tolerance` and `recurrence_rate` sets. The statistics depend strongly on the recurrence rate,
    so compare series at an equal `recurrence_rate` and length.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths. n is at most 500,000.
    m : int
        The embedding dimension, at most 1024.
    r : float
        The threshold in standard deviations, at most 2.
    tolerance : float, optional
        The threshold in the unit of `x`.
    recurrence_rate : float, optional
        Uses the lowest threshold at which this fraction of the pairs recur. Ties can raise it.
    delay : int
        The embedding delay in samples. It must be 1 with `alpha`.
    alpha : float, optional
        Uses the columns of ``state_space(x, alpha, m)`` as the vectors. Unless `tolerance` is set,
        each coordinate is standardized.
    theiler_window : int
        Vectors at most this many samples apart do not recur.
    min_length : int
        The minimum length of the lines that are counted.
    center : bool
        With `alpha`, as in `state_space`.
    memory : int, optional
        With `alpha`, as in `state_space`.
    base : float, optional
        The base of the logarithm: 2 gives bits. By default the result is in nats.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    RecurrenceStatistics
        Each field has shape (...). With an `UndefinedWarning`, a mean or an entropy is NaN if there
        is no line of `min_length`, and every field is NaN for a constant series.

    Examples
    --------
    >>> from fracspan.simulate import henon_map
    >>> x = henon_map(5000, seed=0)[0]
    >>> result = recurrence_quantification(x, recurrence_rate=0.02)
    >>> print(result.determinism.round(2), result.laminarity.round(2))
    0.81 0.01
    """
    values = apply_measure(
        "recurrence_quantification",
        x,
        axis,
        workers,
        m=m,
        r=r,
        tolerance=tolerance,
        recurrence_rate=recurrence_rate,
        delay=delay,
        alpha=alpha,
        theiler_window=theiler_window,
        min_length=min_length,
        center=center,
        memory=memory,
        base=base,
    )
    if values.ndim == 1:
        return RecurrenceStatistics(*values)
    return RecurrenceStatistics(*(values[..., index].copy() for index in range(values.shape[-1])))
