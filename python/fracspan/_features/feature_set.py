"""Several measures computed together, as streams, estimators and tables use them."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from fracspan._core import native
from fracspan._data.schema import generate_channel_names
from fracspan._features.measure_spec import build_name_suffixes, make_hashable, resolve_specs
from fracspan._features.parser import format_measure
from fracspan._input.convert import list_units, resolve_rate
from fracspan._input.options import ReadOptions
from fracspan._measures._kernel import Kernel
from fracspan._utils.formatting import deduplicate_names, normalize_channel_names
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array

type Features = str | FeatureSet | Sequence[str | FeatureSet]
type Channels = int | Sequence[str]


@set_public_module()
class Column(NamedTuple):
    """The description of one column.

    `channel` is None if the column combines all channels. `partner` is a pair's second channel.
    """

    name: str
    measure: str
    channel: str | None
    parameters: dict[str, Any]
    partner: str | None = None


def resolve_channel_names(channels: Channels) -> list[str]:
    """Return distinct names from a channel count or from names."""
    if isinstance(channels, str):
        return normalize_channel_names([channels])
    if hasattr(channels, "__iter__"):
        return normalize_channel_names(map(str, channels))
    return generate_channel_names(channels)


class FeatureSet:
    """Several measures whose columns are computed together.

    Parameters
    ----------
    features : str, FeatureSet or a sequence of them
        Comma-separated measures, each with any parameters in parentheses, or the presets
        ``"eeg"`` and ``"vibration"``. The text is parsed, never evaluated.
    **options
        Each applies to every measure that accepts it, unless the text sets it.

    Examples
    --------
    >>> import numpy as np
    >>> features = FeatureSet("sample_entropy(r=0.15), sample_entropy(r=0.25), kurtosis")
    >>> features(np.random.default_rng(0).standard_normal((5, 2, 500))).shape
    (5, 6)
    >>> features.names(["Fz"])
    ['sample_entropy_r0.15', 'sample_entropy_r0.25', 'kurtosis']
    >>> features.columns(["Fz", "Cz"])[-1]
    Column(name='Cz_kurtosis', measure='kurtosis', channel='Cz', parameters={}, partner=None)
    >>> FeatureSet(str(features)) == features
    True
    """

    __module__ = "fracspan"

    def __init__(self, features: Features = "mtecm", **options: Any) -> None:
        items = [features] if isinstance(features, str | FeatureSet) else features
        if not isinstance(items, Sequence) or not all(
            isinstance(item, str | FeatureSet) for item in items
        ):
            raise TypeError(f"features must be a string, such as 'mtecm', not {features!r}")
        if options and any(isinstance(item, FeatureSet) for item in items):
            raise TypeError(f"a FeatureSet has its parameters, and takes no {next(iter(options))}")
        self._specs = resolve_specs([str(item) for item in items], options)
        self._key = make_hashable(self._specs)

    def __call__(
        self,
        x: Any,
        *,
        rate: float | None = None,
        axis: int | None = None,
        workers: int | None = None,
    ) -> Float64Array:
        """Measure x of shape (..., channels, n), and return (..., columns).

        `rate` is used if `x` has no sampling rate.
        """
        rate = resolve_rate(x, rate) if self.takes_rate else rate
        units = frozenset(list_units(x) if self._takes_unit else ())
        values: Float64Array = _get_set_kernel(self, rate, units)(x, axis, workers)
        return values

    @cached_property
    def _takes_unit(self) -> bool:
        return any("unit" in spec.options for spec in self._specs)

    @property
    def takes_rate(self) -> bool:
        """Whether any of its measures uses the sampling rate."""
        return any("rate" in spec.options for spec in self._specs)

    def columns(self, channels: Channels = 1) -> list[Column]:
        """Describe each column, given the channel names or the channel count."""
        labels = resolve_channel_names(channels)
        native_columns = [
            spec.create_placeholder_measure().get_columns(labels) for spec in self._specs
        ]
        stems = [[name for name, *_ in group] for group in native_columns]
        pairs = zip(self._specs, stems, strict=True)
        other_names = {name for spec, names in pairs if spec.name != "cmfts" for name in names}
        columns = [
            Column(
                name + (suffix or "_cmfts" * (spec.name == "cmfts" and name in other_names)),
                spec.name,
                None if channel is None else labels[channel],
                spec.options | parameters,
                None if partner is None else labels[partner],
            )
            for spec, group, suffix in zip(
                self._specs, native_columns, build_name_suffixes(self._specs, stems), strict=True
            )
            for name, channel, parameters, partner in group
        ]
        names = deduplicate_names(column.name for column in columns)
        return [column._replace(name=name) for column, name in zip(columns, names, strict=True)]

    def names(self, channels: Channels = 1) -> list[str]:
        """Return the column names, which are distinct."""
        return list(get_column_names(self, tuple(resolve_channel_names(channels))))

    def least_length(self, rate: float | None = None) -> int:
        """Return the minimum sample count that all its measures accept."""
        measures = (
            spec.create_measure(rate, spec.placeholder_units)
            if rate
            else spec.create_placeholder_measure()
            for spec in self._specs
        )
        return max(measure.get_min_length() for measure in measures)

    def __str__(self) -> str:
        return ", ".join(format_measure(*spec) for spec in self._specs)

    def __repr__(self) -> str:
        return f"FeatureSet({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FeatureSet) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> tuple[Any, ...]:
        return FeatureSet, (str(self),)


class _SetKernel(Kernel):
    def __init__(
        self, features: FeatureSet, rate: float | None, units: frozenset[str | None]
    ) -> None:
        self._arguments = features, rate, units
        self.options = {}
        valid_rate = ReadOptions(rate=rate).rate
        self._set_measure(
            native.create_feature_set(
                [spec.create_measure(valid_rate, units) for spec in features._specs]
            )
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _SetKernel, self._arguments


_get_set_kernel = lru_cache(maxsize=64)(_SetKernel)


@lru_cache(maxsize=16)
def get_column_names(features: FeatureSet, channels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(column.name for column in features.columns(channels))


def get_native_measure(
    features: FeatureSet, rate: float | None, units: Iterable[str | None] = ()
) -> native.Measure:
    """Return the native measure that computes the whole set for recordings at `rate`."""
    return _get_set_kernel(features, rate, frozenset(units)).measure
