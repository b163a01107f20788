"""Random series that keep some properties of a given one."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fracspan._data.arrays import get_time_axis
from fracspan._data.batch import stack_cases
from fracspan._input.convert import restore_time_axis, to_arrays
from fracspan._measures._kernel import generate_surrogates
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array, NumericArray
from fracspan._utils.validation import validate_positive_int

type Method = Literal["iaaft", "aaft", "phase", "shift", "shuffle"]
type Seed = int | np.random.Generator | None
type SeriesBatch = NumericArray | list[NumericArray]


class SurrogateGenerator:
    """The infinite, seekable sequence of surrogates of a batch whose last axis is time."""

    def __init__(
        self, series: SeriesBatch, method: Method, seed: Seed, iterations: int, workers: int | None
    ) -> None:
        self._cases, self._workers = series if isinstance(series, list) else [series], workers
        self._options = {
            "method": method,
            "iterations": iterations,
            "seed": _draw_integer_seed(seed),
            "strict": not isinstance(series, list),
        }

    def generate(
        self, start_index: int, count: int, *, warn: bool
    ) -> Float64Array | list[list[Float64Array]]:
        """Return `count` surrogates of the batch, beginning with number `start_index`."""
        options = self._options | {"first_surrogate": start_index}
        results = generate_surrogates(self._cases, count, options, self._workers, warn)
        return results[0] if len(results) == 1 else list(map(list, zip(*results, strict=True)))


def to_series_batch(x: ArrayLike, axis: int | None) -> SeriesBatch:
    """Return one array with time last, or a list of them if their lengths differ."""
    arrays = to_arrays(x, axis)
    return stack_cases(arrays) if isinstance(arrays, list) else arrays


def _draw_integer_seed(seed: Seed) -> int:
    try:
        return int(np.random.default_rng(seed).integers(1 << 63))
    except (TypeError, ValueError) as error:
        expected = "None, a non-negative integer or a NumPy Generator"
        raise type(error)(f"seed must be {expected}, not {seed!r}") from None


@set_public_module()
def surrogates(
    x: ArrayLike,
    count: int,
    method: Method = "iaaft",
    *,
    seed: Seed = None,
    iterations: int = 100,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Draw random series that preserve some properties of `x` and randomize the rest.

    Parameters
    ----------
    x : array_like, shape (..., n)
        n is at least 4. Each series, and so each channel, is randomized independently. A constant
        series is copied.
    count : int
        The number of surrogates.
    method : {"iaaft", "aaft", "phase", "shift", "shuffle"}
        ``"shuffle"`` keeps the values. ``"shift"`` rotates the series, and so loses only its
        alignment with others. ``"phase"`` keeps the mean and the spectrum. ``"iaaft"`` keeps the
        values and nearly the spectrum (Schreiber and Schmitz 1996). ``"aaft"`` keeps the values,
        and randomizes the phases of their normal scores (Theiler et al. 1992).
    seed : int or numpy.random.Generator, optional
        The same seed gives the same result on any number of threads. By default a fresh one.
    iterations : int
        ``"iaaft"`` stops when nothing changes, or after this many iterations.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (count, ..., n)
        NaN, with an `UndefinedWarning`, for a series with a gap. For a list of series of different
        lengths, `count` such lists.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).standard_normal(256).cumsum()
    >>> drawn = surrogates(x, 5, seed=1)
    >>> drawn.shape, bool((np.sort(drawn) == np.sort(x)).all())
    ((5, 256), True)
    """
    count = validate_positive_int("count", count)
    generator = SurrogateGenerator(to_series_batch(x, axis), method, seed, iterations, workers)
    result = generator.generate(0, count, warn=True)
    if isinstance(result, list):
        ragged: Any = [restore_time_axis(surrogate, x, axis) for surrogate in result]
        return ragged  # type: ignore[no-any-return]
    return np.moveaxis(result, -1, get_time_axis(x, result.ndim - 1, axis))
