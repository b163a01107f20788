"""The spectrum of a series' envelope, in which repeated impacts stand out."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fracspan._data.schema import require_rate
from fracspan._input.convert import resolve_rate
from fracspan._measures._kernel import to_single_series
from fracspan._measures.band_power import Band
from fracspan._measures.envelope_spectrum import envelope_spectrum as compute_envelope_spectrum
from fracspan._utils.public import set_public_module
from fracspan._utils.validation import validate_frequency, validate_positive_int
from fracspan.plot._style import (
    COLORS,
    append_unit,
    escape_label,
    get_or_create_axes,
    resolve_unit_label,
)

type Marks = float | Iterable[float] | Mapping[str, float]

_MAX_HARMONIC_COUNT = 100


def _label_marks(marks: Marks) -> list[tuple[str, float]]:
    if isinstance(marks, Mapping):
        named = [(f"{escape_label(name)}, ", value) for name, value in marks.items()]
    else:
        named = [("", value) for value in (marks if isinstance(marks, Iterable) else [marks])]
    validated = [(prefix, validate_frequency("marks", value)) for prefix, value in named]
    return [(f"{prefix}{frequency:.4g} Hz", frequency) for prefix, frequency in validated]


@set_public_module("fracspan.plot")
def envelope_spectrum(
    x: ArrayLike,
    rate: float | None = None,
    marks: Marks = (),
    *,
    band: Band | None = None,
    harmonics: int = 3,
    highest: float | None = None,
    segment: int | None = None,
    unit: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the spectrum that ``fracspan.band_power(envelope=True)`` sums, with marked frequencies.

    A sine in the envelope, at one of the frequencies, has the height of its RMS in the unit of `x`.

    Parameters
    ----------
    x : array_like, shape (n,)
        One series.
    rate : float, optional
        The sampling rate in Hz. By default that of a recording, with which it must agree.
    marks : float, sequence or dict of float
        Frequencies in Hz, such as those of a bearing's faults. The keys of a dict name them.
    band : (low, high), optional
        Take the envelope of only these frequencies, such as a resonance.
    harmonics : int
        The number of multiples of each mark to draw.
    highest : float, optional
        The maximum frequency of the axis. By default it is just above the last multiple, or
        ``rate / 2``.
    segment : int, optional
        The Welch segment length in samples, with the default of `fracspan.band_power`.
    unit : str, optional
        The unit of `x`, for the axis label. By default that of a recording.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> t = np.arange(12_000) / 12_000
    >>> impacts = np.exp(-900 * (t % (1 / 107))) * np.sin(2 * np.pi * 3000 * t)
    >>> envelope_spectrum(impacts, 12_000, {"outer race": 107}).get_xlabel()
    'Frequency (Hz)'
    """
    labeled_marks = _label_marks(marks)
    multiples = np.arange(
        1, min(validate_positive_int("harmonics", harmonics), _MAX_HARMONIC_COUNT) + 1
    )
    rate = require_rate(resolve_rate(x, rate), "envelope_spectrum")
    series, unit = to_single_series(x), resolve_unit_label(x, unit)
    if not np.isfinite(series).all():
        raise ValueError("x has a gap, so it has no envelope spectrum")
    frequency, amplitude = compute_envelope_spectrum(series, rate, band=band, segment=segment)
    if highest is None:
        max_mark = max((mark for _, mark in labeled_marks), default=np.inf)
        highest = min(max_mark * (len(multiples) + 0.5), rate / 2)
    visible = slice(np.searchsorted(frequency, validate_frequency("highest", highest)) + 1)

    ax = get_or_create_axes(ax, (7.2, 3.6))
    ax.plot(
        frequency[visible],
        amplitude[visible],
        color=COLORS[0],
        linewidth=1,
        zorder=3,
    )
    lines = [
        ax.vlines(
            mark * multiples,
            0,
            1,
            transform=ax.get_xaxis_transform(),
            colors=COLORS[1 + index % (len(COLORS) - 1)],
            linestyles=["--", *[":"] * (len(multiples) - 1)],  # type: ignore[arg-type]
            linewidth=1.2,
        )
        for index, (_, mark) in enumerate(labeled_marks)
    ]
    if lines:
        ax.legend(lines, [text for text, _ in labeled_marks], fontsize="small", loc="upper right")
    y_label = append_unit("RMS amplitude of the envelope", unit)
    ax.set(xlabel="Frequency (Hz)", ylabel=y_label, xlim=(0, highest))
    ax.set_ylim(bottom=0)
    return ax
