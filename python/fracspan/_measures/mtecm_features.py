"""The feature vector of MTECM-FOSS, and the names of its columns."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import get_column_names, register_feature
from fracspan._measures._types import Amplitude, Estimator, Orders, Pairs, Partition, Spans
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array


@register_feature(name="mtecm")
def mtecm_features(
    x: ArrayLike,
    alpha: Orders = 0.1,
    m: int = 4,
    classes: int = 4,
    spans: Spans = 10,
    *,
    amplitude: Amplitude = "mean_log",
    per_channel: bool = False,
    estimator: Estimator = "plugin",
    pairs: Pairs = "mean",
    pseudocount: float = 0.5,
    partition: Partition = "normal",
    center: bool = True,
    memory: int | None = None,
    relative_to_chance: bool = False,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Compute the features with which Xie et al. (2024) classify recordings.

    They are the `within` and, for several channels, the `between` of `mtecm`, and then the
    amplitude of each coordinate, which symbolization discards. Several orders give one such block
    each. `mtecm_feature_names` names the columns.

    Parameters
    ----------
    x : array_like, shape (..., channels, n)
        A 2-D array is one case. For a batch of single-channel windows, pass ``x[:, None]``.
    alpha : float or sequence of float
        The fractional order between coordinates, from 0 to 2. Each order gives one block of
        features.
    m : int
        The number of coordinates of a state.
    classes : int
        The number of classes per coordinate. ``classes**m`` is at most 2**32.
    spans : int or sequence of int
        The transition spans in samples. An integer s means 1 to s.
    amplitude : {"mean_log", "log_variance", "variance", None}
        ``"mean_log"`` is the mean log variance of the channels that are not constant, so each has
        the same weight in any unit. ``"variance"``, the paper's, is their mean variance, and
        ``"log_variance"`` its logarithm. Logarithms classify better, and are NaN for a constant
        case.
    per_channel : bool
        Return each channel's features side by side, instead of means over the channels.
    estimator : {"plugin", "miller_madow", "chao_shen", "schurmann_grassberger"}
        The entropy estimator. The last three reduce the bias on short series.
    pairs : {"mean", "paper"}
        How the divergences of the channel pairs are averaged; see `mtecm`.
    pseudocount : float
        The value added to every transition count in the divergence.
    partition : {"normal", "quantile"}
        Whether the class boundaries are quantiles of a fitted normal distribution or of the data.
    center : bool
        Whether to subtract the mean before differencing.
    memory : int, optional
        Truncate the fractional difference to this many earlier samples.
    relative_to_chance : bool
        Divide each `within` entropy by its chance level, as in `transition_entropy`.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (..., features)

    Examples
    --------
    >>> import numpy as np
    >>> cases = np.random.default_rng(0).standard_normal((5, 2, 512))
    >>> mtecm_features(cases).shape, mtecm_features(cases[:, :1]).shape
    ((5, 24), (5, 14))
    """
    result: Float64Array = apply_measure(
        "mtecm_features",
        x,
        axis,
        workers,
        alpha=alpha,
        m=m,
        classes=classes,
        spans=spans,
        amplitude=amplitude,
        per_channel=per_channel,
        estimator=estimator,
        pairs=pairs,
        pseudocount=pseudocount,
        partition=partition,
        center=center,
        memory=memory,
        relative_to_chance=relative_to_chance,
    )
    return result


@set_public_module()
def mtecm_feature_names(channels: int = 1, **options: Any) -> list[str]:
    """Return the column names of `mtecm_features` for this channel count and these options.

    Parameters
    ----------
    channels : int
        The number of channels.
    **options
        The parameters of `mtecm_features`.

    Examples
    --------
    >>> mtecm_feature_names(2, spans=2, m=1)
    ['within_1', 'within_2', 'between_1', 'between_2', 'log_variance_1']
    >>> mtecm_feature_names(alpha=[0.1, 0.4], spans=[5], amplitude=None)
    ['alpha0.1_within_5', 'alpha0.4_within_5']
    """
    return get_column_names(mtecm_features, channels, options)
