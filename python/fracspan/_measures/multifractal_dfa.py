"""Multifractal detrended fluctuation analysis."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array, NumericArray


@set_public_module()
class MultifractalSpectrum(NamedTuple):
    """The result of `multifractal_dfa`.

    Attributes
    ----------
    hurst : ndarray, shape (..., q)
        The generalized Hurst exponent of each q.
    width : float or ndarray, shape (...)
        The range of the singularity strengths, ``numpy.gradient(q * hurst) / numpy.gradient(q)``.
    """

    hurst: Float64Array
    width: Any


@register_feature
def multifractal_dfa(
    x: ArrayLike,
    q: Sequence[float] | NumericArray = (-4, -2, 0, 2, 4),
    sizes: Sequence[int] | NumericArray | None = None,
    order: int = 1,
    *,
    axis: int | None = None,
    workers: int | None = None,
) -> MultifractalSpectrum:
    """Measure how small and large fluctuations scale differently (Kantelhardt et al. 2002).

    With f the root mean square residual of each box of `dfa`, ``F(q) = mean(f**q) ** (1 / q)``, or
    the geometric mean of f for q = 0. The generalized Hurst exponent h(q) is the slope of ln F(q)
    on the logarithm of the box size, so h(2) is `dfa` with the same sizes. A short series, heavy
    tails and a change of slope between scales all widen the spectrum, so compare it with
    surrogates.

    The same values come from
    ``neurokit2.fractal_dfa(x, scale=sizes, overlap=False, multifractal=True, q=q)``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        n is at least 207, or the largest of `sizes`.
    q : sequence of float
        Three or more strictly increasing moment orders, from -20 to 20.
    sizes : sequence of int, optional
        Two or more distinct box sizes. By default those of `dfa` from 16 up.
    order : int
        The degree of the detrending polynomials, from 0 to 16.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    MultifractalSpectrum
        If a box has no fluctuation, as in a constant segment, h(q) for q <= 0 and the width are
        NaN, with an `UndefinedWarning`. A constant series gives NaN throughout.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(5000)
    >>> result = multifractal_dfa(noise)
    >>> print(result.hurst.round(1), result.width < 0.15)
    [0.5 0.5 0.5 0.5 0.5] True
    """
    values = apply_measure("multifractal_dfa", x, axis, workers, q=q, sizes=sizes, order=order)
    width = values[-1] if values.ndim == 1 else values[..., -1].copy()
    return MultifractalSpectrum(values[..., :-1].copy(), width)
