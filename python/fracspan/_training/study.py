"""The options and the state that `train` and `classify` share."""

from dataclasses import dataclass, field
from typing import Any, Self

from fracspan._data.duration import Duration, parse_window_and_step
from fracspan._data.epochs import EpochOptions
from fracspan._data.schema import ChannelMatching
from fracspan._input.options import ReadOptions, pop_read_options
from fracspan._preprocessing.preprocessor import PreprocessingOptions
from fracspan._training.metadata_rules import is_keyword
from fracspan._training.metadata_tables import parse_table_reference
from fracspan._training.sample_store import SampleStore
from fracspan._utils.diagnostics import Diagnostic, Message
from fracspan._utils.reporter import Reporter
from fracspan._utils.validation import validate_choice


@dataclass(frozen=True, eq=False)
class StudyOptions:
    """The validated keywords that turn inputs into labelled cases."""

    task: str
    label: Any
    group: Any
    annotations: Any
    window: Duration | None
    step: Duration | None
    epochs: EpochOptions | None
    preprocessing: PreprocessingOptions
    match_channels: ChannelMatching
    read_options: ReadOptions

    @classmethod
    def pop_keywords(cls, task: str, keywords: dict[str, Any]) -> Self:
        """Remove these options from `keywords`, and return them validated."""
        label, group, annotations, window, step, epochs, offset = (
            keywords.pop(name, None)
            for name in ("label", "group", "annotations", "window", "step", "epochs", "offset")
        )
        match_channels = keywords.pop("match_channels", "name")
        validate_choice("`match_channels=`", match_channels, ("name", "index"))
        options = cls(
            task,
            label,
            group,
            annotations,
            *parse_window_and_step(window, step),
            EpochOptions.from_keywords(epochs, offset, window, step),
            PreprocessingOptions.pop_keywords(keywords),
            match_channels,
            pop_read_options(keywords),
        )
        if options.labels_windows_by_annotations and task == "regress":
            raise ValueError("`label='annotations'` gives classes, which `task='regress'` lacks")
        if options.labels_windows_by_annotations and window is None and task != "anomaly":
            raise ValueError("`label='annotations'` needs `window=`")
        if not options.is_supervised and not (label is None or is_keyword(label, "annotations")):
            raise ValueError(f"`task='{task}'` treats all inputs as healthy, so takes no `label=`")
        return options

    @property
    def is_supervised(self) -> bool:
        return self.task in ("classify", "regress")

    @property
    def has_window_labels(self) -> bool:
        """Whether annotations label each window or epoch, in place of one label per recording."""
        if self.label is None:
            return self.epochs is not None or self.annotations is not None
        return is_keyword(self.label, "annotations")

    @property
    def labels_windows_by_annotations(self) -> bool:
        return self.has_window_labels and self.epochs is None

    @property
    def has_explicit_groups(self) -> bool:
        return self.group is not None and not is_keyword(self.group, "none")

    @property
    def table_paths(self) -> list[Any]:
        """The files that `label=`, `group=` and `annotations=` name, which are not recordings."""
        rules = [self.label, self.group]
        rules += self.annotations.values() if type(self.annotations) is dict else [self.annotations]
        return [table.path for table in map(parse_table_reference, rules) if table]


@dataclass(eq=False)
class Study:
    """One call of `train` or `classify`. Its recordings are readable until the context exits."""

    options: StudyOptions
    reporter: Reporter
    exclusions: list[dict[str, Any]] = field(default_factory=list)
    _stores: list[SampleStore] = field(default_factory=list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        for store in self._stores:
            store.close()

    def create_store(self, expected_bytes: int) -> SampleStore:
        self._stores.append(SampleStore(expected_bytes))
        return self._stores[-1]

    def warn(self, code: str, message: Message) -> None:
        self.reporter.warn(Diagnostic(code, message))

    def record_exclusion(self, source: str, code: str, reason: str, case_count: int | None) -> None:
        """Record that `case_count` cases of `source`, or with None all of it, are not used."""
        self.exclusions.append(
            {"source": source, "code": code, "reason": reason, "case_count": case_count}
        )
