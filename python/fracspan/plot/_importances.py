"""The features that a classifier relies on."""

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from fracspan._data.arrays import to_numeric_array
from fracspan._model.importances import Grouping
from fracspan._model.model import Model
from fracspan._utils.public import set_public_module
from fracspan._utils.validation import validate_choice, validate_positive_int
from fracspan.plot._style import COLORS, get_or_create_axes, set_named_ticks


@set_public_module("fracspan.plot")
def importances(
    source: Any, *, by: Grouping = "feature", top: int = 20, ax: Axes | None = None
) -> Axes:
    """Draw the most important features as bars, the largest on top.

    Parameters
    ----------
    source : FracspanClassifier, FracspanRegressor or mapping
        A fitted estimator, or a mapping (or pandas Series) from feature name to importance.
    by : {"feature", "channel", "family", "scale"}
        What to sum an estimator's importances by. Scales are drawn from fast to slow.
    top : int
        The maximum number of bars.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = importances({"skewness": 0.2, "within_1": 0.7, "kurtosis": 0.1}, top=2)
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['within_1', 'skewness']
    """
    top = validate_positive_int("top", top)
    validate_choice("by", by, get_args(Grouping))
    is_mapping = isinstance(source, Mapping) or hasattr(source, "items")
    if is_mapping:
        by_name = dict(source.items())
    elif hasattr(source, "importances"):
        by_name = source.importances() if by == "feature" else source.importances(by)
    elif isinstance(source, Model):
        raise TypeError(
            "source is a Model, which stores no importances: pass a fitted FracspanClassifier or "
            "FracspanRegressor"
        )
    else:
        raise TypeError(
            "source must be a fitted estimator or a mapping from name to importance, "
            f"not {type(source).__name__}"
        )
    names, values = (
        list(by_name),
        to_numeric_array(list(by_name.values()), "the importances").astype(float),
    )
    if values.ndim != 1 or values.size == 0 or not np.isfinite(values).all():
        raise ValueError("source must have at least one feature, and one finite number for each")
    top_indices = np.argsort(-values, kind="stable")[:top]
    if by == "scale":
        top_indices.sort()

    ax = get_or_create_axes(ax, (6.4, 1.2 + 0.22 * len(top_indices)))
    ax.barh(range(len(top_indices)), values[top_indices], color=COLORS[0])
    set_named_ticks(ax.yaxis, [str(names[index]) for index in top_indices], max_count=top)
    y_label = by.capitalize() + (f" (top {top} of {len(names):,})" if top < len(names) else "")
    ax.set(xlabel="Importance", ylabel=y_label, ylim=(len(top_indices) - 0.4, -0.6))
    if not is_mapping:
        ax.set_xlabel("Fraction of the explained variance")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax
