"""The spectrum of a series' envelope."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fracspan._data.schema import require_rate
from fracspan._input.convert import resolve_rate, to_array
from fracspan._measures._kernel import apply_measure
from fracspan._measures.band_power import Band
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array

_HANN_BANDWIDTH = 1.5  # A sine's power over that of its highest bin.


@set_public_module()
class EnvelopeSpectrum(NamedTuple):
    """Frequencies in Hz, of shape (bins,), and RMS amplitudes, of shape (..., bins)."""

    frequency: Float64Array
    amplitude: Float64Array


@set_public_module()
def envelope_spectrum(
    x: ArrayLike,
    rate: float | None = None,
    *,
    band: Band | None = None,
    segment: int | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Compute the Welch spectrum of a series' envelope, in which repeated impacts are lines.

    Parameters
    ----------
    x : array_like or recording, shape (..., n)
        A series, or a batch of series of one length.
    rate : float, optional
        The sampling rate in Hz. By default, that of the recording.
    band : (low, high), optional
        Take the envelope of only these frequencies in Hz, such as a resonance.
    segment : int, optional
        The Welch segment length, as in `band_power`.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    EnvelopeSpectrum
        A sine in the envelope has the amplitude of its RMS, in the unit of `x`.

    Examples
    --------
    >>> t = np.arange(4000) / 4000
    >>> x = (1 + np.sin(2 * np.pi * 30 * t) / 2) * np.sin(2 * np.pi * 800 * t)
    >>> frequency, amplitude = envelope_spectrum(x, 4000)
    >>> print(frequency[amplitude.argmax()], amplitude.max().round(3))
    30.0 0.354
    """
    rate = require_rate(resolve_rate(x, rate), "envelope_spectrum")
    samples, envelope = to_array(x, axis), True if band is None else band
    points = apply_measure(
        "welch_points", samples, None, workers, rate=rate, envelope=envelope, segment=segment
    )
    # A series with a gap has NaN in both coordinates.
    frequency = np.fmax.reduce(points[..., 0].reshape(-1, points.shape[-2]), initial=np.nan)
    return EnvelopeSpectrum(frequency, np.sqrt(points[..., 1] * _HANN_BANDWIDTH))
