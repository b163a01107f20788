"""A transformer from series to their fractional differences, and back."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fracspan._data.arrays import is_data_frame, is_mne_object
from fracspan._data.batch import Cases, stack_cases
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelMatching
from fracspan._input.convert import is_series_list
from fracspan._measures._kernel import Kernel, get_kernel
from fracspan._measures._types import Orders
from fracspan._utils.options import normalize_options
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array, NumericArray
from fracspan._utils.validation import validate_bool, validate_float, validate_optional
from fracspan._utils.warnings import UndefinedWarning, warn_at_call_site, warn_undefined
from fracspan.sklearn._base import CaseEstimator


def _has_channel_axis(X: Any) -> bool:
    if not is_series_list(X):
        return getattr(X, "ndim", 2) == 3
    first = next(iter(X))
    return isinstance(first, Recording) or is_mne_object(first) or np.ndim(first) == 2


def _find_padding(block: Float64Array) -> NumericArray:
    """Return a mask of the trailing NaN in all channels, with shape (cases, 1, time)."""
    is_empty = np.isnan(block).all(axis=1, keepdims=True)
    return np.logical_and.accumulate(is_empty[..., ::-1], axis=-1)[..., ::-1]


def _get_first_values(series: Float64Array) -> Float64Array:
    """Return each series' first sample that is not a gap, in shape (series, 1)."""
    if not series.size:
        return np.zeros((len(series), 1))
    return np.take_along_axis(series, np.isfinite(series).argmax(axis=1, keepdims=True), axis=1)


