"""The base of all estimators: converts `X` to a batch, and records its schema and lengths."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import validate_data

from fracspan._core import native
from fracspan._data.arrays import is_data_frame, to_numeric_array
from fracspan._data.batch import Batch
from fracspan._data.schema import ChannelMatching, ChannelSchema
from fracspan._input.convert import contains_recordings, is_series_list, to_batch
from fracspan._utils.typing import NumericArray
from fracspan._utils.validation import (
    resolve_thread_count,
    validate_bool,
    validate_optional,
    validate_positive_int,
)
from fracspan._utils.warnings import warn_at_call_site


class RunOptions(NamedTuple):
    """The validated values of `n_jobs`, `padding` and `length`."""

    thread_count: int
    padding: bool
    crop_length: int | None

    def compute_rows(self, measure: native.Measure, cases: Any) -> tuple[Any, native.RunSummary]:
        return measure.compute_rows(
            cases, self.thread_count, padding=self.padding, crop=self.crop_length
        )


class CaseEstimator(BaseEstimator):  # type: ignore[misc]
    length: int | None
    padding: bool
    n_jobs: int | None
    match_channels: ChannelMatching = "name"  # Pickles of 0.2.0 and earlier lack it.
    montage_: ChannelSchema
    n_channels_: int
    lengths_: tuple[int, int]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        return tags

    def _get_run_options(self) -> RunOptions:
        return RunOptions(
            resolve_thread_count(self.n_jobs, "n_jobs"),
            validate_bool("padding", self.padding),
            validate_optional(validate_positive_int, "length", self.length),
        )

    def _get_fitted_schema(self) -> ChannelSchema | None:
        if hasattr(self, "montage_"):
            return self.montage_
        if hasattr(self, "n_channels_"):  # A pickle of 0.1.0 stores only the channel count.
            return ChannelSchema.from_channel_count(self.n_channels_)
        return None

    def _fit_input(self, X: Any) -> Batch:
        """Convert the training input, and set the fitted attributes that describe it."""
        for name in ("n_features_in_", "feature_names_in_", "n_channels_", "montage_"):
            self.__dict__.pop(name, None)
        batch = self._to_batch(X, is_fitting=True)
        empty_measure = native.create_feature_set([])
        _, summary = self._get_run_options().compute_rows(empty_measure, batch.cases)
        self.montage_, self.n_channels_ = batch.schema, len(batch.schema)
        self.lengths_ = summary.min_length, summary.max_length
        return batch

    def _to_batch(self, X: Any, *, is_fitting: bool = False) -> Batch:
        is_empty_list = not is_fitting and isinstance(X, list | tuple) and not X
        is_plain = not contains_recordings(X) and not is_empty_list
        if is_plain and not is_series_list(X):
            return to_batch(self._validate_array(X, is_fitting), self._get_fitted_schema())
        batch = to_batch(X, self._get_fitted_schema(), self.match_channels)
        if is_plain and is_fitting and np.ndim(next(iter(X))) == 1 and not np.ptp(batch.lengths):
            self.n_features_in_ = int(batch.lengths[0])
        return batch

    def _validate_array(self, X: Any, is_fitting: bool) -> NumericArray:
        """Apply scikit-learn's rules, under which a 2-D array keeps its fitted width."""
        is_numeric = isinstance(X, np.ndarray) and X.dtype.kind in "biuf"
        values: NumericArray = check_array(
            to_numeric_array(X, "X") if is_numeric or is_data_frame(X) else X,
            dtype=None if is_numeric else "numeric",
            ensure_all_finite=False,
            allow_nd=True,
            ensure_min_samples=int(is_fitting),
            estimator=self,
        )
        values = to_numeric_array(values, "X")
        if values.ndim == 2:
            validate_data(
                self, X if is_data_frame(X) else values, reset=is_fitting, skip_check_array=True
            )
        return values

    def _validate_input_features(self, input_features: Any) -> None:
        """Check the argument of `get_feature_names_out`, with scikit-learn's messages."""
        if input_features is None:
            return
        if not np.array_equal(getattr(self, "feature_names_in_", input_features), input_features):
            raise ValueError("input_features is not equal to feature_names_in_")
        if len(input_features) != getattr(self, "n_features_in_", len(input_features)):
            raise ValueError(
                "input_features should have length equal to the number of features "
                f"({self.n_features_in_}), not {len(input_features)}"
            )

    def _warn_of_unequal_lengths(self, summary: native.RunSummary) -> None:
        lengths = [summary.min_length, summary.max_length, *getattr(self, "lengths_", ())]
        if summary.max_length and min(lengths) < max(lengths):
            warn_at_call_site(
                f"The cases differ in length, from {min(lengths)} to {max(lengths)} samples. "
                "Entropy depends on length, so features may reveal it; length= crops the cases.",
                UserWarning,
            )
