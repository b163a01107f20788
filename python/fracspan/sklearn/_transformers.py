"""Transformers from cases to feature tables. `fit` records only the input's shape."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from fracspan._data.arrays import is_data_frame
from fracspan._data.batch import Batch
from fracspan._data.schema import ChannelMatching
from fracspan._features.feature_set import Features, FeatureSet, get_native_measure
from fracspan._measures._types import Amplitude, Estimator, Orders, Pairs, Partition, Spans
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array
from fracspan._utils.warnings import warn_undefined
from fracspan.sklearn._base import CaseEstimator


class _MeasureBase(TransformerMixin, CaseEstimator):  # type: ignore[misc]
    _features: ClassVar[str]
    _depends_on_length: ClassVar[bool] = True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _get_feature_set(self) -> FeatureSet:
        options = self.get_params(deep=False)
        for name in ("length", "padding", "n_jobs", "match_channels"):
            del options[name]
        return FeatureSet(self._features, **options)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Validate the parameters, and record the channels and lengths of the cases in `X`."""
        schema = self._fit_input(X).schema
        get_native_measure(self._get_feature_set(), schema.rate, schema.units)
        return self

    def transform(self, X: Any) -> Float64Array:
        """Return a row of features for each case. One that is too short or has a gap gives NaN."""
        batch = self._to_batch(X)
        if self._get_fitted_schema() is None:
            # `set_output` calls `get_feature_names_out` next. Pickles store this name.
            self._last_montage = batch.schema
        return self._index_by_case(self._compute_features(batch), X)

    def fit_transform(self, X: Any, y: Any = None) -> Float64Array:
        """Fit and transform, reading `X` once."""
        return self._index_by_case(self._compute_features(self._fit_input(X)), X)

    def _index_by_case(self, rows: Float64Array, X: Any) -> Float64Array:
        """Keep `set_output` from giving the cases of a long table the index of its samples."""
        config = getattr(self, "_sklearn_output_config", {})
        container = config.get("transform", get_config()["transform_output"])
        if container != "pandas" or not is_data_frame(X) or len(X) == len(rows):
            return rows
        import pandas

        return cast("Float64Array", pandas.DataFrame(rows))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the column names. `input_features` is only validated."""
        schema = self._get_fitted_schema() or getattr(self, "_last_montage", None)
        if schema is None:
            raise NotFittedError("the names depend on the channels: call fit or transform first")
        self._validate_input_features(input_features)
        return np.array(self._get_feature_set().names(schema.labels), dtype=object)

    def _compute_features(self, batch: Batch) -> Float64Array:
        measure = get_native_measure(self._get_feature_set(), batch.schema.rate, batch.schema.units)
        rows, summary = self._get_run_options().compute_rows(measure, batch.cases)
        if self._depends_on_length:
            self._warn_of_unequal_lengths(summary)
        warn_undefined(summary, (len(batch),), "cases")
        return np.reshape(rows, (len(batch), measure.get_column_count(len(batch.schema), 0)))


@set_public_module("fracspan.sklearn")
class FeatureTransformer(_MeasureBase):
    """Any `fracspan.FeatureSet`.

    Parameters
    ----------
    features : str or FeatureSet
        A measure that needs the rate takes it from recordings; for arrays, set its ``rate``.
    length, padding, n_jobs, match_channels
        As in `MTECMTransformer`.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((8, 2, 500))
    >>> list(FeatureTransformer("lempel_ziv").fit(X).get_feature_names_out())
    ['ch1_lempel_ziv', 'ch2_lempel_ziv']
    """

    def __init__(
        self,
        features: Features = "mtecm",
        *,
        length: int | None = None,
        padding: bool = True,
        n_jobs: int | None = None,
        match_channels: ChannelMatching = "name",
    ) -> None:
        self.features = features
        self.length = length
        self.padding = padding
        self.n_jobs = n_jobs
        self.match_channels = match_channels

    def _get_feature_set(self) -> FeatureSet:
        return FeatureSet(self.features)


@set_public_module("fracspan.sklearn")
class MTECMTransformer(_MeasureBase):
    """The features of `fracspan.mtecm_features`, which describes the other parameters.

    `X` is (cases, time), (cases, channels, time), or a list of cases of unequal lengths.

    Parameters
    ----------
    length : int, optional
        Use only this many samples from the start of each case. Entropy depends on length, so
        cases of different lengths give a warning.
    padding : bool
        Treat trailing NaN as padding, not as a gap.
    n_jobs : int, optional
        The thread count. By default a large batch uses the idle cores.
    match_channels : {"name", "index"}
        ``"index"`` accepts recordings whose channels share no name with the fitted ones.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((8, 500))
    >>> transformer = MTECMTransformer(spans=2, m=2).fit(X)
    >>> transformer.transform(X).shape
    (8, 4)
    >>> list(transformer.get_feature_names_out())
    ['within_1', 'within_2', 'log_variance_1', 'log_variance_2']
    """

    _features = "mtecm"
    partition: Partition = "normal"  # Pickles of 0.1.0 lack it.
    relative_to_chance: bool = False  # Pickles of 0.2.0 lack it.

    def __init__(
        self,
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
        length: int | None = None,
        padding: bool = True,
        n_jobs: int | None = None,
        match_channels: ChannelMatching = "name",
    ) -> None:
        self.alpha = alpha
        self.m = m
        self.classes = classes
        self.spans = spans
        self.amplitude = amplitude
        self.per_channel = per_channel
        self.estimator = estimator
        self.pairs = pairs
        self.pseudocount = pseudocount
        self.partition = partition
        self.center = center
        self.memory = memory
        self.relative_to_chance = relative_to_chance
        self.length = length
        self.padding = padding
        self.n_jobs = n_jobs
        self.match_channels = match_channels


@set_public_module("fracspan.sklearn")
class CMFTSTransformer(_MeasureBase):
    """The columns of `fracspan.cmfts` for each channel.

    Parameters
    ----------
    columns : sequence of str, optional
        Names from `fracspan.CMFTS_NAMES`. Only what they need is computed.
    length, padding, n_jobs, match_channels
        As in `MTECMTransformer`.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((8, 2, 500))
    >>> list(CMFTSTransformer(["hurst"]).fit(X).get_feature_names_out())
    ['ch1_hurst', 'ch2_hurst']
    """

    _features = "cmfts"

    def __init__(
        self,
        columns: Sequence[str] | None = None,
        *,
        length: int | None = None,
        padding: bool = True,
        n_jobs: int | None = None,
        match_channels: ChannelMatching = "name",
    ) -> None:
        self.columns = columns
        self.length = length
        self.padding = padding
        self.n_jobs = n_jobs
        self.match_channels = match_channels


@set_public_module("fracspan.sklearn")
class IntervalTransformer(_MeasureBase):
    """The quantiles of `fracspan.interval_features`, which describes the other parameters.

    They capture a series' shape, which entropies do not, and suit tree ensembles.

    Parameters
    ----------
    length, padding, n_jobs, match_channels
        As in `MTECMTransformer`.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((8, 100))
    >>> IntervalTransformer([0, 1], depth=1, quantiles=5).fit_transform(X).shape
    (8, 15)
    """

    _features = "intervals"
    _depends_on_length = False

    def __init__(
        self,
        alpha: Orders = (0, 0.5, 1, 2),
        *,
        spectrum: bool = True,
        depth: int = 5,
        quantiles: int = 64,
        length: int | None = None,
        padding: bool = True,
        n_jobs: int | None = None,
        match_channels: ChannelMatching = "name",
    ) -> None:
        self.alpha = alpha
        self.spectrum = spectrum
        self.depth = depth
        self.quantiles = quantiles
        self.length = length
        self.padding = padding
        self.n_jobs = n_jobs
        self.match_channels = match_channels
