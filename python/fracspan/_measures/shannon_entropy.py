"""Shannon entropy of a histogram or of words."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._measures._types import Estimator


@register_feature
def shannon_entropy(
    x: ArrayLike,
    estimator: Estimator = "plugin",
    bins: int | None = 10,
    word: int = 1,
    *,
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure the entropy of a series' histogram, or of its next symbol (Shannon 1948).

    ``H(word) - H(word - 1)``, where H(k) is the entropy of the overlapping words of k symbols and
    H(0) = 0. With the defaults it is ``scipy.stats.entropy(numpy.histogram(x, 10)[0])``, except
    that a value within rounding of a bin's edge always goes up.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    estimator : {"plugin", "miller_madow", "chao_shen", "schurmann_grassberger"}
        The last three correct the plug-in estimate's bias on few samples.
    bins : int or None
        The number of equal-width bins from the minimum to the maximum. With None, each distinct
        value is a symbol.
    word : int
        The word length, from 1 to 32.
    base : float, optional
        The base of the logarithm: 2 gives bits. By default the result is in nats.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)

    Examples
    --------
    >>> print(shannon_entropy([0, 1, 2, 3], base=2))
    2.0
    """
    return apply_measure(
        "shannon_entropy", x, axis, workers, estimator=estimator, bins=bins, word=word, base=base
    )