@set_public_module("fracspan.sklearn")
class FracDiffTransformer(OneToOneFeatureMixin, TransformerMixin, CaseEstimator):  # type: ignore[misc]
    """Replace each series by its `fracspan.fracdiff`, of a given order or of one found in `fit`.

    `X` is (cases, time), (cases, channels, time), or a list of cases of unequal lengths, and the
    result has its shape. Time runs along a row, so one series is ``x[None]``.

    Parameters
    ----------
    alpha : float or sequence of float, optional
        One order, or one for each channel. By default `fit` takes, for each channel, the largest
        `fracspan.stationary_order` among the cases that have one. If none has, the channel
        becomes NaN, with an `UndefinedWarning`.
    memory : int, optional
        As in `fracspan.fracdiff`. It needs `alpha`, as orders are found with full memory.
    anchor : bool, optional
        Return ``fracdiff(x - x[0]) + x[0]``. Otherwise an offset leaves a trend that decays
        slowly. By default it is enabled for orders that `fit` finds, which were tested that way.
    step, lags
        As in `fracspan.stationary_order`.
    padding : bool
        Treat trailing NaN as padding, not as a gap. It stays NaN.
    n_jobs, match_channels
        As in `MTECMTransformer`.

    Attributes
    ----------
    alpha_ : ndarray, shape (channels,)
        The orders in use.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((5, 2, 1000))
    >>> X[:, 1] = X[:, 1].cumsum(axis=-1)
    >>> transformer = FracDiffTransformer(step=0.1).fit(X)
    >>> transformer.alpha_
    array([0. , 0.5])
    >>> np.allclose(transformer.inverse_transform(transformer.transform(X)), X)
    True
    """

    length = None
    _outputs_samples = False  # Whether axis 1 of the output is time. Pickles of 0.2.0 lack it.

    def __init__(
        self,
        alpha: Orders | None = None,
        *,
        memory: int | None = None,
        anchor: bool | None = None,
        step: float = 0.01,
        lags: int | None = None,
        padding: bool = True,
        n_jobs: int | None = None,
        match_channels: ChannelMatching = "name",
    ) -> None:
        self.alpha = alpha
        self.memory = memory
        self.anchor = anchor
        self.step = step
        self.lags = lags
        self.padding = padding
        self.n_jobs = n_jobs
        self.match_channels = match_channels

    def fit(self, X: Any, y: Any = None) -> Self:
        """Validate the parameters, and estimate the orders unless `alpha` is set."""
        batch = self._fit_input(X)
        anchor = validate_optional(validate_bool, "anchor", self.anchor)
        self._anchored = self.alpha is None if anchor is None else anchor
        self._outputs_samples = self._drops_channel_axis(X) and not np.ptp(batch.lengths)
        self._sample_count = int(batch.lengths[0])
        is_estimated = self.alpha is None
        self.alpha_ = self._estimate_orders(batch.cases) if is_estimated else self._parse_orders()
        return self

    def transform(self, X: Any) -> Float64Array | list[Float64Array]:
        """Return the differences. Outputs that depend on a gap are NaN."""
        check_is_fitted(self, "alpha_")
        return self._filter_cases(X, self._to_batch(X).cases, inverse=False)

    def inverse_transform(self, X: Any) -> Float64Array | list[Float64Array]:
        """Return the series whose differences are `X`."""
        check_is_fitted(self, "alpha_")
        converter = copy(self)
        if not is_data_frame(X):  # The output of `transform` need not have column names.
            converter.__dict__.pop("feature_names_in_", None)
        return self._filter_cases(X, converter._to_batch(X).cases, inverse=True)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return names for axis 1 of the output: its columns if it is 2-D, or else its channels."""
        check_is_fitted(self, "alpha_")
        if hasattr(self, "n_features_in_"):
            return np.asarray(super().get_feature_names_out(input_features))
        if self._outputs_samples:
            return np.array([f"x{index}" for index in range(self._sample_count)], dtype=object)
        return np.array(self.montage_.labels, dtype=object)

    def _drops_channel_axis(self, X: Any) -> bool:
        return self.n_channels_ == 1 and not _has_channel_axis(X)

    def _parse_orders(self) -> Float64Array:
        alpha = normalize_options({"alpha": self.alpha})["alpha"]
        values = alpha if isinstance(alpha, list) else [alpha] * self.n_channels_
        orders = [
            validate_float("alpha", value, "None, or one or more real numbers") for value in values
        ]
        if len(orders) != self.n_channels_:
            raise ValueError(
                f"alpha must have an order for each of the {self.n_channels_} channels, "
                f"not {len(orders)}"
            )
        for order in orders:
            self._get_kernel(order, inverse=False)  # Validates the order and `memory`.
        return np.array(orders)

    def _estimate_orders(self, cases: Cases) -> Float64Array:
        if self.memory is not None:
            raise ValueError("`memory=` needs `alpha=`, since orders are found with full memory")
        kernel = get_kernel("stationary_order", {"step": self.step, "lags": self.lags})
        rows, summary = self._get_run_options().compute_rows(kernel.measure, cases)
        warn_undefined(summary, (len(cases),), "cases")
        orders: Float64Array = np.fmax.reduce(rows, axis=0)
        return orders

    def _get_kernel(self, order: float, inverse: bool) -> Kernel:
        return get_kernel("fracdiff", {"alpha": order, "memory": self.memory, "inverse": inverse})

    def _filter_cases(
        self, X: Any, cases: Cases, inverse: bool
    ) -> Float64Array | list[Float64Array]:
        cases = stack_cases(cases) if isinstance(cases, list) else cases
        inputs = [case[None] for case in cases] if isinstance(cases, list) else [cases]
        blocks = [np.array(block, dtype=np.float64, order="C") for block in inputs]
        is_undefined = np.concatenate([self._filter_in_place(block, inverse) for block in blocks])
        if is_undefined.any():
            case, channel = np.argwhere(is_undefined)[0]
            cause = (
                "fit found no order for its channel"
                if np.isnan(self.alpha_[channel])
                else "it has a gap, or its result overflows"
            )
            warn_at_call_site(
                f"{is_undefined.sum()} of {is_undefined.size} series gave an undefined or infinite "
                f"value. The first is at index ({case}, {channel}): {cause}.",
                UndefinedWarning,
            )
        if self._drops_channel_axis(X):
            blocks = [block[:, 0] for block in blocks]
        return [block[0] for block in blocks] if isinstance(cases, list) else blocks[0]

    def _filter_in_place(self, block: Float64Array, inverse: bool) -> NumericArray:
        """Filter a (cases, channels, time) array, and return a mask of its non-finite series."""
        options = self._get_run_options()
        is_padding = _find_padding(block) & options.padding
        for series, order in zip(block.swapaxes(0, 1), self.alpha_, strict=True):
            if np.isnan(order):
                series[:] = np.nan
                continue
            offset = _get_first_values(series) if self._anchored else 0.0
            with np.errstate(invalid="ignore", over="ignore"):
                measure = self._get_kernel(float(order), inverse).measure
                series[:] = measure.apply(series - offset, options.thread_count)[0] + offset
        is_undefined: NumericArray = ~(np.isfinite(block) | is_padding).all(axis=-1)
        return is_undefined
