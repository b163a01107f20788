"""One feature of a result table, interpolated over the scalp."""

import re
from collections.abc import Iterable
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fracspan._utils.dependencies import require_extra
from fracspan._utils.errors import OptionTypeError, UsageError
from fracspan._utils.formatting import format_list
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array
from fracspan._utils.validation import validate_str
from fracspan._utils.warnings import warn_at_call_site
from fracspan.plot._style import SEQUENTIAL_COLORMAP, escape_label

_MAX_PANEL_COUNT = 48
_MAX_COLUMN_COUNT = 6
_MIN_POSITION_COUNT = 3
_OLD_ELECTRODE_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}
_REFERENCE_SUFFIX_PATTERN = r"-(ref|le|ar|avg|a1|a2|m1|m2)$"


def _select_feature(table: Any, feature: str) -> Any:
    """Return the finite values of `feature`: the rows of `table`, with a column per channel."""
    if {"channel", "feature", "value"} <= set(table.columns):
        rows = table[table["feature"] == feature]
        values = rows.pivot(columns="channel", values="value")
        available = table["feature"].unique()
    else:
        suffix = f"_{feature}"
        names = {name: name.removesuffix(suffix) for name in map(str, table.columns)}
        values = table[[name for name in names if name != names[name]]].rename(columns=names)
        available = dict.fromkeys(filter(None, (name.partition("_")[2] for name in names)))
    if values.empty:
        names_text = format_list(list(map(str, available)), 30) or "none"
        message = t"the table has no per-channel feature {feature!r}; its features are {names_text}"
        raise UsageError(message, "unknown-feature")
    values = values.astype(np.float64)
    return values.where(np.isfinite(values))


def _locate_channel(channel: str, electrodes: dict[str, Float64Array]) -> tuple[float, ...] | None:
    """Return the position of an electrode, or the midpoint of a bipolar pair."""
    name = channel.casefold()
    if name not in electrodes:
        name = re.sub(r"^eeg[ _-]*|[. ]+$|_\d+$", "", name)
        name = re.sub(_REFERENCE_SUFFIX_PATTERN, "", name)
    parts = [name] if name in electrodes else name.split("-", 1)
    parts = [part if part in electrodes else _OLD_ELECTRODE_NAMES.get(part, "") for part in parts]
    if not all(part in electrodes for part in parts):
        return None
    return tuple(np.mean([electrodes[part] for part in parts], axis=0).round(9))


def _place_channels(means: Any, montage: Any) -> tuple[Any, Any]:
    """Return `means` with one column per distinct position, and the MNE `Info` of those."""
    with require_extra("formats"):
        import mne

    if isinstance(montage, str):
        montage = mne.channels.make_standard_montage(montage)
    geometry = montage.get_positions()
    electrodes = {name.casefold(): position for name, position in geometry["ch_pos"].items()}
    channels: dict[tuple[float, ...] | None, list[str]] = {}
    for channel in means.columns:
        channels.setdefault(_locate_channel(str(channel), electrodes), []).append(channel)
    unknown_names = format_list(list(map(str, channels.pop(None, []))))
    if len(channels) < _MIN_POSITION_COUNT:
        raise UsageError(
            t"a scalp map needs {_MIN_POSITION_COUNT} channels with known positions, but the table "
            t"has {len(channels)} (without a position: {unknown_names or 'none'}). Check the "
            t"feature name, or pass `montage=`",
            "unknown-positions",
        )
    if unknown_names:
        warn_at_call_site(
            f"Channels without a position are excluded: {unknown_names!r}", UserWarning
        )
    names = {channel: str(group[0]) for group in channels.values() for channel in group}
    means = means.T.groupby(names, sort=False).mean().T
    positions = {names[group[0]]: np.array(position) for position, group in channels.items()}
    info = mne.create_info(list(means.columns), 1, "eeg")
    info.set_montage(mne.channels.make_dig_montage(**geometry | {"ch_pos": positions}))
    return means, info


