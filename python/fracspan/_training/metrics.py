"""The scores of a classifier on held-out cases."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fracspan._data.dataset import encode_groups
from fracspan._utils.formatting import escape_control_characters, format_count
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import BoolArray, Float64Array, IndexArray

type SplitKind = Literal["groups", "time-blocks", "groups-and-time-blocks", "test-set"]

_CONFIDENCE_LEVEL = 0.95
_RESAMPLE_COUNT = 4000
_MAX_PRINTED_GROUP_COUNT = 30


def compute_accuracy_interval(is_correct: BoolArray, units: IndexArray) -> tuple[float, float]:
    """Return a bootstrap interval that resamples whole `units`, or NaN if there is only one."""
    from scipy import stats

    counts = np.c_[np.bincount(units, is_correct), np.bincount(units)]
    if (unit_count := len(counts)) < 2:
        return np.nan, np.nan
    # Units with equal counts are interchangeable, so a multinomial draw stands for a resample.
    distinct, frequencies = np.unique(counts, axis=0, return_counts=True)
    rng = np.random.default_rng(0)
    sums = rng.multinomial(unit_count, frequencies / unit_count, _RESAMPLE_COUNT) @ distinct
    # Plain percentiles are too narrow for few units: expand them by Student's t.
    t_quantile = stats.t.ppf((1 - _CONFIDENCE_LEVEL) / 2, unit_count - 1)
    tail = stats.norm.cdf(t_quantile * np.sqrt(unit_count / (unit_count - 1)))
    low, high = np.quantile(sums[:, 0] / sums[:, 1], [tail, 1 - tail])
    # Units that all score the same would give a width of 0, below that of independent cases.
    test = stats.binomtest(int(is_correct.sum()), len(is_correct))
    wilson = test.proportion_ci(_CONFIDENCE_LEVEL, "wilson")
    return float(min(low, wilson.low)), float(max(high, wilson.high))


def _format_table(rows: list[list[str]]) -> list[str]:
    rows = [list(map(escape_control_characters, row)) for row in rows]
    first_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join(["", name.ljust(first_width), *map(str.rjust, cells, widths, strict=True)])
        for name, *cells in rows
    ]


def _get_sort_key(label: Any) -> tuple[int, Any]:
    """Sort numbers first and by value, also if they are strings of digits."""
    if isinstance(label, str):
        return (1, int(label)) if label.isdecimal() else (2, label)
    return 0, label


@set_public_module()
@dataclass(frozen=True, repr=False)
class Scores:
    """Held-out predictions and their scores. `str` gives a summary.

    Attributes
    ----------
    true, predicted : list
        A label for each held-out window or recording. An unknown label counts as an error.
    noun : {"window", "recording"}
    method : str
        A sentence that states how the cases were split.
    split : {"groups", "time-blocks", "groups-and-time-blocks", "test-set"}
    group_kind : {"group", "subject", "file", "recording"}
        What a group is. ``"group"`` stands for the values of `group=`.
    classes : list
        The classes that were trained on.
    probabilities : ndarray, shape (cases, classes)
    sources, starts, groups, folds : list
        Each case's recording, first sample index, group and fold.
    """

    true: list[Any]
    predicted: list[Any]
    title: str
    noun: str
    method: str = ""
    # Pickles of 0.2.0 lack the remaining fields.
    split: SplitKind | None = None
    group_kind: str | None = None
    classes: list[Any] | None = None
    probabilities: Float64Array | None = field(default=None, compare=False)
    sources: list[str] | None = None
    starts: list[int] | None = None
    groups: list[str] | None = None
    folds: list[int] | None = None

    @property
    def labels(self) -> list[Any]:
        """The true and the predicted labels, sorted and without repeats."""
        return sorted({*self.true, *self.predicted}, key=_get_sort_key)

    @property
    def confusion(self) -> Counter[tuple[Any, Any]]:
        """The count of each pair of a true and a predicted label."""
        return Counter(zip(self.true, self.predicted, strict=True))

    @property
    def accuracy(self) -> float:
        return float(self._is_correct.mean())

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes."""
        codes = encode_groups(self.true)
        return float(np.mean(np.bincount(codes, self._is_correct) / np.bincount(codes)))

    @property
    def kappa(self) -> float:
        """Cohen's kappa: 0 for chance agreement, and 1 for no error."""
        from sklearn.metrics import cohen_kappa_score

        codes = self._label_codes
        return float(cohen_kappa_score(*codes)) if codes.any() else np.nan

    @property
    def f1(self) -> float:
        """The mean F1 score of the true classes."""
        from sklearn.metrics import f1_score

        true, predicted = self._label_codes
        return float(f1_score(true, predicted, labels=np.unique(true), average="macro"))

    @property
    def auc(self) -> float:
        """The area under the ROC curve, averaged over each class against the others."""
        from sklearn.metrics import roc_auc_score

        if self.probabilities is None or self.classes is None:
            return np.nan
        memberships = [np.array([label == name for label in self.true]) for name in self.classes]
        areas = [
            roc_auc_score(is_member, column)
            for is_member, column in zip(memberships, self.probabilities.T, strict=True)
            if is_member.any() and not is_member.all()
        ]
        return float(np.mean(areas)) if areas else np.nan

    @property
    def confidence(self) -> float:
        """The mean probability of the predicted class. It equals `accuracy` if well calibrated."""
        return float(self._confidences.mean())

    @cached_property
    def accuracy_interval(self) -> tuple[float, float]:
        """A 95% bootstrap interval over groups, in which each time block counts as a group."""
        if self.groups is None or self.folds is None:
            return np.nan, np.nan
        units = encode_groups(zip(self.groups, self.folds, strict=True))
        return compute_accuracy_interval(self._is_correct, units)

    @property
    def by_group(self) -> Any:
        """A pandas table with the columns `group`, `count`, `accuracy` and `confidence`."""
        import pandas

        return pandas.DataFrame(self._summarize_groups())

    @property
    def predictions(self) -> Any:
        """A pandas table with a row for each held-out case."""
        import pandas

        columns: dict[str, Any] = {"source": self.sources, "start": self.starts}
        columns |= {"group": self.groups, "fold": self.folds, "true": self.true}
        columns |= {"label": self.predicted, "probability": self._confidences}
        if self.classes is not None and self.probabilities is not None:
            names = [f"p_{name}" for name in self.classes]
            columns |= dict(zip(names, self.probabilities.T, strict=True))
        return pandas.DataFrame(columns)

    def compute_calibration(
        self, bin_count: int = 10
    ) -> tuple[Float64Array, Float64Array, IndexArray]:
        """Return the mean confidence, the accuracy and the case count of each bin that has cases.

        The `bin_count` bins divide the probability of the predicted class into equal ranges.
        """
        confidences = self._confidences
        counts, confidence_sums, correct_counts = (
            np.histogram(confidences.clip(0, 1), bin_count, (0, 1), weights=weights)[0]
            for weights in (None, confidences, self._is_correct.astype(float))
        )
        has_cases = counts > 0
        counts = counts[has_cases]
        return confidence_sums[has_cases] / counts, correct_counts[has_cases] / counts, counts

    @property
    def _label_codes(self) -> IndexArray:
        return encode_groups([*self.true, *self.predicted]).reshape(2, -1)

    @property
    def _is_correct(self) -> BoolArray:
        return np.equal(*self._label_codes)  # type: ignore[no-any-return]

    @property
    def _confidences(self) -> Float64Array:
        if self.probabilities is None:
            return np.full(len(self.true), np.nan)
        return np.asarray(self.probabilities.max(axis=1))

    def _summarize_groups(self) -> dict[str, Any]:
        groups = self.groups or [""] * len(self.true)
        names, codes = np.unique(groups, return_inverse=True)
        counts = np.bincount(codes)
        return {
            "group": names.tolist(),
            "count": counts,
            "accuracy": np.bincount(codes, self._is_correct) / counts,
            "confidence": np.bincount(codes, self._confidences) / counts,
        }

    def _format_details(self) -> list[str]:
        low, high = self.accuracy_interval
        lines = [] if np.isnan(low) else [f"95% interval of the accuracy: {low:.1%} to {high:.1%}"]
        lines.append(
            f"Kappa: {self.kappa:.3f}, F1: {self.f1:.3f}, AUC: {self.auc:.3f}, "
            f"mean confidence: {self.confidence:.1%}"
        )
        return lines

    def _format_groups(self) -> list[str]:
        names, counts, accuracies, _ = self._summarize_groups().values()
        if not 1 < len(names) <= _MAX_PRINTED_GROUP_COUNT or counts.max() == 1:
            return []
        rows = [
            [name, f"{accuracy:.1%}", format_count(count, self.noun)]
            for name, count, accuracy in zip(names, counts, accuracies, strict=True)
        ]
        return [f"Accuracy by {self.group_kind}:", *_format_table(rows)]

    def __str__(self) -> str:
        confusion, has_details = self.confusion, self.probabilities is not None
        labels = self.labels
        matrix = [["", *map(str, labels)]]
        matrix += [[str(true), *(str(confusion[true, x]) for x in labels)] for true in labels]
        counts = f"{self._is_correct.sum()} of {len(self.true)} {self.noun}s"
        lines = [
            *([escape_control_characters(self.method)] if self.method else []),
            f"{self.title} accuracy: {self.accuracy:.1%} ({counts})",
            f"Mean over the classes: {self.balanced_accuracy:.1%}",
            *(self._format_details() if has_details else []),
            "Confusion matrix (a row for each true class, a column for each predicted one):",
            *_format_table(matrix),
            *self._format_groups(),
        ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        count = format_count(len(self.true), self.noun)
        return f"<Scores accuracy={self.accuracy:.3f} on {count}, split={self.split!r}>"
