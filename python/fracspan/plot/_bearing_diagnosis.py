"""The evidence behind a bearing diagnosis."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fracspan._bearings.processor import SCORE_COLUMNS
from fracspan._core import native
from fracspan._utils.errors import UsageError
from fracspan._utils.public import set_public_module
from fracspan.plot._style import COLORS, escape_label, format_source_title

_PARTS = ("Outer race", "Inner race", "Ball")
_HARMONICS = np.arange(1, 6)


def draw_spectrum(ax: Axes, spectrum: dict[str, Any], orders: dict[str, float]) -> None:
    """Draw one of a table's ``attrs["spectra"]``, with the comb of each part."""
    decibels = np.array(spectrum["decibels"].split(), float)
    positions = (np.arange(len(decibels)) + 0.5) * spectrum["max_order"] / len(decibels)
    ax.plot(positions, decibels, color="0.2", linewidth=0.8, zorder=3)
    part_orders = orders["bpfo"], orders["bpfi"], 2 * orders["bsf"]
    for part, order, color in zip(_PARTS, part_orders, COLORS, strict=False):
        ax.vlines(
            order * _HARMONICS,
            0,
            1,
            colors=color,
            linestyles="--",
            label=f"{part} ({order:.3g})",
            transform=ax.get_xaxis_transform(),
            linewidth=1.2,
        )
    low, high = spectrum["band"]
    source = escape_label(format_source_title(str(spectrum["source"])))
    ax.set_title(
        f"{source}, {escape_label(spectrum['channel'])}, "
        f"from {spectrum['start']:g} s: {spectrum['diagnosis']} ({low:.0f} to {high:.0f} Hz)",
        fontsize="medium",
    )
    ax.set(xlabel="Order (multiples of the shaft speed)", ylabel="Envelope over noise floor (dB)")
    ax.set(xlim=(0, spectrum["max_order"]), ylim=(0, max(20, 1.25 * decibels.max())))
    ax.legend(fontsize="small", loc="upper right", ncols=3)


def draw_scores(ax: Axes, table: Any) -> None:
    """Draw each part's highest score over the channels, for each window."""
    scores = table.groupby(["source", "start"], sort=False)[list(SCORE_COLUMNS)].max()
    is_one_recording = table["source"].nunique() == 1
    positions = scores.index.get_level_values("start") if is_one_recording else range(len(scores))
    for part, column, color in zip(_PARTS, SCORE_COLUMNS, COLORS, strict=False):
        marker = "o" if len(scores) <= 60 else ""
        ax.plot(positions, scores[column], color=color, marker=marker, label=part, linewidth=1.2)
    ax.axhline(
        native.BearingDiagnoser.fault_score, color="0.4", linestyle=":", label="Fault threshold"
    )
    ax.set(xlabel="Time (s)" if is_one_recording else "Window, over all recordings", ylabel="Score")
    ax.set_ylim(0, 1.25 * ax.get_ylim()[1])
    ax.legend(fontsize="small", loc="upper right", ncols=4)


@set_public_module("fracspan.plot")
def bearing_diagnosis(table: Any) -> list[Axes]:
    """Draw the envelope spectrum with the highest score, and the scores over time.

    Parameters
    ----------
    table : pandas.DataFrame
        A result of `fracspan.diagnose_bearing`, or some of its rows. Its ``attrs`` keep one
        spectrum for each of the 12 sources and channels with the highest scores.

    Returns
    -------
    list of Axes
        The spectrum with the comb of each part, and the scores.
    """
    from matplotlib import pyplot

    if "spectra" not in getattr(table, "attrs", {}):
        raise UsageError("table must be a result of diagnose_bearing, with its attrs")
    keys = set(zip(table["source"], table["channel"], strict=True))
    spectra = [item for item in table.attrs["spectra"] if (item["source"], item["channel"]) in keys]
    if not spectra:
        raise UsageError("the table has no spectrum for these rows: diagnose their recording alone")
    _, (spectrum_ax, score_ax) = pyplot.subplots(2, figsize=(8, 6), layout="constrained")
    draw_spectrum(spectrum_ax, spectra[0], table.attrs["orders"])
    draw_scores(score_ax, table)
    return [spectrum_ax, score_ax]