def _create_panels(count: int) -> list[Axes]:
    from matplotlib import pyplot

    column_count = min(count, _MAX_COLUMN_COUNT)
    row_count = ceil(count / column_count)
    size = (1.2 + 2.6 * column_count, 0.3 + 2.8 * row_count)
    figure = pyplot.figure(figsize=size, layout="constrained")
    return [figure.add_subplot(row_count, column_count, index + 1) for index in range(count)]


@set_public_module("fracspan.plot")
def topomap(
    table: Any,
    feature: str,
    by: str | None = None,
    *,
    montage: Any = "spherical_1005",
    axes: Iterable[Axes] | None = None,
) -> list[Axes]:
    """Draw the mean of one feature at each EEG electrode, interpolated over the scalp by MNE.

    Channel names are matched to electrodes without regard to case, an ``EEG`` prefix, trailing dots
    or a reference suffix such as ``-REF``. A bipolar channel is placed midway between its two
    electrodes. Other channels are excluded with a warning. All panels share one colour scale.

    Parameters
    ----------
    table : pandas.DataFrame
        A result of `fracspan.extract`, in wide or long format. NaN and infinite values are ignored.
    feature : str
        The feature name without a channel, such as ``"band_power_alpha"``.
    by : str, optional
        A column of `table`, such as ``"task"``. Each of its values gets a panel.
    montage : str or mne.channels.DigMontage
        The electrode positions, or the name of a standard montage of MNE.
    axes : sequence of Axes, optional
        One axes for each panel. By default a new figure is created.

    Returns
    -------
    list of Axes

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"task": ["rest", "count"], "Fz_sd": [1, 2], "C3_sd": 2, "O2_sd": 3})
    >>> [ax.get_title() for ax in topomap(table, "sd", by="task")]
    ['task = rest', 'task = count']
    """
    if not hasattr(table, "pivot_table"):
        raise OptionTypeError(f"table must be a pandas DataFrame, not {type(table).__name__}")
    if by is not None and by not in table.columns:
        message = t"the table has no column {by!r} for `by=`; `with_metadata=True` adds metadata"
        raise UsageError(message, "unknown-column")
    table = table.reset_index(drop=True)
    values = _select_feature(table, validate_str("feature", feature))
    keys = np.zeros(len(values)) if by is None else table[by].loc[values.index]
    means = values.groupby(keys, sort=False, dropna=False).mean()
    if len(means) > _MAX_PANEL_COUNT:
        message = t"`by={by!r}` has {len(means)} values, but at most {_MAX_PANEL_COUNT} are drawn"
        raise UsageError(message, "too-many-panels")
    means, info = _place_channels(means, montage)
    if (counts := means.count(axis=1)).min() < _MIN_POSITION_COUNT:
        panel = "" if by is None else f" where {by} is {counts.idxmin()!r}"
        message = t"{feature!r} is defined for fewer than {_MIN_POSITION_COUNT} channels{panel}"
        raise UsageError(message, "undefined-feature")
    panels = _create_panels(len(means)) if axes is None else list(np.ravel(np.asarray(axes)))
    if len(panels) != len(means):
        raise UsageError(f"axes must be {len(means)} Axes, not {len(panels)}", "axes-count")

    from mne import pick_info
    from mne.viz import plot_topomap

    limits = (means.min(axis=None), means.max(axis=None))
    for ax, (key, row) in zip(panels, means.iterrows(), strict=True):
        defined_info = pick_info(info, np.flatnonzero(row.notna()))
        style = {"cmap": SEQUENTIAL_COLORMAP, "vlim": limits, "contours": 0, "res": 128}
        image, _ = plot_topomap(row.dropna().to_numpy(), defined_info, axes=ax, show=False, **style)
        if by is not None:
            ax.set_title(escape_label(f"{by} = {key}"))
    panels[0].figure.colorbar(image, ax=panels, label=escape_label(feature), shrink=0.8)
    return panels
