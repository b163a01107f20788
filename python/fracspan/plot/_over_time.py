"""Features of sliding windows, beneath the signal that they come from."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fracspan._data.arrays import to_numeric_array
from fracspan._data.recording import Recording, broadcast_channel_values
from fracspan._input.convert import resolve_rate, to_array
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array, NumericArray
from fracspan._utils.validation import validate_positive_int
from fracspan.plot._style import (
    COLORS,
    DIVERGING_COLORMAP,
    MISSING_COLOR,
    escape_label,
    get_channel_names,
    get_sequential_colors,
    set_named_ticks,
    validate_names,
)
from fracspan.plot._traces import (
    decimate_min_max,
    draw_channels,
    draw_line,
    get_block_starts,
    get_signal_height,
    replace_infinite_with_nan,
)

_MAX_PANEL_COUNT = 6
_MAX_LINE_COUNT = 20
_MAX_SEPARATED_BAND_COUNT = 48
_COLOR_LIMIT = 3


def _group_families(names: Sequence[str]) -> dict[str, list[int]]:
    """Group columns that differ only in a last number, as within_1 and within_2: one unit each."""
    families: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        families.setdefault(re.sub(r"(?<=.)_\d+$", "", name), []).append(column)
    return families


def _draw_family(
    ax: Axes, times: Float64Array, rows: NumericArray, family: str, names: list[str]
) -> None:
    line_count = len(ax.lines)
    for column, color in zip(rows.T, get_sequential_colors(len(names)), strict=True):
        indices, values = decimate_min_max(column)
        shade = color if len(names) > 1 else COLORS[1]
        draw_line(ax, times[indices], values, color=shade, linewidth=1)
    label = escape_label(family if len(names) > 1 else names[0])
    ax.set_ylabel(label, fontsize="medium" if len(label) <= 16 else "x-small")
    if len(names) > 1:
        ax.legend(
            list(ax.lines)[line_count:],
            [name[len(family) + 1 :] for name in names],
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            ncols=(len(names) + 4) // 5,
            fontsize="x-small",
            frameon=False,
            handlelength=1,
            columnspacing=0.8,
        )


def _compute_z_scores(column: NumericArray, blocks: NumericArray) -> Float64Array:
    """Return the mean of each block, in standard deviations from the whole column's mean."""
    values = replace_infinite_with_nan(column)
    is_defined = ~np.isnan(values)
    scores = np.zeros(len(values))
    if is_defined.any() and values[is_defined].min() < values[is_defined].max():
        scaled = values[is_defined] / np.abs(values[is_defined]).max()
        scores[is_defined] = (scaled - scaled.mean()) / scaled.std()
    counts = np.add.reduceat(is_defined, blocks, dtype=np.int64)
    means: Float64Array = np.add.reduceat(scores, blocks) / np.where(counts, counts, np.nan)
    return means


def _group_by_feature(names: list[str], channel_names: Sequence[str]) -> dict[str, list[int]]:
    """Group the columns whose names differ only in a channel prefix, as Fz_rms and Cz_rms do."""
    prefixes = sorted((f"{name}_" for name in channel_names), key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, prefixes)))
    groups: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        match = pattern.match(name)
        groups.setdefault(name[match.end() :] if match else name, []).append(column)
    return groups


def _draw_heat_map(
    ax: Axes,
    times: Float64Array,
    width: float,
    rows: NumericArray,
    groups: dict[str, list[int]],
) -> None:
    """Draw a band of height 1 for each group, in which each of its columns is a row."""
    edges = [
        band + row / len(columns)
        for band, columns in enumerate(groups.values())
        for row in range(len(columns))
    ]
    blocks = get_block_starts(len(times))
    half_step = (np.median(np.diff(times)) if len(times) > 1 else width) / 2
    mesh = ax.pcolormesh(
        np.append(times[blocks] - half_step, times[-1] + half_step),
        np.append(edges, len(groups)) - 0.5,
        np.array(
            [_compute_z_scores(rows[:, column], blocks) for column in chain(*groups.values())]
        ),
        cmap=colormaps[DIVERGING_COLORMAP].with_extremes(bad=MISSING_COLOR),
        vmin=-_COLOR_LIMIT,
        vmax=_COLOR_LIMIT,
        rasterized=True,
    )
    # An inset takes no width from `ax`, which therefore stays aligned with the signal.
    inset = ax.inset_axes((1.015, 0, 0.015, 1))
    ax.figure.colorbar(mesh, cax=inset, label="Standard score (grey: undefined)")
    set_named_ticks(ax.yaxis, list(groups))
    ax.set(ylabel="Feature", ylim=(len(groups) - 0.5, -0.5))
    if len(edges) > len(groups):
        ax.set_ylabel("Feature (one row per channel within each band)")
    if len(groups) < min(len(edges), _MAX_SEPARATED_BAND_COUNT):
        for band in range(1, len(groups)):
            ax.axhline(band - 0.5, color="0.2", linewidth=0.5)


def create_stacked_axes(heights: list[float]) -> list[Axes]:
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=(10, 0.9 + sum(heights)), layout="constrained")
    return list(figure.subplots(len(heights), sharex=True, height_ratios=heights))


