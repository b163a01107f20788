"""Power in bands of frequency."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure, get_kernel
from fracspan._measures._registry import register_feature
from fracspan._utils.typing import NumericArray

type Band = Sequence[float] | NumericArray
type Bands = Sequence[Band] | Mapping[str, Band] | NumericArray

EEG_BANDS: dict[str, tuple[float, float]] = {
    band["band"]: (band["low"], band["high"])
    for _, _, band, *_ in get_kernel(
        "band_power", {"rate": 256, "envelope": False}
    ).measure.get_columns([""])
}


@register_feature
def band_power(
    x: ArrayLike,
    rate: float,
    bands: Bands | None = None,
    *,
    relative: bool = True,
    envelope: bool | Band = False,
    segment: int | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure the power of a series, or of its envelope, in bands of frequency.

    The spectrum is Welch's: the mean over segments that overlap by half, each centred and under a
    Hann window. With ``f, p = scipy.signal.welch(x, rate, nperseg=segment)``, a band's power is
    ``p[(f >= low) & (f < high)].sum() * rate / segment``, so neighbouring bands add up.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    rate : float
        The sampling rate in Hz, which must agree with any rate that `x` declares. A feature set
        uses the recording's rate.
    bands : sequence or dict of (low, high), optional
        In Hz; by default `EEG_BANDS`. The keys of a dict name the columns of a feature set. A band
        that reaches ``rate / 2`` includes that frequency, and one that contains no frequency of the
        spectrum raises `ValueError`.
    relative : bool
        Divide by the power at all frequencies. Otherwise the power is in the squared unit of `x`.
    envelope : bool or (low, high)
        First replace x by ``abs(scipy.signal.hilbert(x - x.mean()))``, whose spectrum shows how
        often impacts repeat. A band keeps only those frequencies of x, such as a resonance.
    segment : int, optional
        The segment length in samples, at least 4. By default it is the smallest power of two from
        256 that spans 4 s, or n if that is less.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (..., bands)
        Relative power is NaN, with an `UndefinedWarning`, if the series or its envelope is
        constant.

    Examples
    --------
    >>> import numpy as np
    >>> t = np.arange(2560) / 256
    >>> x = 2 * np.sin(2 * np.pi * 10 * t) + np.sin(2 * np.pi * 20 * t)
    >>> dict(zip(EEG_BANDS, band_power(x, 256).round(2).tolist()))
    {'delta': 0.0, 'theta': 0.0, 'alpha': 0.8, 'beta': 0.2, 'gamma': 0.0}
    """
    return apply_measure(
        "band_power",
        x,
        axis,
        workers,
        rate=rate,
        bands=bands,
        relative=relative,
        envelope=envelope,
        segment=segment,
    )
