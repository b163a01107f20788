"""Python warnings, attributed to the line that called fracspan."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import prod
from types import FrameType

import numpy as np

from fracspan._core import native
from fracspan._utils.public import set_public_module

MERGED_VALUES_MESSAGE = (
    "quantile classes merge distinct values of a discrete series, so the result ignores the "
    "differences between those values. Increase classes until this warning stops: a class count "
    "equal to the series length separates all values"
)


@set_public_module()
class UndefinedWarning(RuntimeWarning):
    """Some results are NaN or infinite. The message gives their count and the first one's cause."""


@set_public_module()
class MergedValuesWarning(UserWarning):
    """Quantile classes put distinct values of a discrete series, such as symbols, in one class."""


_ignored_categories: ContextVar[tuple[type[Warning], ...]] = ContextVar("ignored", default=())


@contextmanager
def ignore_warnings(*categories: type[Warning]) -> Iterator[None]:
    """Silence `warn_at_call_site` in this thread. `warnings.catch_warnings` is process-wide."""
    with _ignored_categories.set(categories):
        yield


def warn_at_call_site(message: str, category: type[Warning]) -> None:
    """Warn with the location of the first frame outside fracspan and scikit-learn."""
    if issubclass(category, _ignored_categories.get()):
        return
    stack_level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in (
        "fracspan",
        "sklearn",
    ):
        frame, stack_level = frame.f_back, stack_level + 1
    warnings.warn(message, category, stacklevel=stack_level)


def warn_undefined(
    summary: native.RunSummary, shape: tuple[int, ...], noun: str = "series"
) -> None:
    """Warn if a run over a batch of this `shape` had undefined results or merged values."""
    if summary.merged_count:
        message = f"In {summary.merged_count} of {prod(shape)} {noun}, {MERGED_VALUES_MESSAGE}."
        warn_at_call_site(message, MergedValuesWarning)
    if not summary.undefined_count:
        return
    index = tuple(int(i) for i in np.unravel_index(summary.first_undefined_index, shape or (1,)))
    warn_at_call_site(
        f"{summary.undefined_count} of {prod(shape)} {noun} gave an undefined or infinite value. "
        f"The first is at index {index[0] if len(index) == 1 else index}: {summary.cause}.",
        UndefinedWarning,
    )
