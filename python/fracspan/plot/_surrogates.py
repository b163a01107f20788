"""A measure's value among those of surrogates."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from fracspan._measures.surrogate_test import Function, NullDistribution, SurrogateEvaluator
from fracspan._measures.surrogates import Method, Seed
from fracspan._utils.public import set_public_module
from fracspan._utils.validation import validate_positive_int
from fracspan.plot._style import COLORS, escape_label, get_or_create_axes


@set_public_module("fracspan.plot")
def among_surrogates(
    x: ArrayLike,
    measure: str | Function,
    count: int = 199,
    *,
    index: int | tuple[int, ...] = (),
    method: Method | None = None,
    seed: Seed = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw a `fracspan.surrogate_test`: the surrogates' values as a histogram, and that of `x`.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series or a batch.
    measure : str or callable
        A function of fracspan or its name, or any function of an array.
    count : int
        The number of surrogates of each method.
    index : int or tuple of int
        Which value to draw, if the measure gives several. For transfer entropy, ``(2, 0, 1)`` is
        the third span, from the first channel to the second.
    method : {"iaaft", "aaft", "phase", "shift", "shuffle"}, optional
        The kind of surrogate, with the default of `fracspan.surrogate_test`.
    seed : int or numpy.random.Generator, optional
        The source of randomness. By default every call gives a different result.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.
    **options
        Keyword arguments for `measure`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from fracspan.simulate import logistic_map
    >>> among_surrogates(logistic_map(500, seed=0), "permutation_entropy", 19).get_xlabel()
    'permutation_entropy'
    """
    count = validate_positive_int("count", count)
    evaluator = SurrogateEvaluator(x, measure, method, seed, options)
    selected = np.asarray(evaluator.value[index])
    if selected.size != 1:
        raise ValueError(f"index must choose one of the measure's {evaluator.value.shape} values")
    if not np.isfinite(selected):
        raise ValueError(f"the measure of x is {selected.item()}, so there is nothing to draw")
    surrogate_values = np.reshape(
        [
            value_array[index]
            for block in evaluator.iter_surrogate_values(count)
            for by_method in block
            for value_array in by_method
        ],
        (count, len(evaluator.methods)),
    )
    distribution = NullDistribution(selected.reshape(()), len(evaluator.methods))
    distribution.add(surrogate_values)
    value, p, z = map(float, distribution.compute_result(evaluator.is_untestable[index].any()))
    finite_values = surrogate_values[np.isfinite(surrogate_values)]

    ax = get_or_create_axes(ax)
    low, high = finite_values.min(initial=value), finite_values.max(initial=value)
    # Values that differ by rounding alone get one bar.
    margin = 0.05 * (high - low if high - low > 1e-9 * abs(value) else abs(value) or 1)
    bin_edges = np.linspace(low - margin, high + margin, 42).tolist()
    colors = COLORS[0], *COLORS[2:]
    for name, values, color in zip(evaluator.methods, surrogate_values.T, colors, strict=False):
        finite_values = values[np.isfinite(values)]
        finite_count = len(finite_values)
        count_text = f"{finite_count} finite of {count}" if finite_count < count else count
        label = f"{count_text} surrogates ({name})"
        ax.hist(finite_values, bin_edges, color=color, alpha=0.7, label=label)
    score = "" if np.isnan(z) else f", z = {z:.1f}"
    ax.axvline(value, color=COLORS[1], linewidth=2, label=f"Measured: p = {p:.2g}{score}")
    ax.margins(y=0.15 + 0.1 * len(evaluator.methods))
    ax.legend(loc="upper center", fontsize="small", framealpha=1)
    title = getattr(evaluator.function, "__name__", "")
    ax.set(xlabel=escape_label(title) if title.isidentifier() else "Value", ylabel="Surrogates")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    return ax
