"""The measures that feature sets can use. Each is added by `register_feature`."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple, overload

from fracspan._data.schema import generate_channel_names
from fracspan._measures import list_measure_names
from fracspan._measures._kernel import get_kernel
from fracspan._utils.formatting import deduplicate_names
from fracspan._utils.options import fill_defaults, resolve_options
from fracspan._utils.public import set_public_module

type Function = Callable[..., Any]
type Options = dict[str, Any]


class MeasureInfo(NamedTuple):
    """A measure's public function, whose signature holds its parameters and their defaults."""

    function: Function
    get_delegate: Callable[[Options], Function] | None
    pairs: bool

    def fill_options(self, options: Options) -> Options:
        """Return every parameter in signature order, from `options` or else its default."""
        values = fill_defaults(self.function, options)
        return (
            values | fill_defaults(self.get_delegate(values), options)
            if self.get_delegate
            else values
        )


_registry: dict[str, MeasureInfo] = {}


@overload
def register_feature[F: Function](function: F, /) -> F: ...
@overload
def register_feature[F: Function](
    *,
    name: str = "",
    get_delegate: Callable[[Options], Function] | None = None,
    pairs: bool = False,
) -> Callable[[F], F]: ...
def register_feature(
    function: Function | None = None,
    /,
    *,
    name: str = "",
    get_delegate: Callable[[Options], Function] | None = None,
    pairs: bool = False,
) -> Any:
    """Make a public measure available to feature sets, under its own name or `name`.

    `get_delegate` maps the measure's parameters to the function that defines its ``**options``.
    With `pairs`, a feature set passes ``as_columns=True``, which omits the redundant channel pairs.
    """
    if function is None:
        return partial(register_feature, name=name, get_delegate=get_delegate, pairs=pairs)
    _registry[name or function.__name__] = MeasureInfo(function, get_delegate, pairs)
    return set_public_module()(function)


def get_measure_function(name: str) -> Function:
    function: Function = getattr(import_module(f"fracspan._measures.{name}"), name)
    return function


@cache
def get_registry() -> dict[str, MeasureInfo]:
    for name in list_measure_names():
        get_measure_function(name)
    return dict(sorted(_registry.items()))


def find_measure_info(name: str) -> MeasureInfo | None:
    """Return the registry entry `name`, without importing every measure where that is possible."""
    for module_name in (name, f"{name}_features"):
        if name not in _registry and module_name in list_measure_names():
            get_measure_function(module_name)
    return _registry.get(name) or get_registry().get(name)


def get_column_names(function: Function, channels: int, options: Options) -> list[str]:
    """Return the column names of the measure `function` for this number of channels."""
    measure = get_kernel(function.__name__, resolve_options(function, options)).measure
    return deduplicate_names(
        name for name, *_ in measure.get_columns(generate_channel_names(channels))
    )
