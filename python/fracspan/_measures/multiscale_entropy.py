"""Entropy at several time scales."""

from collections.abc import Callable
from typing import Any, Literal

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._measures._types import Spans
from fracspan._measures.dispersion_entropy import dispersion_entropy
from fracspan._measures.fuzzy_entropy import fuzzy_entropy
from fracspan._measures.permutation_entropy import permutation_entropy
from fracspan._measures.sample_entropy import sample_entropy
from fracspan._utils.options import resolve_options
from fracspan._utils.typing import Float64Array
from fracspan._utils.validation import validate_choice

type MeasureName = Literal["sample", "dispersion", "permutation", "fuzzy"]
_MEASURES: dict[str, Callable[..., Any]] = {
    "sample": sample_entropy,
    "dispersion": dispersion_entropy,
    "permutation": permutation_entropy,
    "fuzzy": fuzzy_entropy,
}


def _get_entropy_function(options: dict[str, Any]) -> Callable[..., Any]:
    validate_choice("measure", options["measure"], list(_MEASURES))
    return _MEASURES[options["measure"]]


@register_feature(get_delegate=_get_entropy_function)
def multiscale_entropy(
    x: ArrayLike,
    scales: Spans = 10,
    measure: MeasureName = "sample",
    refined: bool = False,
    *,
    composite: bool = False,
    axis: int | None = None,
    workers: int | None = None,
    **options: Any,
) -> Float64Array:
    """Measure the entropy of the means of consecutive blocks, for each block size.

    These are MSE (Costa, Goldberger and Peng 2002), MDE and, refined, RCMDE (Azami et al. 2017).
    The tolerance, or the class boundaries, come from the original series. At scale s, sample
    entropy is ``antropy.sample_entropy(x[: n // s * s].reshape(-1, s).mean(1), tolerance=r * sd)``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    scales : int or sequence of int
        The block sizes. An integer s means 1 to s.
    measure : {"sample", "dispersion", "permutation", "fuzzy"}
        The entropy to compute at each scale.
    refined : bool
        Pool the counts over all s offsets of the blocks, which reduces the variance on short
        series.
    composite : bool
        Average the entropies of those offsets, so one infinite or NaN term makes the mean so. With
        `refined` it changes nothing.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.
    **options
        The parameters of the selected entropy's function.

    Returns
    -------
    ndarray, shape (..., scales)

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(10_000)
    >>> multiscale_entropy(noise, 3, "dispersion", classes=4).round(1)
    array([2.8, 2.7, 2.5])
    """
    entropy_options = resolve_options(
        _get_entropy_function({"measure": measure}), options, f"{measure} entropy"
    )
    result: Float64Array = apply_measure(
        "multiscale_entropy",
        x,
        axis,
        workers,
        scales=scales,
        measure=measure,
        refined=refined,
        composite=composite,
        **entropy_options,
    )
    return result