def _validate_axes(axes: Iterable[Axes], counts: set[int]) -> list[Axes]:
    axes_list = list(axes) if isinstance(axes, Iterable) else [axes]
    if len(axes_list) not in counts or not all(isinstance(ax, Axes) for ax in axes_list):
        expected = " or ".join(map(str, sorted(counts)))
        raise ValueError(f"axes must be a flat sequence of {expected} Axes for these features")
    return axes_list


def _validate_windows(starts: ArrayLike, rows: ArrayLike) -> tuple[Float64Array, NumericArray]:
    start_indices, table = (
        to_numeric_array(starts, "starts").astype(np.float64),
        to_numeric_array(rows, "rows"),
    )
    if table.ndim == 1:
        table = table[:, None]
    if table.ndim != 2 or table.size == 0 or start_indices.shape != table.shape[:1]:
        raise ValueError(
            "starts and rows must have shapes (windows,) and (windows, features), neither empty, "
            f"not {start_indices.shape} and {table.shape}"
        )
    if not np.isfinite(start_indices).all() or (np.diff(start_indices) < 0).any():
        raise ValueError("starts must be finite and in ascending order")
    return start_indices, table


@set_public_module("fracspan.plot")
def features_over_time(
    signal: ArrayLike,
    starts: ArrayLike,
    rows: ArrayLike,
    names: Iterable[object],
    *,
    size: int,
    rate: float | None = None,
    channel_names: Iterable[object] | None = None,
    units: str | Sequence[str | None] | None = None,
    axes: Iterable[Axes] | None = None,
) -> list[Axes]:
    """Draw a signal, and beneath it each window's features at the window's middle.

    Features whose names differ only in a last number, as ``within_1`` and ``within_2``, are a
    family. Up to six families of up to 20 get a panel each, in their own units. More become one
    heat map, in which each feature is standardised and the channels of one feature share a band.

    Parameters
    ----------
    signal : array_like, shape (channels, samples) or (samples,)
        Gaps are left blank. A long signal is drawn as its envelope, which keeps every spike.
    starts : array_like, shape (windows,)
        The index of each window's first sample, as returned by `fracspan.Stream`.
    rows : array_like, shape (windows, features) or (windows,)
        The feature values of each window.
    names : sequence of str
        One for each feature.
    size : int
        The window length in samples.
    rate : float, optional
        The sampling rate in Hz. By default it is the one that `signal` declares, and without
        either, time is in samples.
    channel_names : sequence, optional
        One name for each channel. By default the names of a recording or a data frame.
    units : str or sequence of str, optional
        One unit for all channels, or one for each. By default the units of a recording.
    axes : sequence of Axes, optional
        One for the signal, then one for each family or a single one for the heat map.

    Returns
    -------
    list of Axes
        The signal's, then the features'.

    Examples
    --------
    >>> import numpy as np
    >>> import fracspan as fs
    >>> signal = np.random.default_rng(0).standard_normal((1, 4096))
    >>> starts, rows = fs.Stream(512, 256).push(signal)
    >>> axes = features_over_time(signal, starts, rows, fs.mtecm_feature_names(), size=512)
    >>> [ax.get_ylabel() for ax in axes]
    ['Signal', 'within', 'log_variance']
    """
    channels = np.atleast_2d(to_array(signal))
    if channels.ndim != 2 or channels.size == 0:
        raise ValueError(f"signal must be (channels, samples) and not empty, not {channels.shape}")
    start_indices, table = _validate_windows(starts, rows)
    columns = validate_names("names", names, table.shape[1], "features")
    size, rate = validate_positive_int("size", size), resolve_rate(signal, rate)
    if units is None and isinstance(signal, Recording):
        units = signal.units
    if start_indices[0] < 0 or start_indices[-1] >= channels.shape[1]:
        raise ValueError(
            f"starts run from {start_indices[0]:g} to {start_indices[-1]:g}, outside the signal of "
            f"{len(channels)} channels and {channels.shape[1]} samples"
        )
    lane_names = get_channel_names(channel_names, signal)
    if lane_names is not None:
        lane_names = validate_names("channel_names", lane_names, len(channels), "channels")

    families, groups = _group_families(columns), _group_by_feature(columns, lane_names or ())
    as_lines = (
        len(families) <= _MAX_PANEL_COUNT and max(map(len, families.values())) <= _MAX_LINE_COUNT
    )
    if axes is not None:
        panels = _validate_axes(axes, {2, 1 + len(families)})
        as_lines = len(panels) == 1 + len(families) and (as_lines or len(families) > 1)
    else:
        feature_heights = [1.5] * len(families) if as_lines else [min(1.8 + 0.2 * len(groups), 7)]
        panels = create_stacked_axes([get_signal_height(len(channels)), *feature_heights])

    samples_per_unit = rate or 1
    centers = (start_indices + (size - 1) / 2) / samples_per_unit
    lane_units = broadcast_channel_values("units", units, len(channels))
    draw_channels(panels[0], channels, samples_per_unit, lane_names, lane_units)
    if as_lines:
        for ax, (family, members) in zip(panels[1:], families.items(), strict=True):
            _draw_family(ax, centers, table[:, members], family, [columns[i] for i in members])
    else:
        _draw_heat_map(panels[1], centers, size / samples_per_unit, table, groups)
    for ax in panels:
        ax.set_xlim(0, channels.shape[1] / samples_per_unit)
    panels[-1].set_xlabel("Sample" if rate is None else "Time (s)")
    return panels
