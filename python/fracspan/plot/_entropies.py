"""Entropy against span and order, and the divergence between channels."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from fracspan._measures._types import Orders, Spans
from fracspan._measures.mtecm import mtecm
from fracspan._measures.transition_divergence import transition_divergence
from fracspan._measures.transition_entropy import transition_entropy
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array, NumericArray
from fracspan._utils.validation import validate_float, validate_positive_int
from fracspan.plot._matrix import draw_matrix, get_single_matrix
from fracspan.plot._style import (
    SEQUENTIAL_COLORMAP,
    add_legend,
    escape_label,
    get_channel_names,
    get_line_style,
    get_or_create_axes,
    validate_names,
)

_ORDERS = tuple(step / 10 for step in range(1, 11))
_MAX_NAMED_CHANNEL_COUNT = 35  # The number of distinct line styles.
_SPAN_LABEL = "Span τ (samples)"


def _list_spans(spans: Spans) -> NumericArray:
    values = np.asarray(spans)
    return values if values.ndim else np.arange(1, values + 1)


def _validate_defined(values: Float64Array) -> None:
    if np.isnan(values).any():
        raise ValueError("x has a gap or is too short, so there is nothing to draw")


@set_public_module("fracspan.plot")
def entropy_by_span(
    x: ArrayLike,
    alpha: float = 0.1,
    *,
    spans: Spans = 10,
    labels: Iterable[object] | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw `fracspan.transition_entropy` against the span, a line for each series.

    Parameters
    ----------
    x : array_like, shape (n,) or (series, n)
        The series or channels.
    alpha : float
        The fractional order between coordinates, from 0 to 2.
    spans : int or sequence of int
        The transition spans in samples. An integer s means 1 to s.
    labels : sequence, optional
        One for each series, for the legend. Series with the same label, such as a class, become one
        line: their mean, in a band of one standard deviation. Series with a gap are excluded.
        By default the names of a recording or a data frame of up to 35 channels.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.
    **options
        Other parameters of the measure that is drawn, such as `m` and `classes`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal((4, 1000))
    >>> len(entropy_by_span(noise, labels=["a", "a", "b", "b"]).lines)
    2
    """
    entropy = np.atleast_2d(
        transition_entropy(x, validate_float("alpha", alpha), spans=spans, **options)
    )
    if entropy.ndim > 2:
        raise ValueError(f"x must be one series or a list of them, not a {entropy.ndim}-D batch")
    if len(entropy) <= _MAX_NAMED_CHANNEL_COUNT:
        labels = get_channel_names(labels, x)
    names = np.array(validate_names("labels", labels, len(entropy), "series"))
    order = np.argsort(_list_spans(spans))
    lags, entropy = _list_spans(spans)[order], entropy[:, order]
    is_defined = np.isfinite(entropy).all(axis=1)
    groups = list(dict.fromkeys(names[is_defined]))

    ax = get_or_create_axes(ax)
    for index, name in enumerate(groups, start=len(ax.lines)):
        members = entropy[is_defined & (names == name)]
        mean, deviation = members.mean(axis=0), members.std(axis=0)
        color, marker = get_line_style(index)
        label = None if labels is None else escape_label(name)
        ax.plot(lags, mean, color=color, marker=marker, markersize=4, label=label)
        if len(members) > 1:
            ax.fill_between(
                lags, mean - deviation, mean + deviation, color=color, alpha=0.2, linewidth=0
            )
    if labels is not None:
        add_legend(ax)
    unit = "relative to chance" if options.get("relative_to_chance") else "nats"
    ax.set(xlabel=_SPAN_LABEL, ylabel=f"Transition entropy ({unit})")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


@set_public_module("fracspan.plot")
def order_span_contour(
    x: ArrayLike,
    alpha: Orders = _ORDERS,
    *,
    spans: Spans = 10,
    levels: int | Sequence[float] | NumericArray = 12,
    colorbar: bool = True,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw the `total` of `fracspan.mtecm` over orders and spans, as Xie et al. (2024) do.

    For one series, that is its transition entropy.

    Parameters
    ----------
    x : array_like, shape (n,), (channels, n) or (cases, channels, n)
        Several cases are averaged.
    alpha : sequence of float
        At least two fractional orders, from 0 to 2. By default 0.1, 0.2, ... 1.
    spans : int or sequence of int
        At least two transition spans in samples. An integer s means 1 to s.
    levels : int or sequence of float
        The approximate number of contour levels, or their values, so that several plots share a
        scale.
    colorbar : bool
        Whether to add a colour bar.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.
    **options
        Other parameters of the measure that is drawn, such as `m` and `classes`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> order_span_contour(np.random.default_rng(0).standard_normal(1000)).get_xlabel()
    'Order α'
    """
    total = mtecm(x, alpha, spans=spans, **options).total
    orders, order_indices = np.unique(alpha, return_index=True)
    lags, span_indices = np.unique(_list_spans(spans), return_index=True)
    if min(len(orders), len(lags)) < 2:
        raise ValueError(
            f"a contour needs two orders and two spans, not alpha={alpha!r} and spans={spans!r}"
        )
    if total.size == 0:
        raise ValueError("x has no cases, so there is nothing to draw")
    _validate_defined(total)
    mean = total.reshape(-1, *total.shape[-2:]).mean(axis=0)[np.ix_(order_indices, span_indices)]

    ax = get_or_create_axes(ax)
    bands = ax.contourf(orders, lags, mean.T, levels=levels, cmap=SEQUENTIAL_COLORMAP)
    if colorbar:
        ax.figure.colorbar(bands, ax=ax, label="Entropy (nats)")
    ax.set(xlabel="Order α", ylabel=_SPAN_LABEL)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


@set_public_module("fracspan.plot")
def divergence_matrix(
    x: ArrayLike,
    alpha: float = 0.1,
    *,
    span: int = 1,
    channel_names: Iterable[object] | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw `fracspan.transition_divergence` at one span: D(row || column) for each two channels.

    Parameters
    ----------
    x : array_like, shape (channels, n)
        The series or channels.
    alpha : float
        The fractional order between coordinates, from 0 to 2.
    span : int
        The transition span in samples.
    channel_names : sequence, optional
        By default those of a recording or a table, or the numbers from 1.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.
    **options
        Other parameters of the measure that is drawn, such as `m` and `classes`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(2000)
    >>> divergence_matrix([noise, noise.cumsum()]).images[0].get_array().shape
    (2, 2)
    """
    spans = [validate_positive_int("span", span)]
    values = transition_divergence(x, validate_float("alpha", alpha), spans=spans, **options)
    matrix, names = get_single_matrix(values, x, channel_names)
    _validate_defined(matrix)
    ax = draw_matrix(matrix, names, names, f"D(p ‖ q) at span {span} (nats)", 2, ax)
    ax.set(xlabel="Channel q", ylabel="Channel p")
    return ax
